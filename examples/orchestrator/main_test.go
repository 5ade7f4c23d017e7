package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/mcptest"
)

func TestLoans(t *testing.T) {
	loans, err := newLoans("https://loans.example.com")
	require.NoError(t, err)
	upstream := mcptest.NewUpstream(loansService(mcptest.Token))
	client := mcptest.Mount(t, loans, upstream)

	assert.Equal(t, "2027-03-01", mcptest.Call[loan](client, "get-loan", bookID{"b1"}).Due)
	assert.Equal(t, "https://loans.example.com/loans/b1", upstream.Requests()[0].URL.String())
	assert.Equal(t, connector.NotFound, client.CallTool("get-loan", bookID{"b2"}).Code)
}

func TestServer(t *testing.T) {
	service := httptest.NewServer(loansService("demo"))
	defer service.Close()
	srv, err := compose(service.URL)
	require.NoError(t, err)

	client := mcptest.NewClient(t, srv)
	assert.Equal(t, []string{"library_get-book", "library_list-books", "loans_get-loan"}, client.ToolNames())
	for _, token := range []string{"", "wrong"} {
		t.Setenv("LOANS_TOKEN", token)
		assert.Equal(t, connector.Unauthenticated, client.CallTool("loans_get-loan", bookID{"b1"}).Code)
	}

	t.Setenv("LOANS_TOKEN", "demo")
	web := httptest.NewServer(srv)
	defer web.Close()
	response, err := http.Post(web.URL+"/mcp", "application/json", strings.NewReader(
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"loans_get-loan","arguments":{"book":"b1"}}}`))
	require.NoError(t, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	assert.Contains(t, string(reply), `"structuredContent":{"book":"b1","due":"2027-03-01"}`)
}

func TestContract(t *testing.T) {
	loans, err := newLoans("https://loans.example.com")
	require.NoError(t, err)
	mcptest.Check(t, loans, &mcptest.Options{
		Upstream: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, `{"book":"b2","due":"2027-03-01"}`)
		}),
		Samples: map[string]any{"get-loan": bookID{"b2"}},
	})
}
