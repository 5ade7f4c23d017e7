package oauth_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcp-connectors/mcp-connectors/credential"
	"github.com/mcp-connectors/mcp-connectors/mount/oauth"
)

const aliceKey, bobKey = "alice-0123456789abcdef", "bob-0123456789abcdef"

func key(subject, text string, scopes ...string) oauth.APIKey {
	return oauth.APIKey{Subject: subject, Key: credential.NewSecret(text), Scopes: scopes}
}

func TestAPIKeys(t *testing.T) {
	auth, err := oauth.APIKeys(key("alice", aliceKey, "notes", "notes:write"), key("bob", "\ufeff"+bobKey+"\r\n"), key("bob", bobKey+"-next"))
	require.NoError(t, err)
	require.NoError(t, auth.Check(t.Context()))
	f := protect(t, auth)

	assert.Contains(t, f.serve(request("notes_write", aliceKey)).Body.String(), `"text":"alice"`)
	assert.Equal(t, http.StatusForbidden, f.serve(request("notes_write", bobKey)).Code)
	assert.Equal(t, credential.Caller{Issuer: "api-key", Subject: "bob"}, f.caller(t, bobKey+"-next"))

	assert.Equal(t, http.StatusUnauthorized, f.status(aliceKey[:20]))
	assert.Equal(t, `Bearer realm="mcp"`, challenge(f.serve(request("notes_who", ""))))
	assert.Equal(t, http.StatusNotFound, f.serve(httptest.NewRequest(http.MethodGet, metadataURL, nil)).Code)
}

func TestBadAPIKeysAreNamedAndNotQuoted(t *testing.T) {
	_, err := oauth.APIKeys(key("alice", aliceKey), key("bob", aliceKey), key("", bobKey), key("carol", "short"), key("dan", ""))
	assert.EqualError(t, err, `API key 2 ("bob") is also a key of "alice"
API key 3 has no Subject
API key 4 ("carol") must be at least 16 ASCII characters without spaces
API key 5 ("dan") must be at least 16 ASCII characters without spaces`)
	_, err = oauth.APIKeys()
	assert.EqualError(t, err, "there are no API keys")
}

func TestAHostsOwnVerifier(t *testing.T) {
	var log strings.Builder
	config := oauth.Config{
		Implies: map[string][]string{"admin": {"notes"}},
		Logger:  slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})),
		Verify: func(_ context.Context, token credential.Secret) (credential.Caller, error) {
			switch token.Reveal() {
			case "good":
				return credential.Caller{Subject: "alice", Scopes: []string{"admin"}}, nil
			case "nobody":
				return credential.Caller{}, nil
			case "later":
				return credential.Caller{}, credential.ErrUnavailable
			}
			return credential.Caller{Subject: "alice"}, fmt.Errorf("no row for %s in the database", token.Reveal())
		},
	}
	f := newFixture(t, config)
	assert.Equal(t, credential.Caller{Issuer: f.URL, Subject: "alice", Scopes: []string{"admin", "notes"}}, f.caller(t, "good"))
	assert.Equal(t, http.StatusServiceUnavailable, f.status("later"))
	f.assertRefused(t, "nobody", `"the token is not valid"`)
	f.assertRefused(t, "mistyped", `"the token is not valid"`)
	assert.Contains(t, log.String(), "no row for [redacted] in the database")

	config.Audience = "api://tools"
	_, err := oauth.New(config)
	assert.ErrorContains(t, err, "no effect with Verify")
}
