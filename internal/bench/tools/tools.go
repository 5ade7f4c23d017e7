// Package tools is the work that every Go server does, so that the servers differ
// only in their library. servers/typescript/tools.mjs is its twin.
//
// This library derives input schemas from the struct tags. The Go peers have no
// tags for constraints, so they are given the same schemas as JSON.
package tools

import (
	"errors"
	"fmt"
	"strings"
	"sync"
)

// LargeBytes is the size of the large result, of the long text and of the image.
const LargeBytes = 256 << 10

// Tool is a tool's declaration, with its input schema.
type Tool struct{ Name, Description, Input string }

// Typed is a tool with its handler.
type Typed[In, Out any] struct {
	Tool
	Run func(In) (Out, error)
}

// Nothing is the arguments of a tool that takes none.
type Nothing struct{}

const takesNothing = `{"type":"object","properties":{},"additionalProperties":false}`

// Item is a row of Northstar's inventory.
type Item struct {
	ItemID    string `json:"item_id"`
	Label     string `json:"label"`
	Quantity  int    `json:"quantity"`
	Unit      string `json:"unit"`
	Location  string `json:"location"`
	UpdatedAt string `json:"updated_at"`
}

// ItemQuery names an item.
type ItemQuery struct {
	ItemID string `json:"item_id" jsonschema:"pattern=^(LAB|CO)-ITEM-[0-9]{3}$" jsonschema_description:"The item's exact id, such as LAB-ITEM-104."`
}

// FoundItem is the result of ReadItem.
type FoundItem struct {
	OK   bool `json:"ok"`
	Item Item `json:"item"`
}

// ReadItem has the shape of Northstar's tool.
func ReadItem() Typed[ItemQuery, FoundItem] {
	stock := map[string]Item{
		"LAB-ITEM-104": {"LAB-ITEM-104", "Synthetic calibration kit", 12, "kits", "Training shelf A", "2026-09-03"},
		"LAB-ITEM-208": {"LAB-ITEM-208", "Fictional sample rack", 5, "racks", "Training shelf B", "2026-09-01"},
	}
	return Typed[ItemQuery, FoundItem]{
		Tool{"read_inventory_item", "Read one synthetic inventory item by its exact id.", `{"type":"object","properties":{
			"item_id":{"type":"string","pattern":"^(LAB|CO)-ITEM-[0-9]{3}$","description":"The item's exact id, such as LAB-ITEM-104."}
		},"required":["item_id"],"additionalProperties":false}`},
		func(in ItemQuery) (FoundItem, error) {
			item, found := stock[in.ItemID]
			if !found {
				return FoundItem{}, errors.New("the handler found no such item")
			}
			return FoundItem{true, item}, nil
		},
	}
}

// Items is the result of ListItems.
type Items struct {
	Items []Item `json:"items"`
}

// ListItems returns about LargeBytes of JSON.
func ListItems() Typed[Nothing, Items] {
	return constant("list_items", "List every item.", func() Items {
		items := make([]Item, 1765)
		for i := range items {
			items[i] = Item{fmt.Sprint("LAB-ITEM-", i), fmt.Sprint("Synthetic sample rack ", i), i % 97, "racks", "Training shelf B", "2026-09-01"}
		}
		return Items{items}
	})
}

// Text is a document.
type Text struct {
	Text string `json:"text"`
}

const takesText = `{"type":"object","properties":{"text":{"type":"string"}},"required":["text"],"additionalProperties":false}`

// Lines is the result of CountLines.
type Lines struct {
	Lines int `json:"lines"`
}

// CountLines takes a long string and returns little.
func CountLines() Typed[Text, Lines] {
	return Typed[Text, Lines]{
		Tool{"count_lines", "Count the lines of a text.", takesText},
		func(in Text) (Lines, error) { return Lines{strings.Count(in.Text, "\n")}, nil },
	}
}

// EchoText returns what it takes.
func EchoText() Typed[Text, Text] {
	return Typed[Text, Text]{Tool{"echo_text", "Repeat a text.", takesText}, func(in Text) (Text, error) { return in, nil }}
}

// LongText is about LargeBytes of text, with the escapes that a source file needs.
func LongText() string {
	const line = "\tif stock[id] < wanted { return fmt.Errorf(\"too few of %s\", id) } // Checked before each order.\n"
	return strings.Repeat(line, LargeBytes/len(line))
}

// ReadText returns LongText, to be sent as plain text.
func ReadText() Typed[Nothing, string] { return constant("read_text", "Read a long text.", LongText) }

// ImageType is the media type of ReadImage's result.
const ImageType = "image/png"

// ReadImage returns bytes, to be sent as an image.
func ReadImage() Typed[Nothing, []byte] {
	return constant("read_image", "Read a picture.", func() []byte {
		image := make([]byte, LargeBytes)
		for i := range image {
			image[i] = byte(i*31 + i>>8)
		}
		return image
	})
}

// constant makes its result at the first call, so that only a workload that
// uses it has it in memory.
func constant[Out any](name, description string, build func() Out) Typed[Nothing, Out] {
	result := sync.OnceValue(build)
	return Typed[Nothing, Out]{Tool{name, description, takesNothing}, func(Nothing) (Out, error) { return result(), nil }}
}
