package main

import (
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcp-connectors/mcp-connectors/internal/oauthtest"
)

func TestTheFirstCallGivesALinkAndTheNextActsAsThePerson(t *testing.T) {
	issuer, gitea := oauthtest.New(t), oauthtest.New(t)
	gitea.SetUser("alice-at-gitea")
	for path, actual := range map[string]string{"/login/oauth/authorize": "/authorize", "/login/oauth/access_token": "/token"} {
		gitea.Override(path, func(w http.ResponseWriter, r *http.Request) {
			r.URL.Path = actual
			gitea.Answer(w, r)
		})
	}
	gitea.Override("/api/v1/user", func(w http.ResponseWriter, r *http.Request) {
		claims := gitea.Claims(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		oauthtest.WriteJSON(w, http.StatusOK, map[string]any{"login": claims["sub"]})
	})

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	public := "http://" + listener.Addr().String()
	for name, value := range map[string]string{
		"PUBLIC_URL": public, "DATABASE": filepath.Join(t.TempDir(), "grants.db"), "STORE_KEY": strings.Repeat("A", 43),
		"ISSUER": issuer.URL, "CLIENT_ID": oauthtest.ClientID, "CLIENT_SECRET": oauthtest.ClientSecret,
		"GITEA_URL": gitea.URL, "GITEA_CLIENT_ID": oauthtest.ClientID, "GITEA_CLIENT_SECRET": oauthtest.ClientSecret,
	} {
		t.Setenv(name, value)
	}
	ended := make(chan error, 1)
	go func() {
		defer listener.Close()
		ended <- run(t.Context(), listener)
	}()
	t.Cleanup(func() { assert.NoError(t, <-ended) })

	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	send := func(method, address, contentType, body string) string {
		req, err := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(body))
		require.NoError(t, err)
		req.Header.Set("Content-Type", contentType)
		if address == public+"/mcp" {
			req.Header.Set("Accept", "application/json, text/event-stream")
			req.Header.Set("Authorization", "Bearer "+issuer.Mint(map[string]any{"sub": "alice", "aud": address}))
		}
		resp, err := (&http.Client{Jar: jar}).Do(req)
		require.NoError(t, err)
		defer resp.Body.Close()
		text, err := io.ReadAll(resp.Body)
		require.NoError(t, err)
		return string(text)
	}
	call := func() string {
		return send(http.MethodPost, public+"/mcp", "application/json", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"gitea_whoami"}}`)
	}
	find := func(pattern, text string) string {
		require.Regexp(t, pattern, text)
		return regexp.MustCompile(pattern).FindStringSubmatch(text)[1]
	}

	page := send(http.MethodGet, find(`Open (\S+)`, call()), "", "")
	form := url.Values{"csrf": {find(`name="csrf" value="(\w+)"`, page)}}
	send(http.MethodPost, find(`action="(\S+)"`, page), "application/x-www-form-urlencoded", form.Encode())
	assert.Contains(t, call(), `{"login":"alice-at-gitea"}`)
}
