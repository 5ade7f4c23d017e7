package connect_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcp-connectors/mcp-connectors/credential"
	"github.com/mcp-connectors/mcp-connectors/credential/connect"
	"github.com/mcp-connectors/mcp-connectors/internal/oauthtest"
)

func laptop(t testing.TB, file string, up connect.Upstream) *connect.Accounts {
	accounts, err := connect.New(t.Context(), connect.Config{
		DB: openDB(t, file), Keys: []credential.Secret{key(1)}, Upstreams: map[string]connect.Upstream{"forge": up}, LoginCommand: "tool login",
	})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, accounts.Close()) })
	return accounts
}

func fetch(address string) (string, error) {
	resp, err := http.Get(address)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return string(body), err
}

func visit(address string) error {
	_, err := fetch(address)
	return err
}

func queryOf(t *testing.T, address string) url.Values {
	u, err := url.Parse(address)
	require.NoError(t, err)
	return u.Query()
}

func TestLoginServesTheLocalCallerOfAnotherProcess(t *testing.T) {
	upstream, file := oauthtest.New(t), filepath.Join(t.TempDir(), "grants.db")
	server, command := laptop(t, file, upstreamAt(upstream.URL)), laptop(t, file, upstreamAt(upstream.URL))
	req := credential.Request{Scopes: []string{"read"}, Origins: []string{upstream.URL}}
	_, err := server.Resolve(t.Context(), "forge", req)
	assert.Equal(t, &credential.ConnectError{Message: "Connect your Forge account. Run `tool login forge` and then try again."}, err)

	var back string
	require.NoError(t, command.Login(t.Context(), "forge", connect.LoginOptions{Scopes: req.Scopes, Origins: req.Origins, Open: func(address string) error {
		back = queryOf(t, address).Get("redirect_uri")
		for _, stray := range []string{"", "?code=planted&state=guess", "?error=access_denied"} {
			page, err := fetch(back + stray)
			require.NoError(t, err)
			assert.Contains(t, page, "not the login in progress")
		}
		page, err := fetch(address)
		assert.Contains(t, page, "Your Forge account is connected")
		return err
	}}))
	assert.Regexp(t, `^http://127\.0\.0\.1:\d+/callback$`, back)

	found, err := server.Resolve(t.Context(), "forge", req)
	require.NoError(t, err)
	assert.Equal(t, "read", upstream.Claims(found.Token.Reveal())["scope"])
	req.Caller = credential.Caller{Issuer: upstream.URL, Subject: "local"}
	_, err = server.Resolve(t.Context(), "forge", req)
	assert.ErrorContains(t, err, "no issuer")

	listed, err := command.List(t.Context(), credential.Caller{})
	require.NoError(t, err)
	require.Len(t, listed, 1)
	assert.Equal(t, req.Scopes, listed[0].Scopes)
	require.NoError(t, command.Disconnect(t.Context(), credential.Caller{}, "forge"))
	listed, err = server.List(t.Context(), credential.Caller{})
	require.NoError(t, err)
	assert.Empty(t, listed)
}

func TestAServerNeverUsesTheLocalGrant(t *testing.T) {
	w, upstream := newWorld(t), oauthtest.New(t)
	login := connect.LoginOptions{Open: visit}
	require.NoError(t, laptop(t, w.path, upstreamAt(upstream.URL)).Login(t.Context(), "forge", login))
	server := w.start(forge(func(u *connect.Upstream) { *u = upstreamAt(upstream.URL) }))
	_, err := server.resolve(credential.Request{})
	assert.ErrorContains(t, err, "without signing in")
	assert.ErrorContains(t, server.Login(t.Context(), "forge", login), "on a server with an issuer")
}

func TestAFailedLoginSaysWhyAndKeepsTheEarlierGrant(t *testing.T) {
	upstream := oauthtest.New(t)
	accounts := laptop(t, ":memory:", upstreamAt(upstream.URL))
	require.NoError(t, accounts.Login(t.Context(), "forge", connect.LoginOptions{Open: visit}))

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	upstream.SetUser("")
	for cause, opts := range map[string]connect.LoginOptions{
		"declined":            {Open: visit},
		"Open is required":    {},
		"no browser":          {Open: func(string) error { return errors.New("no browser") }},
		"must be on loopback": {Open: visit, RedirectURL: "http://tools.test/callback"},
		"address already":     {Open: visit, RedirectURL: upstream.URL},
	} {
		assert.ErrorContains(t, accounts.Login(ctx, "forge", opts), cause)
	}
	assert.ErrorContains(t, accounts.Login(ctx, "wiki", connect.LoginOptions{Open: visit}), "wiki: no account can be connected")
	assert.ErrorIs(t, accounts.Login(ctx, "forge", connect.LoginOptions{Open: func(string) error { cancel(); return nil }}), context.Canceled)
	_, err := accounts.Resolve(t.Context(), "forge", credential.Request{})
	assert.NoError(t, err)
}

// No request is made: Open only looks at the address.
func TestReadyUpstreams(t *testing.T) {
	secret := credential.NewSecret("secret")
	overridden := connect.GitHub("app", secret)
	overridden.Scopes = []string{"gist"}
	for _, c := range []struct {
		upstream connect.Upstream
		declared []string
		want     string
	}{
		{connect.GitHub("app", secret), nil, `^https://github.com/login/oauth/authorize\?client_id=app&.*&scope=repo&`},
		{connect.GitHubEnterprise("https://ghe.test/", "app", secret), []string{"user"}, `^https://ghe.test/login/oauth/authorize\?.*&scope=user&`},
		{overridden, []string{"user"}, `&scope=gist&`},
		{connect.Google("app", secret), []string{"a", "b"}, `^https://accounts.google.com/o/oauth2/v2/auth\?access_type=offline&.*&prompt=consent&.*&scope=a\+b&`},
	} {
		err := laptop(t, ":memory:", c.upstream).Login(t.Context(), "forge", connect.LoginOptions{Scopes: c.declared, Open: func(address string) error {
			assert.Regexp(t, c.want, address)
			return io.EOF
		}})
		assert.ErrorIs(t, err, io.EOF)
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	w := newWorld(t)
	for cause, change := range map[string]func(*connect.Config){
		"DB is required":                            func(c *connect.Config) { c.DB = nil },
		"Keys: a key is required":                   keys(),
		"Keys: key 2 is not 32 bytes":               func(c *connect.Config) { c.Keys = append(c.Keys, credential.NewSecret("hunter2")) },
		"no Upstreams":                              func(c *connect.Config) { c.Upstreams = nil },
		`the key "a/b" of Upstreams`:                func(c *connect.Config) { c.Upstreams["a/b"] = c.Upstreams["forge"] },
		"all of URL, Issuer and ClientID":           func(c *connect.Config) { c.Issuer = "" },
		"URL must use https":                        func(c *connect.Config) { c.URL = "http://tools.test" },
		"URL must have no query":                    func(c *connect.Config) { c.URL += "?hunter2" },
		"Issuer must be a URL":                      func(c *connect.Config) { c.Issuer = "issuer.test" },
		`Upstreams["forge"].ClientID is required`:   forge(func(u *connect.Upstream) { u.ClientID = "" }),
		`Upstreams["forge"].AuthURL must be a URL`:  forge(func(u *connect.Upstream) { u.AuthURL = "" }),
		`Upstreams["forge"].TokenURL must not hold`: forge(func(u *connect.Upstream) { u.TokenURL = "https://a:hunter2@forge.test" }),
		"AuthParams must not set state":             forge(func(u *connect.Upstream) { u.AuthParams = map[string]string{"state": "x"} }),
	} {
		_, err := connect.New(t.Context(), w.config(change))
		require.ErrorContains(t, err, cause)
		assert.NotContains(t, err.Error(), "hunter2")
	}
	assert.NoFileExists(t, w.path)
}
