// Package oauth_test runs the protected endpoint against real authorization servers and clients.
package oauth_test

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/credential"
	"github.com/mcp-connectors/mcp-connectors/mount"
	"github.com/mcp-connectors/mcp-connectors/mount/oauth"
)

// endpoint has its URL before it serves, since the issuer must be told of it.
type endpoint struct {
	URL string
	web *httptest.Server
}

func newEndpoint(t *testing.T) *endpoint {
	web := httptest.NewUnstartedServer(nil)
	t.Cleanup(web.Close)
	return &endpoint{"http://" + web.Listener.Addr().String() + "/team/mcp", web}
}

func tool(name string, answer func(*connector.Call) string) connector.Tool {
	return connector.Tool{Name: name, Description: "Answers with what it was given.", Handler: connector.Func(
		func(_ context.Context, call *connector.Call, _ struct{}) (string, error) { return answer(call), nil })}
}

// serve publishes notes_read and notes_write, which need the scope of their name
// and answer with the caller, and api_token, which answers with its credential.
func (e *endpoint) serve(t *testing.T, config oauth.Config, credentials ...credential.Resolver) {
	config.URL = e.URL
	auth, err := oauth.New(config)
	require.NoError(t, err)
	require.NoError(t, auth.Check(t.Context()))
	who := func(call *connector.Call) string { return "user " + call.Caller.Subject }
	srv, err := mount.Compose([]*connector.Connector{
		connector.MustDefine(connector.Definition{ID: "notes", Tools: []connector.Tool{tool("read", who), tool("write", who)}}),
		connector.MustDefine(connector.Definition{ID: "api", Auth: connector.Auth{Type: connector.AuthPAT}, Tools: []connector.Tool{
			tool("token", func(call *connector.Call) string { return call.Credential.Token.Reveal() }),
		}}),
	}, &mount.Options{
		Auth: auth, Credentials: credential.Chain(credentials...), Logger: slog.New(slog.NewTextHandler(t.Output(), nil)),
		Scopes: map[string]mount.Scopes{"notes": {Tools: map[string][]string{"read": {"read"}, "write": {"write"}}}},
	})
	require.NoError(t, err)
	e.web.Config.Handler = srv
	e.web.Start()
}

func connect(t *testing.T, transport *mcp.StreamableClientTransport) (*mcp.ClientSession, error) {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "interop", Version: "1"}, nil).Connect(t.Context(), transport, nil)
	if err == nil {
		t.Cleanup(func() { _ = session.Close() })
	}
	return session, err
}

func (e *endpoint) connectWith(t *testing.T, token string) (*mcp.ClientSession, error) {
	bearer := &oauth2.Transport{Source: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token})}
	return connect(t, &mcp.StreamableClientTransport{Endpoint: e.URL, HTTPClient: &http.Client{Transport: bearer}})
}

func (e *endpoint) callWith(t *testing.T, token, name string) string {
	session, err := e.connectWith(t, token)
	require.NoError(t, err)
	return call(t, session, name)
}

func call(t *testing.T, session *mcp.ClientSession, name string) string {
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: name})
	require.NoError(t, err)
	return result.Content[0].(*mcp.TextContent).Text
}
