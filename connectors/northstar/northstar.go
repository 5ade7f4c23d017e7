// Package northstar is a fictional inventory behind one read-only tool.
//
// It is the model of a narrow connector: one job, authorization before lookup,
// a minimal result, and no code that writes.
package northstar

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/mcp-connectors/mcp-connectors/connector"
)

// Profile decides which items may be read. It is chosen before start-up, so no
// argument can change it. It authorizes, and says nothing about who is calling.
type Profile string

// The profiles.
const (
	Lab     Profile = "lab"     // Reads the ids that start with LAB-ITEM-.
	Company Profile = "company" // Reads the ids that start with CO-ITEM-.
)

// result is the answer of read_inventory_item.
type result struct {
	OK   bool `json:"ok"`
	Item item `json:"item"`
}

type readItem struct {
	ItemID string `json:"item_id" jsonschema:"pattern=^(LAB|CO)-ITEM-[0-9]{3}$" jsonschema_description:"The item's exact id, such as LAB-ITEM-104."`
}

var itemID = regexp.MustCompile(`^(LAB|CO)-ITEM-[0-9]{3}$`)

// New returns the connector for a profile. There is no default.
func New(profile Profile) (*connector.Connector, error) {
	return define(profile, newStore().find)
}

func define(profile Profile, find func(id string) (row, bool)) (*connector.Connector, error) {
	prefix, known := map[Profile]string{Lab: "LAB-ITEM-", Company: "CO-ITEM-"}[profile]
	if !known {
		return nil, fmt.Errorf("northstar: the profile must be %s or %s, not %q", Lab, Company, profile)
	}
	return connector.Define(connector.Definition{
		ID:           "northstar",
		Name:         "Northstar inventory",
		Instructions: "A fictional inventory. Items are read one at a time by exact id, and cannot be listed, searched or changed.",
		Tools: []connector.Tool{{
			Name:        "read_inventory_item",
			Description: "Read one synthetic inventory item by its exact id. The tool is read-only, and sees only the active profile's items.",
			ReadOnly:    true,
			Idempotent:  true,
			Destructive: new(false),
			OpenWorld:   new(false),
			Handler:     connector.Func(reader{profile, prefix, find}.read),
		}},
	})
}

// reader is one profile's view of the store.
type reader struct {
	profile Profile
	prefix  string
	find    func(id string) (row, bool)
}

func (r reader) read(_ context.Context, _ *connector.Call, in readItem) (result, error) {
	// The schema has checked this too, but the boundary must not rest on one check.
	if !itemID.MatchString(in.ItemID) {
		return result{}, connector.Errorf(connector.InvalidInput, "item_id must match %s", itemID)
	}
	// Refusing before the lookup keeps the answer from telling whether the item exists.
	if !strings.HasPrefix(in.ItemID, r.prefix) {
		return result{}, connector.Errorf(connector.Forbidden, "item_id is outside the active profile")
	}
	stored, found := r.find(in.ItemID)
	if !found || stored.profile != r.profile {
		return result{}, connector.Errorf(connector.NotFound, "no item has this item_id")
	}
	return result{OK: true, Item: stored.item}, nil
}
