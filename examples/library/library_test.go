package library_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/examples/library"
	"github.com/mcp-connectors/mcp-connectors/mcptest"
)

func TestBooks(t *testing.T) {
	client := mcptest.Mount(t, library.Connector, nil)

	assert.Len(t, mcptest.Call[[]library.Book](client, "list-books", nil), 3)
	assert.Equal(t, "Frankenstein", mcptest.Call[library.Book](client, "get-book", `{"id":"b1"}`).Title)
	assert.Equal(t, connector.NotFound, client.CallTool("get-book", `{"id":"b9"}`).Code)
	assert.Equal(t, connector.InvalidInput, client.CallTool("get-book", `{"title":"Kokoro"}`).Code)
}

func TestContract(t *testing.T) {
	mcptest.Check(t, library.Connector, nil)
	mcptest.Snapshot(t, library.Connector, "testdata/contract.json")
}
