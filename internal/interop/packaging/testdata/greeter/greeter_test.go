package greeter_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/greeter"
	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/mcptest"
	"github.com/mcp-connectors/mcp-connectors/mount"
)

func TestGreet(t *testing.T) {
	srv, err := mount.Compose([]*connector.Connector{greeter.Connector}, nil)
	require.NoError(t, err)
	client := mcptest.NewClient(t, srv)

	assert.Equal(t, "Hello, Ada", mcptest.Call[greeter.Greeting](client, "greeter_greet", `{"name":"Ada"}`).Text)
	assert.Equal(t, connector.InvalidInput, client.CallTool("greeter_greet", `{"name":""}`).Code)
}
