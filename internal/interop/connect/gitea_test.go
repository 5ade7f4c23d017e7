package connect_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcp-connectors/mcp-connectors/internal/interop/harness"
)

const (
	giteaPassword = "a-password-for-tests"
	tokenPath     = "/login/oauth/access_token"
)

// gitea is a real Gitea with single-use refresh tokens. It is reached through a
// proxy that records its tokens, and can age them and hold a refresh up.
type gitea struct {
	url    string
	direct *url.URL

	mu        sync.Mutex
	tokens    []string
	expired   []string
	refreshes int
	expiresIn int
	// before and after run once, around the next refresh. If before says no, Gitea never sees it.
	before func(*http.Request) bool
	after  func()
}

// account differs from the person's name at the issuer, so that a test cannot confuse them.
func account(person string) string { return person + "-at-gitea" }

func startGitea(t *testing.T, people ...string) *gitea {
	address, dir := harness.FreeAddress(t), harness.TempDir(t, "nobody")
	g := &gitea{direct: &url.URL{Scheme: "http", Host: address}}
	proxy := httptest.NewServer(g)
	t.Cleanup(proxy.Close)
	g.url = proxy.URL

	_, port, err := net.SplitHostPort(address)
	require.NoError(t, err)
	settings := filepath.Join(dir, "app.ini")
	require.NoError(t, os.WriteFile(settings, fmt.Appendf(nil, `WORK_PATH = %[1]s
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[2]s
ROOT_URL = %[3]s/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
PATH = %[1]s/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
[oauth2]
INVALIDATE_REFRESH_TOKENS = true
JWT_SIGNING_ALGORITHM = ES256
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
`, dir, port, g.url), 0o600))
	require.NoError(t, os.Chmod(settings, 0o666)) // Gitea adds its secrets. The folder keeps others out.
	command := func(args ...string) harness.Command {
		return harness.Command{Args: append([]string{"gitea", "--config", settings, "--work-path", dir}, args...), Dir: dir, User: "nobody"}
	}
	harness.Run(t, command("migrate"))
	for _, person := range append(people, "admin") {
		harness.Run(t, command("admin", "user", "create", "--username", account(person), "--password", giteaPassword,
			"--email", person+"@example.com", "--must-change-password=false"))
	}
	harness.Start(t, command("web")).WaitForPort(address)
	return g
}

// register creates an OAuth app. One that is not confidential may use any loopback port.
func (g *gitea) register(t *testing.T, redirectURI string, confidential bool) (id, secret string) {
	body := fmt.Sprintf(`{"name":"Tools","redirect_uris":[%q],"confidential_client":%t}`, redirectURI, confidential)
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, g.url+"/api/v1/user/applications/oauth2", strings.NewReader(body))
	require.NoError(t, err)
	req.SetBasicAuth(account("admin"), giteaPassword)
	req.Header.Set("Content-Type", "application/json")
	resp, err := http.DefaultClient.Do(req)
	require.NoError(t, err)
	defer resp.Body.Close()
	require.Equal(t, http.StatusCreated, resp.StatusCode)
	var app struct {
		ID     string `json:"client_id"`
		Secret string `json:"client_secret"`
	}
	require.NoError(t, json.NewDecoder(resp.Body).Decode(&app))
	return app.ID, app.Secret
}

func (g *gitea) locked(do func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	do()
}

// expire has every token so far refused as an access token.
func (g *gitea) expire() { g.locked(func() { g.expired = slices.Clone(g.tokens) }) }

func (g *gitea) refreshCount() (n int) {
	g.locked(func() { n = g.refreshes })
	return n
}

func (g *gitea) assertNoTokenIn(t *testing.T, place string, text []byte) {
	t.Helper()
	require.NotEmpty(t, text, place)
	g.locked(func() {
		require.NotEmpty(t, g.tokens)
		for _, token := range g.tokens {
			signature := token[strings.LastIndex(token, ".")+1:]
			assert.False(t, bytes.Contains(text, []byte(signature)), "there is a token in %s", place)
		}
	})
}

func (g *gitea) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	var refused bool
	var before func(*http.Request) bool
	var after func()
	g.locked(func() {
		refused = slices.Contains(g.expired, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		if r.URL.Path == tokenPath && bytes.Contains(body, []byte("grant_type=refresh_token")) {
			g.refreshes++
			before, after, g.before, g.after = g.before, g.after, nil, nil
		}
	})
	if refused {
		http.Error(w, `{"message":"the token has expired"}`, http.StatusUnauthorized)
		return
	}
	if before != nil && !before(r) {
		return
	}
	proxy := httputil.NewSingleHostReverseProxy(g.direct)
	proxy.ModifyResponse = func(resp *http.Response) error {
		if after != nil {
			defer after()
		}
		if r.URL.Path != tokenPath || resp.StatusCode != http.StatusOK {
			return nil
		}
		return g.record(resp)
	}
	proxy.ServeHTTP(w, r)
}

func (g *gitea) record(resp *http.Response) error {
	defer resp.Body.Close()
	var answer map[string]any
	if err := json.NewDecoder(resp.Body).Decode(&answer); err != nil {
		return err
	}
	g.locked(func() {
		g.tokens = append(g.tokens, answer["access_token"].(string), answer["refresh_token"].(string))
		if g.expiresIn != 0 {
			answer["expires_in"], g.expiresIn = g.expiresIn, 0
		}
	})
	changed, err := json.Marshal(answer)
	resp.Body, resp.ContentLength = io.NopCloser(bytes.NewReader(changed)), -1
	resp.Header.Del("Content-Length")
	return err
}
