package oauth_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/credential"
	"github.com/mcp-connectors/mcp-connectors/credential/exchange"
	"github.com/mcp-connectors/mcp-connectors/internal/oauthtest"
	"github.com/mcp-connectors/mcp-connectors/mount"
	"github.com/mcp-connectors/mcp-connectors/mount/oauth"
)

// callsEach makes 100,000 calls in all under the race detector and in CI.
func callsEach() int {
	build, _ := debug.ReadBuildInfo()
	if os.Getenv("CI") != "" || slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return 500
	}
	return 25
}

// whoAmI tells its upstream, beside the credential, whom it is calling for.
func whoAmI(id, upstream string) *connector.Connector {
	return connector.MustDefine(connector.Definition{
		ID: id, Auth: connector.Auth{Type: connector.AuthPAT}, Origins: []string{upstream},
		Tools: []connector.Tool{{Name: "me", Description: "Ask the upstream who is calling.", ReadOnly: true,
			Handler: connector.Func(func(_ context.Context, call *connector.Call, _ struct{}) (string, error) {
				resp, err := call.HTTP.Get(upstream + "/" + id + "/" + call.Caller.Subject)
				if err != nil {
					return "", err
				}
				defer resp.Body.Close()
				text, err := io.ReadAll(resp.Body)
				return string(text), err
			})}},
	})
}

func TestTwoHundredCallersNeverGetEachOthersCredential(t *testing.T) {
	const callers = 200
	issuer := oauthtest.New(t)
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		held := issuer.Claims(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		owner := fmt.Sprintf("/%s/%s", held["aud"], held["sub"])
		assert.Equal(t, r.URL.Path, owner)
		_, _ = io.WriteString(w, owner)
	}))
	defer upstream.Close()

	auth, err := oauth.New(oauth.Config{URL: endpoint, Issuer: issuer.URL})
	require.NoError(t, err)
	exchanged, err := exchange.CallerToken(exchange.Config{
		Issuer: issuer.URL, ClientID: oauthtest.ClientID, ClientSecret: credential.NewSecret(oauthtest.ClientSecret),
		Connectors: map[string]exchange.Target{"crm": {Audience: "crm"}, "wiki": {Audience: "wiki"}},
	})
	require.NoError(t, err)
	var mu sync.Mutex
	audited := map[string]int{}
	transport := &http.Transport{MaxIdleConnsPerHost: callers}
	defer transport.CloseIdleConnections()
	server, err := mount.Compose([]*connector.Connector{whoAmI("crm", upstream.URL), whoAmI("wiki", upstream.URL), whoAmI("vault", upstream.URL)}, &mount.Options{
		Auth: auth, Credentials: exchanged, Transport: transport, Limits: mount.Limits{CallerRate: 1000},
		Scopes: map[string]mount.Scopes{"crm": {All: []string{"team"}}},
		Policy: func(_ context.Context, _ credential.Caller, tool mount.Tool) bool { return tool.ConnectorID != "vault" },
		Audit: func(_ context.Context, event mount.Event) {
			mu.Lock()
			defer mu.Unlock()
			audited[event.Caller.Subject+" "+string(event.Outcome)]++
		},
	})
	require.NoError(t, err)
	f := &fixture{server: server}

	each, want := callsEach(), map[string]int{" unauthenticated": callers}
	var team sync.WaitGroup
	for i := range callers {
		name := fmt.Sprint("user", i)
		want[name+" ok"], want[name+" forbidden"], want[name+" tool_unavailable"] = each, 1, 1
		team.Go(func() {
			token := issuer.Mint(claims{"sub": name, "aud": endpoint, "scope": "team"})
			f.serve(request("crm_me", "not-"+token))
			f.serve(request("vault_me", token))
			f.serve(request("nothing", token))
			for n := range each {
				id := []string{"crm", "wiki"}[n%2]
				if !assert.Contains(t, f.serve(request(id+"_me", token)).Body.String(), `"text":"/`+id+"/"+name+`"`) {
					return
				}
			}
		})
	}
	team.Wait()
	assert.Equal(t, want, audited)
	assert.Equal(t, 2*callers, issuer.Count(oauthtest.TokenExchange))
	assert.Equal(t, 1, issuer.Count("/jwks"))
}
