package clients_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/connectors/northstar"
	"github.com/mcp-connectors/mcp-connectors/internal/interop/harness"
	"github.com/mcp-connectors/mcp-connectors/mount"
)

func TestNorthstar(t *testing.T) {
	program := server{Type: "stdio", Command: harness.Build(t, "cmd/northstar"), Env: map[string]string{"CONNECTOR_PROFILE": "lab"}}
	// The program speaks only stdio, so over HTTP the connector is mounted here.
	serveHTTP := func(t *testing.T) string {
		lab, err := northstar.New(northstar.Lab)
		require.NoError(t, err)
		srv, err := mount.Compose([]*connector.Connector{lab}, &mount.Options{NoPrefix: true})
		require.NoError(t, err)
		return harness.Serve(t, srv)
	}

	const read = "read_inventory_item"
	eachClient(t, allClients(), program, serveHTTP, func(t *testing.T, c client, to server) {
		tools := meet(t, c, to,
			expect(read, `{"item_id":"LAB-ITEM-104"}`, structured(`{"ok": true, "item": {
				"item_id": "LAB-ITEM-104", "label": "Synthetic calibration kit", "quantity": 12,
				"unit": "kits", "location": "Training shelf A", "updated_at": "2026-09-03"}}`)),
			expect(read, `{"item_id":"../secrets"}`, failure("Input validation error: Invalid arguments for tool "+read+":")),
			expect(read, `{"item_id":"CO-ITEM-317"}`, failure(`{"ok":false,"error":"forbidden","reason":"item_id is outside the active profile"}`)),
			expect(read, `{"item_id":"LAB-ITEM-999"}`, failure(`{"ok":false,"error":"not_found"`)),
		)
		assert.Equal(t, []string{read}, tools)
	})
}
