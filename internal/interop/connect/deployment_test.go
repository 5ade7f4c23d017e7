// Package connect_test runs examples/connect between real programs: oidc-provider
// as the issuer, Gitea as the upstream, Chromium, PostgreSQL and nginx.
package connect_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/mcp-connectors/mcp-connectors/internal/interop/harness"
	"github.com/mcp-connectors/mcp-connectors/internal/interop/provider"
)

const storeKey = "MDEyMzQ1Njc4OTAxMjM0NTY3ODkwMTIzNDU2Nzg5MDE="

// deployment is an issuer and an upstream that know a server at url.
type deployment struct {
	url     string
	gitea   *gitea
	program string
	env     []string
	bearers map[string]string
	servers []*harness.Process

	mu      sync.Mutex
	results []byte
}

func deploy(t *testing.T, address, database string) *deployment {
	d := &deployment{url: "http://" + address, gitea: startGitea(t, "alice", "bob"), program: harness.Build(t, "examples/connect"), bearers: map[string]string{}}
	issuer := provider.Start(t, provider.Config{
		RedirectURIs: []string{d.url + "/connect/signin"},
		Resources:    map[string]provider.Resource{d.url + "/mcp": {Scopes: []string{"mcp"}}},
	})
	for _, person := range []string{"alice", "bob"} {
		d.bearers[person] = issuer.Token(t, person, d.url+"/mcp", "mcp")
	}
	id, secret := d.gitea.register(t, d.url+"/connect/callback/gitea", true)
	d.env = []string{
		"PUBLIC_URL=" + d.url, "DATABASE=" + database, "STORE_KEY=" + storeKey,
		"ISSUER=" + issuer.URL, "CLIENT_ID=" + provider.ClientID, "CLIENT_SECRET=" + provider.ClientSecret,
		"GITEA_URL=" + d.gitea.url, "GITEA_CLIENT_ID=" + id, "GITEA_CLIENT_SECRET=" + secret,
	}
	return d
}

func (d *deployment) start(t *testing.T, address string, env ...string) *harness.Process {
	p := harness.Start(t, harness.Command{Args: []string{d.program}, Env: append(append([]string{"LISTEN=" + address}, d.env...), env...)})
	d.servers = append(d.servers, p)
	return p
}

type bearer string

func (b bearer) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(req)
}

// call returns the text of whoami's result at the server at base, through the official Go SDK.
func (d *deployment) call(ctx context.Context, base, person string, options *mcp.ClientOptions) string {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, options).Connect(ctx,
		&mcp.StreamableClientTransport{Endpoint: base + "/mcp", HTTPClient: &http.Client{Transport: bearer(d.bearers[person])}}, nil)
	if err != nil {
		return err.Error()
	}
	defer session.Close()
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "gitea_whoami"})
	if err != nil {
		return err.Error()
	}
	encoded, _ := json.Marshal(result) // It came from JSON.
	d.mu.Lock()
	defer d.mu.Unlock()
	d.results = append(d.results, encoded...)
	return result.Content[0].(*mcp.TextContent).Text
}

func (d *deployment) whoami(t *testing.T, person string) string {
	return d.call(t.Context(), d.url, person, nil)
}

func actingAs(person string) string { return fmt.Sprintf(`{"login":%q}`, account(person)) }

func (d *deployment) link(t *testing.T, person string) string {
	t.Helper()
	text := d.whoami(t, person)
	found := regexp.MustCompile(`"error":"unauthenticated".*Open (\S+)`).FindStringSubmatch(text)
	require.NotNil(t, found, text)
	return found[1]
}

// assertNothingLeaked looks in the results, the logs with their audit trail, and the database's bytes.
func (d *deployment) assertNothingLeaked(t *testing.T, database []byte) {
	var logs strings.Builder
	for _, server := range d.servers {
		logs.WriteString(server.Output())
	}
	require.Contains(t, logs.String(), "whoami", "the log holds the audit trail")
	require.Contains(t, string(database), "gitea", "the database holds the grants")
	d.gitea.assertNoTokenIn(t, "a log", []byte(logs.String()))
	d.gitea.assertNoTokenIn(t, "a result", d.results)
	d.gitea.assertNoTokenIn(t, "the database", database)
}
