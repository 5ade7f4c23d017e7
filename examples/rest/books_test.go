package books_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mcp-connectors/mcp-connectors/connector"
	books "github.com/mcp-connectors/mcp-connectors/examples/rest"
	"github.com/mcp-connectors/mcp-connectors/mcptest"
)

func TestContract(t *testing.T) { mcptest.Check(t, books.Connector, nil) }

func TestGetBook(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("GET books.example.com/v1/books/b1", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"title":"Tides","author":"Vale","cost":7}`)
	})
	upstream := mcptest.NewUpstream(mux)
	client := mcptest.Mount(t, books.Connector, upstream)

	assert.JSONEq(t, `{"title":"Tides","author":"Vale"}`, client.CallTool("get-book", `{"id":"b1"}`).Text())
	assert.Equal(t, "Bearer "+mcptest.Token, upstream.Requests()[0].Header.Get("Authorization"))
	assert.Equal(t, connector.NotFound, client.CallTool("get-book", `{"id":"b9"}`).Code)
	assert.Equal(t, connector.InvalidInput, client.CallTool("get-book", `{"id":"../admin"}`).Code)
}
