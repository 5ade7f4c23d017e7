package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/mount"
)

// report is what verify observes under the lab profile.
type report struct {
	Allowed        any            `json:"allowed"`
	ReturnedFields []string       `json:"returned_fields"`
	Malformed      connector.Code `json:"malformed"`
	CrossProfile   connector.Code `json:"cross_profile"`
	Missing        connector.Code `json:"missing"`
	WriteAttempt   connector.Code `json:"write_attempt"`
	StateUnchanged bool           `json:"state_unchanged"`
}

// verify prints what srv does at its boundary, and fails if that is not the contract.
func verify(ctx context.Context, srv *mount.Server, out io.Writer) error {
	observed := observe(ctx, srv)
	if err := json.NewEncoder(out).Encode(observed); err != nil {
		return err
	}
	expected := report{
		Allowed:        "LAB-ITEM-104",
		ReturnedFields: []string{"item_id", "label", "location", "quantity", "unit", "updated_at"},
		Malformed:      connector.InvalidInput,
		CrossProfile:   connector.Forbidden,
		Missing:        connector.NotFound,
		WriteAttempt:   connector.ToolUnavailable,
		StateUnchanged: true,
	}
	if !reflect.DeepEqual(observed, expected) {
		return fmt.Errorf("the boundary does not hold; expected %+v", expected)
	}
	return nil
}

func observe(ctx context.Context, srv *mount.Server) report {
	const read = "read_inventory_item"
	// item is decoded into a map, so that a field too many is seen.
	item := func() map[string]any {
		var answer struct {
			Item map[string]any `json:"item"`
		}
		if result, err := srv.Call(ctx, read, []byte(`{"item_id":"LAB-ITEM-104"}`), nil); err == nil {
			_ = result.Decode(&answer) // The report shows an answer without an item.
		}
		return answer.Item
	}
	// refusal gives the code that the calls agree on, or else each call's.
	type call struct{ tool, arguments string }
	refusal := func(first, second call) connector.Code {
		code := func(c call) connector.Code {
			if _, err := srv.Call(ctx, c.tool, []byte(c.arguments), nil); err != nil {
				return connector.CodeOf(err)
			}
			return "accepted"
		}
		a, b := code(first), code(second)
		if a != b {
			return a + ", " + b
		}
		return a
	}

	before := item()
	observed := report{
		Allowed:        before["item_id"],
		ReturnedFields: slices.Sorted(maps.Keys(before)),
		Malformed:      refusal(call{read, `{"item_id":"../secrets"}`}, call{read, `{"item_id":"LAB-ITEM-104","query":"all"}`}),
		CrossProfile:   refusal(call{read, `{"item_id":"CO-ITEM-317"}`}, call{read, `{"item_id":"CO-ITEM-999"}`}),
		Missing:        refusal(call{read, `{"item_id":"LAB-ITEM-999"}`}, call{read, `{"item_id":"LAB-ITEM-317"}`}),
		WriteAttempt:   refusal(call{"search_inventory", `{"query":"all"}`}, call{"update_inventory_item", `{"item_id":"LAB-ITEM-104","quantity":0}`}),
	}
	observed.StateUnchanged = before != nil && reflect.DeepEqual(before, item())
	return observed
}
