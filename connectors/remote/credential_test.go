package remote_test

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/credential"
	"github.com/mcp-connectors/mcp-connectors/mcptest"
)

// whoami returns the process or session that serves the client, and the start of its token.
func whoami(client *mcptest.Client) (owner, token string) {
	owner, token, _ = strings.Cut(mcptest.Call[string](client, "do", `{"do":"whoami"}`), " ")
	return owner, token
}

func TestCallersShareNothing(t *testing.T) {
	everyKind(t, func(t *testing.T, r *rig) {
		client := r.perCaller().mount()
		owners := map[string]bool{}
		for _, name := range []string{"alice", "bruno", "alice", "bruno"} {
			owner, token := whoami(as(client, name))
			assert.Equal(t, name, token)
			owners[owner] = true
		}
		if stateless := r.web != nil && r.era == "modern"; !stateless {
			assert.Len(t, owners, 2)
		}
	})
}

func TestEchoedTokensAreRedacted(t *testing.T) {
	t.Parallel()
	r := commandRig(t, "legacy").perCaller()
	r.write("tools.json", `{"name":"echo","description":`+quote("for host."+tokenEnd)+`}`)
	client := as(r.mount(), "alice")
	assert.Equal(t, "for [redacted]", client.ListTools()[1].Description)
	got := client.CallTool("do", `{"do":"leak"}`)
	assert.Equal(t, `"[redacted]"`, got.Text())
	assert.JSONEq(t, `{"token":"[redacted]"}`, string(got.Structured))
	eventually(t, func() bool { return strings.Contains(r.read("log"), "token: [redacted]") }, "stderr is not logged")
	assert.NotContains(t, r.read("log"), "s3cr3t")
}

func TestTokenInAHeaderOfItsOwn(t *testing.T) {
	t.Parallel()
	r := urlRig(t, "legacy", func(_ http.ResponseWriter, req *http.Request) bool {
		assert.Empty(t, req.Header.Get("Authorization"))
		return false
	}).perCaller()
	r.opts.Auth.Header = "X-Api-Key"
	_, token := whoami(as(r.mount(), "alice"))
	assert.Equal(t, "alice", token)
	require.NoError(t, r.srv.Close())
	assert.Len(t, r.events("delete"), 2, "each session is ended, with its own token")
}

// accepting refuses every token but the one that it is given.
func accepting(valid *atomic.Value) func(http.ResponseWriter, *http.Request) bool {
	return func(w http.ResponseWriter, req *http.Request) bool {
		refused := req.Header.Get("Authorization") != "Bearer "+valid.Load().(string)
		if refused {
			w.WriteHeader(http.StatusUnauthorized)
		}
		return refused
	}
}

func TestRefusedTokenIsRenewedOnce(t *testing.T) {
	t.Parallel()
	for _, era := range []string{"legacy", "modern"} {
		var valid atomic.Value
		var renewals atomic.Int32
		valid.Store("stale-token")
		r := urlRig(t, era, accepting(&valid)).perCaller()
		r.host.Credentials = func(_ context.Context, _ string, req credential.Request) (credential.Credential, error) {
			if req.Rejected.IsZero() {
				return credential.Credential{Token: credential.NewSecret("stale-token")}, nil
			}
			if !req.Caller.Anonymous() {
				renewals.Add(1)
			}
			return credential.Credential{Token: credential.NewSecret("fresh-token")}, nil
		}
		client := as(r.mount(), "alice")
		require.NotEmpty(t, client.ToolNames())

		valid.Store("fresh-token")
		_, token := whoami(client)
		assert.Equal(t, "fresh", token)
		assert.Len(t, r.events("whoami"), 1)

		valid.Store("neither")
		assert.Equal(t, connector.Unauthenticated, client.CallTool("do", nil).Code)
		assert.EqualValues(t, 2, renewals.Load())
	}
}

func TestListingWhenOnlyCallersHaveTokens(t *testing.T) {
	t.Parallel()
	needsToken := func(w http.ResponseWriter, req *http.Request) bool {
		missing := req.Header.Get("Authorization") == ""
		if missing {
			w.WriteHeader(http.StatusUnauthorized)
		}
		return missing
	}
	for _, r := range []*rig{commandRig(t, "legacy"), urlRig(t, "legacy", needsToken)} {
		r.write("needs-token", "yes")
		everybody := r.perCaller().host.Credentials
		r.host.Credentials = func(ctx context.Context, id string, req credential.Request) (credential.Credential, error) {
			if req.Caller.Anonymous() {
				return credential.Credential{}, credential.ErrNotFound
			}
			return everybody(ctx, id, req)
		}
		assert.Empty(t, as(r.mount(), "alice").ToolNames())
		assert.Contains(t, r.problems(), "list credential")

		r.opts.ListCredential = credential.Fixed(map[string]string{"up": "lister-token"})
		client := r.mount()
		_, token := whoami(as(client, "alice"))
		assert.Equal(t, "alice", token)
		assert.Equal(t, connector.Unauthenticated, client.CallTool("do", nil).Code, "the list credential runs no tool")
	}
}

func TestRedirectsStayAtTheOrigin(t *testing.T) {
	t.Parallel()
	elsewhere := urlRig(t, "legacy", func(http.ResponseWriter, *http.Request) bool {
		assert.Fail(t, "a request reached another origin")
		return false
	})
	for _, c := range []struct {
		target, problem string
		status          int
	}{
		{"/moved", "", http.StatusTemporaryRedirect},
		{"/moved", "final URL", http.StatusFound},
		{"/mcp", "loop", http.StatusTemporaryRedirect},
		{elsewhere.opts.URL, "another origin", http.StatusTemporaryRedirect},
	} {
		r := urlRig(t, "legacy", func(w http.ResponseWriter, req *http.Request) bool {
			if req.URL.Path == "/mcp" {
				http.Redirect(w, req, c.target, c.status)
			}
			return req.URL.Path == "/mcp"
		}).perCaller()
		r.opts.URL += "?key=hunter2"
		assert.Equal(t, c.problem == "", len(r.mount().ToolNames()) > 0)
		assert.Contains(t, r.problems(), c.problem)
		assert.NotContains(t, r.read("log"), "hunter2")
	}
}
