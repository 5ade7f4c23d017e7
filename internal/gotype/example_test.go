package gotype_test

import (
	"fmt"
	"reflect"
	"time"

	"github.com/mcp-connectors/mcp-connectors/internal/gotype"
)

func ExampleInput() {
	type searchBooks struct {
		Query string     `json:"query" jsonschema:"minLength=1" jsonschema_description:"Words in the title, in any order."`
		Rooms []string   `json:"rooms,omitempty" jsonschema:"enum=north,enum=south"`
		Since *time.Time `json:"since"`
		Limit int        `json:"limit" jsonschema:"minimum=1,maximum=100,default=20"`
	}
	s, err := gotype.Input(reflect.TypeFor[searchBooks]())
	if err != nil {
		panic(err)
	}
	fmt.Printf("%s\n", s.JSON)
	// Output:
	// {"type":"object","properties":{"query":{"type":"string","description":"Words in the title, in any order.","minLength":1},"rooms":{"type":"array","items":{"type":"string","enum":["north","south"]}},"since":{"type":"string","format":"date-time"},"limit":{"type":"integer","maximum":100,"minimum":1,"default":20}},"additionalProperties":false,"required":["query"]}
}
