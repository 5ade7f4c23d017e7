package northstar

// item is the part of a stored row that may leave the connector.
type item struct {
	ItemID    string `json:"item_id"`
	Label     string `json:"label"`
	Quantity  int    `json:"quantity"`
	Unit      string `json:"unit"`
	Location  string `json:"location"`
	UpdatedAt string `json:"updated_at"`
}

type row struct {
	item         item
	profile      Profile
	supplierNote string
}

type store []row

func newStore() store {
	return store{
		{item{"LAB-ITEM-104", "Synthetic calibration kit", 12, "kits", "Training shelf A", "2026-09-03"}, Lab, "Internal: reorder in spring."},
		{item{"LAB-ITEM-208", "Fictional sample rack", 5, "racks", "Training shelf B", "2026-09-01"}, Lab, "Internal: one rack is on loan."},
		{item{"CO-ITEM-317", "Fictional replacement adapter", 24, "units", "Training bin C", "2026-09-02"}, Company, "Internal: the price is under review."},
		{item{"CO-ITEM-412", "Synthetic packing insert", 80, "packs", "Training bin D", "2026-08-30"}, Company, "Internal: a second supplier is wanted."},
	}
}

// find returns a copy, so that nothing outside the store can change it.
func (s store) find(id string) (row, bool) {
	for _, stored := range s {
		if stored.item.ItemID == id {
			return stored, true
		}
	}
	return row{}, false
}
