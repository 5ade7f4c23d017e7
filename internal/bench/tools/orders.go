package tools

// Orders is the arguments of PlaceOrders.
type Orders struct {
	Orders []Order `json:"orders"`
}

// Order is one customer's order.
type Order struct {
	ID       int      `json:"id" jsonschema:"minimum=1"`
	Priority string   `json:"priority" jsonschema:"enum=low,enum=normal,enum=high"`
	Customer Customer `json:"customer"`
	Lines    []Line   `json:"lines" jsonschema:"minItems=1"`
}

// Customer is who placed an order.
type Customer struct {
	Name    string  `json:"name" jsonschema:"minLength=1"`
	Address Address `json:"address"`
}

// Address is where an order goes.
type Address struct {
	Street string `json:"street"`
	City   string `json:"city"`
}

// Line is one product of an order.
type Line struct {
	SKU      string   `json:"sku" jsonschema:"pattern=^SKU-[0-9]+$"`
	Quantity int      `json:"quantity" jsonschema:"minimum=1,maximum=1000"`
	Price    float64  `json:"price"`
	Gift     bool     `json:"gift"`
	Tags     []string `json:"tags"`
}

// Receipt is the result of PlaceOrders.
type Receipt struct {
	Orders int `json:"orders"`
	Units  int `json:"units"`
}

// PlaceOrders takes nested arguments and returns little.
func PlaceOrders() Typed[Orders, Receipt] {
	return Typed[Orders, Receipt]{Tool{"place_orders", "Place a batch of orders.", takesOrders}, func(in Orders) (Receipt, error) {
		receipt := Receipt{Orders: len(in.Orders)}
		for _, order := range in.Orders {
			for _, line := range order.Lines {
				receipt.Units += line.Quantity
			}
		}
		return receipt, nil
	}}
}

const takesOrders = `{
	"type": "object", "required": ["orders"], "additionalProperties": false,
	"properties": {"orders": {"type": "array", "items": {
		"type": "object", "required": ["id", "priority", "customer", "lines"], "additionalProperties": false,
		"properties": {
			"id": {"type": "integer", "minimum": 1},
			"priority": {"type": "string", "enum": ["low", "normal", "high"]},
			"customer": {
				"type": "object", "required": ["name", "address"], "additionalProperties": false,
				"properties": {
					"name": {"type": "string", "minLength": 1},
					"address": {
						"type": "object", "required": ["street", "city"], "additionalProperties": false,
						"properties": {"street": {"type": "string"}, "city": {"type": "string"}}
					}
				}
			},
			"lines": {"type": "array", "minItems": 1, "items": {
				"type": "object", "required": ["sku", "quantity", "price", "gift", "tags"], "additionalProperties": false,
				"properties": {
					"sku": {"type": "string", "pattern": "^SKU-[0-9]+$"},
					"quantity": {"type": "integer", "minimum": 1, "maximum": 1000},
					"price": {"type": "number"},
					"gift": {"type": "boolean"},
					"tags": {"type": "array", "items": {"type": "string"}}
				}
			}}
		}
	}}}
}`
