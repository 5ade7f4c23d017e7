package northstar_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mcp-connectors/mcp-connectors/connectors/northstar"
	"github.com/mcp-connectors/mcp-connectors/mcptest"
)

func TestContract(t *testing.T) {
	for profile, id := range map[northstar.Profile]string{northstar.Lab: "LAB-ITEM-104", northstar.Company: "CO-ITEM-317"} {
		inventory, err := northstar.New(profile)
		require.NoError(t, err)
		mcptest.Check(t, inventory, &mcptest.Options{Samples: map[string]any{"read_inventory_item": map[string]string{"item_id": id}}})
		mcptest.Snapshot(t, inventory, "testdata/contract.json")
	}
}
