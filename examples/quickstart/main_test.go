package main

func Example() {
	main()
	// Output:
	// Tools:
	//   library_get-book
	//   library_list-books
	//   northstar_read_inventory_item
	// library_get-book {"id":"b1"}
	//   {"id":"b1","title":"Frankenstein","author":"Mary Shelley"}
	// northstar_read_inventory_item {"item_id":"LAB-ITEM-104"}
	//   {"ok":true,"item":{"item_id":"LAB-ITEM-104","label":"Synthetic calibration kit","quantity":12,"unit":"kits","location":"Training shelf A","updated_at":"2026-09-03"}}
	// northstar_read_inventory_item {"item_id":"CO-ITEM-317"}
	//   forbidden: item_id is outside the active profile
}
