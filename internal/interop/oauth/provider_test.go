package oauth_test

import (
	"context"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcp-connectors/mcp-connectors/credential"
	"github.com/mcp-connectors/mcp-connectors/credential/exchange"
	"github.com/mcp-connectors/mcp-connectors/internal/interop/harness"
	"github.com/mcp-connectors/mcp-connectors/internal/interop/provider"
	"github.com/mcp-connectors/mcp-connectors/internal/issuer"
	"github.com/mcp-connectors/mcp-connectors/mount/oauth"
)

const upstream = "https://api.example.com"

func startProvider(t *testing.T, opaque bool) (*endpoint, *provider.Provider) {
	e := newEndpoint(t)
	return e, provider.Start(t, provider.Config{Resources: map[string]provider.Resource{
		e.URL:    {Scopes: []string{"read", "write"}, Opaque: opaque},
		upstream: {Scopes: []string{"read"}, Opaque: opaque},
	}})
}

func TestGoSDKDiscoversSignsInAndStepsUp(t *testing.T) {
	e, p := startProvider(t, false)
	e.serve(t, oauth.Config{Issuer: p.URL, SignInScopes: []string{"read"}})

	signIns := 0
	handler, err := auth.NewAuthorizationCodeHandler(&auth.AuthorizationCodeHandlerConfig{
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			RedirectURIs: []string{p.RedirectURI}, TokenEndpointAuthMethod: "none",
		}},
		AuthorizationCodeFetcher: func(_ context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			signIns++
			back := p.SignIn(t, args.URL, "alice").Query()
			return &auth.AuthorizationResult{Code: back.Get("code"), State: back.Get("state"), Iss: back.Get("iss")}, nil
		},
	})
	require.NoError(t, err)
	session, err := connect(t, &mcp.StreamableClientTransport{Endpoint: e.URL, OAuthHandler: handler})
	require.NoError(t, err)

	listed, err := session.ListTools(t.Context(), nil)
	require.NoError(t, err)
	assert.Len(t, listed.Tools, 3, "a tool that only needs a step-up stays listed")
	assert.Equal(t, "user alice", call(t, session, "notes_read"))
	assert.Equal(t, 1, signIns)
	assert.Equal(t, "user alice", call(t, session, "notes_write"))
	assert.Equal(t, "user alice", call(t, session, "notes_read"))
	assert.Equal(t, 2, signIns)
}

func TestTypeScriptSDKStepsUpWithoutLosingAScope(t *testing.T) {
	e, p := startProvider(t, false)
	e.serve(t, oauth.Config{Issuer: p.URL, SignInScopes: []string{"read"}})

	script := harness.Root("internal", "interop", "oauth", "client.mjs")
	said := harness.Run(t, harness.Command{Args: []string{"node", script, e.URL, "notes_read", "notes_write", "notes_read"}})
	assert.Equal(t, "sign in: read\nnotes_read: user bob\nsign in: read write\nnotes_write: user bob\nnotes_read: user bob\n", said)
}

func TestOnlyTokensForThisEndpointAreAccepted(t *testing.T) {
	for name, opaque := range map[string]bool{"JWKS": false, "introspection": true} {
		t.Run(name, func(t *testing.T) {
			e, p := startProvider(t, opaque)
			e.serve(t, oauth.Config{Issuer: p.URL, ClientID: provider.ClientID, ClientSecret: credential.NewSecret(provider.ClientSecret)})

			token := p.Token(t, "alice", e.URL, "read")
			assert.Equal(t, !opaque, issuer.IsJWT(token))
			assert.Equal(t, "user alice", e.callWith(t, token, "notes_read"))
			for _, bad := range []string{p.Token(t, "alice", upstream, "read"), "made-up"} {
				_, err := e.connectWith(t, bad)
				assert.ErrorContains(t, err, "Unauthorized")
			}
		})
	}
}

func TestClientCredentials(t *testing.T) {
	e, p := startProvider(t, false)
	resolve, err := exchange.ClientCredentials(exchange.Config{
		Issuer: p.URL, ClientID: provider.ClientID, ClientSecret: credential.NewSecret(provider.ClientSecret),
		Connectors: map[string]exchange.Target{"api": {Resource: upstream, Scopes: []string{"read"}}, "self": {Resource: e.URL, Scopes: []string{"read"}}},
	})
	require.NoError(t, err)
	e.serve(t, oauth.Config{Issuer: p.URL}, resolve)

	source, err := issuer.New(p.URL, nil)
	require.NoError(t, err)
	issued, err := source.Verify(t.Context(), e.callWith(t, p.Token(t, "alice", e.URL, "read"), "api_token"), upstream)
	require.NoError(t, err)
	assert.Equal(t, provider.ClientID, issued.Text("sub"))
	assert.Equal(t, "read", issued.Text("scope"))

	program, err := resolve(t.Context(), "self", credential.Request{})
	require.NoError(t, err)
	assert.Equal(t, "user ", e.callWith(t, program.Token.Reveal(), "notes_read"), "a program is nobody's subject")
}
