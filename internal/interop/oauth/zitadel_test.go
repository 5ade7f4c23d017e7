package oauth_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/zitadel/oidc/v3/example/server/exampleop"
	"github.com/zitadel/oidc/v3/example/server/storage"
	"github.com/zitadel/oidc/v3/pkg/client/rs"
	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"
	"golang.org/x/oauth2"

	"github.com/mcp-connectors/mcp-connectors/credential"
	"github.com/mcp-connectors/mcp-connectors/credential/exchange"
	"github.com/mcp-connectors/mcp-connectors/mount/oauth"
)

// zitadel's example makes a token's audience the id of the client that it was issued to.
const ourClient, upstreamClient, zitadelSecret = "tools", "crm", "secret"

// jwtStorage has the example issue JWTs. Its introspection names no audience, so
// an opaque token of its could not be accepted.
type jwtStorage struct{ *storage.Storage }

func (s jwtStorage) GetClientByClientID(ctx context.Context, id string) (op.Client, error) {
	client, err := s.Storage.GetClientByClientID(ctx, id)
	return jwtClient{client}, err
}

type jwtClient struct{ op.Client }

func (jwtClient) AccessTokenType() op.AccessTokenType { return op.AccessTokenTypeJWT }

func startZitadel(t *testing.T) (issuer string) {
	web := httptest.NewUnstartedServer(nil)
	t.Cleanup(web.Close)
	issuer = "http://" + web.Listener.Addr().String() + "/"
	web.Config.Handler = exampleop.SetupServer(issuer, jwtStorage{storage.NewStorageWithClients(storage.NewUserStore(issuer), map[string]*storage.Client{
		ourClient:      storage.WebClient(ourClient, zitadelSecret, issuer+"logged-out"),
		upstreamClient: storage.WebClient(upstreamClient, zitadelSecret),
	})}, nil, false)
	web.Start()
	return issuer
}

func signInAtZitadel(t *testing.T, issuer, user string) string {
	client := oauth2.Config{
		ClientID: ourClient, ClientSecret: zitadelSecret, RedirectURL: issuer + "logged-out", Scopes: []string{"openid"},
		Endpoint: oauth2.Endpoint{AuthURL: issuer + "auth", TokenURL: issuer + "oauth/token"},
	}
	page, err := http.Get(client.AuthCodeURL("state"))
	require.NoError(t, err)
	defer page.Body.Close()
	back, err := http.PostForm(issuer+"login/username", url.Values{
		"id": {page.Request.URL.Query().Get("authRequestID")}, "username": {user}, "password": {"verysecure"},
	})
	require.NoError(t, err)
	defer back.Body.Close()
	token, err := client.Exchange(t.Context(), back.Request.URL.Query().Get("code"))
	require.NoError(t, err)
	return token.AccessToken
}

func TestTokenExchange(t *testing.T) {
	issuer, secret := startZitadel(t), credential.NewSecret(zitadelSecret)
	resolve, err := exchange.CallerToken(exchange.Config{
		Issuer: issuer, ClientID: ourClient, ClientSecret: secret,
		Connectors: map[string]exchange.Target{"api": {Audience: upstreamClient, Scopes: []string{"openid", "email"}}},
	})
	require.NoError(t, err)
	e := newEndpoint(t)
	e.serve(t, oauth.Config{Issuer: issuer, Audience: ourClient}, resolve, credential.Fixed(map[string]string{"api": "shared"}))

	own := signInAtZitadel(t, issuer, "test-user@127.0.0.1")
	exchanged := e.callWith(t, own, "api_token")
	assert.NotEqual(t, own, exchanged)
	assert.Equal(t, exchanged, e.callWith(t, own, "api_token"))

	api, err := rs.NewResourceServerClientCredentials(t.Context(), issuer, upstreamClient, zitadelSecret)
	require.NoError(t, err)
	seen, err := rs.Introspect[*oidc.IntrospectionResponse](t.Context(), api, exchanged)
	require.NoError(t, err)
	assert.True(t, seen.Active)
	assert.Equal(t, "id1", seen.Subject)
	assert.Equal(t, oidc.SpaceDelimitedArray{"openid", "email"}, seen.Scope)

	// The example answers server_error for anybody but its administrator, which must not
	// lead on to the shared token.
	assert.Contains(t, e.callWith(t, signInAtZitadel(t, issuer, "test-user2"), "api_token"), `"error":"unavailable"`)
}
