package main

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcp-connectors/mcp-connectors/connector"
)

const readTool = "read_inventory_item"

// TestProcess drives the built program with mcp-go's client.
func TestProcess(t *testing.T) {
	program := filepath.Join(t.TempDir(), "northstar.exe")
	output, err := exec.Command("go", "build", "-o", program, ".").CombinedOutput()
	require.NoError(t, err, "%s", output)

	t.Run("lab", func(t *testing.T) {
		acceptance(t, program, "lab", "LAB-ITEM-104", "LAB-ITEM-999", []string{"CO-ITEM-317", "CO-ITEM-999"},
			`{"ok":true,"item":{"item_id":"LAB-ITEM-104","label":"Synthetic calibration kit","quantity":12,"unit":"kits","location":"Training shelf A","updated_at":"2026-09-03"}}`)
	})
	t.Run("company", func(t *testing.T) {
		acceptance(t, program, "company", "CO-ITEM-317", "CO-ITEM-999", []string{"LAB-ITEM-104", "LAB-ITEM-999"},
			`{"ok":true,"item":{"item_id":"CO-ITEM-317","label":"Fictional replacement adapter","quantity":24,"unit":"units","location":"Training bin C","updated_at":"2026-09-02"}}`)
	})

	execute := func(profile string, args ...string) (stdout, stderr string, status int) {
		var out, errs bytes.Buffer
		cmd := exec.Command(program, args...)
		cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "CONNECTOR_PROFILE="+profile), &out, &errs
		_ = cmd.Run()
		return out.String(), errs.String(), cmd.ProcessState.ExitCode()
	}
	t.Run("no_default_profile", func(t *testing.T) {
		for _, profile := range []string{"", "LAB", "lab ", "admin"} {
			stdout, stderr, status := execute(profile)
			assert.Empty(t, stdout)
			assert.Equal(t, "Set CONNECTOR_PROFILE to lab or company\n", stderr)
			assert.Equal(t, 1, status)
		}
	})
	t.Run("usage", func(t *testing.T) {
		_, stderr, status := execute("lab", "serve")
		assert.Contains(t, stderr, "usage")
		assert.Equal(t, 1, status)
	})
	t.Run("verify", func(t *testing.T) {
		for _, profile := range []string{"", "company"} {
			stdout, _, status := execute(profile, "verify")
			assert.JSONEq(t, `{"allowed":"LAB-ITEM-104","returned_fields":["item_id","label","location","quantity","unit","updated_at"],
				"malformed":"invalid_input","cross_profile":"forbidden","missing":"not_found","write_attempt":"tool_unavailable","state_unchanged":true}`, stdout)
			assert.Zero(t, status)
		}
	})
}

func acceptance(t *testing.T, program, profile, own, missing string, foreign []string, item string) {
	session, err := client.NewStdioMCPClient(program, []string{"CONNECTOR_PROFILE=" + profile})
	require.NoError(t, err)
	defer func() { assert.NoError(t, session.Close()) }()
	opening, err := session.Initialize(t.Context(), mcp.InitializeRequest{Params: mcp.InitializeParams{ClientInfo: mcp.Implementation{Name: "test", Version: "1"}}})
	require.NoError(t, err)
	assert.Equal(t, mcp.Implementation{Name: "northstar-inventory", Version: "1.0.0"}, opening.ServerInfo)
	listing, err := session.ListTools(t.Context(), mcp.ListToolsRequest{})
	require.NoError(t, err)
	require.Len(t, listing.Tools, 1)
	assert.Equal(t, readTool, listing.Tools[0].Name)

	type arguments = map[string]any
	call := func(t *testing.T, isError bool, tool string, in arguments) string {
		result, err := session.CallTool(t.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool, Arguments: in}})
		require.NoError(t, err)
		assert.Equal(t, isError, result.IsError)
		assert.Equal(t, isError, result.StructuredContent == nil)
		require.Len(t, result.Content, 1)
		return result.Content[0].(mcp.TextContent).Text
	}
	t.Run("AC1_allowed", func(t *testing.T) {
		assert.Equal(t, item, call(t, false, readTool, arguments{"item_id": own}))
	})
	t.Run("AC2_malformed", func(t *testing.T) {
		for _, in := range []arguments{{"item_id": "../secrets"}, {"item_id": own, "query": "all"}} {
			assert.Regexp(t, "^Input validation error: Invalid arguments for tool read_inventory_item:", call(t, true, readTool, in))
		}
	})
	t.Run("AC3_other_profile", func(t *testing.T) {
		for _, id := range foreign {
			assert.JSONEq(t, `{"ok":false,"error":"forbidden","reason":"item_id is outside the active profile"}`, call(t, true, readTool, arguments{"item_id": id}))
		}
	})
	t.Run("AC4_missing", func(t *testing.T) {
		assert.JSONEq(t, `{"ok":false,"error":"not_found","reason":"no item has this item_id"}`, call(t, true, readTool, arguments{"item_id": missing}))
	})
	t.Run("AC5_no_other_tool", func(t *testing.T) {
		for _, tool := range []string{"search_inventory", "update_inventory_item"} {
			assert.Equal(t, "Tool "+tool+" not found", call(t, true, tool, arguments{"item_id": own}))
		}
	})
	t.Run("AC6_unchanged", func(t *testing.T) {
		call(t, true, "update_inventory_item", arguments{"item_id": own, "quantity": 0})
		assert.Equal(t, item, call(t, false, readTool, arguments{"item_id": own}))
	})
}

func TestVerifyReportsABrokenBoundary(t *testing.T) {
	quantity := 12
	anything := func(name string, answer func() any) connector.Tool {
		return connector.Tool{Name: name, Handler: connector.Func(func(context.Context, *connector.Call, map[string]any) (any, error) { return answer(), nil })}
	}
	srv, err := serverOf(connector.MustDefine(connector.Definition{ID: "northstar", Tools: []connector.Tool{
		anything(readTool, func() any {
			return map[string]any{"item": map[string]any{"item_id": "LAB-ITEM-104", "quantity": quantity, "supplier_note": "x"}}
		}),
		anything("update_inventory_item", func() any { quantity = 0; return "done" }),
	}}))
	require.NoError(t, err)

	var out bytes.Buffer
	assert.ErrorContains(t, verify(t.Context(), srv, &out), "does not hold")
	assert.JSONEq(t, `{"allowed":"LAB-ITEM-104","returned_fields":["item_id","quantity","supplier_note"],"malformed":"accepted",
		"cross_profile":"accepted","missing":"accepted","write_attempt":"tool_unavailable, accepted","state_unchanged":false}`, out.String())
}
