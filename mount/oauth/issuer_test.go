package oauth_test

import (
	"context"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcp-connectors/mcp-connectors/credential"
	"github.com/mcp-connectors/mcp-connectors/internal/oauthtest"
	"github.com/mcp-connectors/mcp-connectors/mount/oauth"
)

// timed runs a test on a clock that only its sleeps advance.
func timed(t *testing.T, config oauth.Config, test func(*testing.T, *fixture)) {
	synctest.Test(t, func(t *testing.T) { test(t, newFixture(t, config)) })
}

func TestUnknownKeyIDsDoNotBecomeJWKSRequests(t *testing.T) {
	timed(t, oauth.Config{}, func(t *testing.T, f *fixture) {
		for i := range 1000 {
			require.Equal(t, http.StatusUnauthorized, f.status(f.MintWithHeader(claims{"kid": strconv.Itoa(i)}, alice(nil))))
			time.Sleep(10 * time.Millisecond)
		}
		assert.Equal(t, 4, f.Count("/jwks"), "the first, a burst of two, and one more in ten seconds")

		f.Rotate()
		time.Sleep(5 * time.Second)
		assert.Equal(t, http.StatusOK, f.status(f.Mint(alice(nil))), "the stream does not hold a real rotation up")
	})
}

func TestRotation(t *testing.T) {
	timed(t, oauth.Config{}, func(t *testing.T, f *fixture) {
		old := f.Mint(alice(nil))
		require.Equal(t, http.StatusOK, f.status(old))

		f.Rotate()
		var callers sync.WaitGroup
		for range 50 {
			callers.Go(func() { assert.Equal(t, http.StatusOK, f.status(f.Mint(alice(nil)))) })
		}
		callers.Wait()
		assert.LessOrEqual(t, f.Count("/jwks"), 3)

		f.Retire()
		time.Sleep(5*time.Minute - time.Second)
		require.Equal(t, http.StatusOK, f.status(old))
		time.Sleep(31 * time.Second)
		assert.Equal(t, http.StatusUnauthorized, f.status(old))
	})
}

func TestACachedTokenStillExpires(t *testing.T) {
	timed(t, introspecting(), func(t *testing.T, f *fixture) {
		f.SetLifetime(3 * time.Second)
		for _, mint := range []func(claims) string{f.Mint, f.Opaque} {
			token := mint(alice(nil))
			require.Equal(t, http.StatusOK, f.status(token))
			time.Sleep(3 * time.Second)
			assert.Equal(t, http.StatusUnauthorized, f.status(token))
		}
	})
}

func TestAnOutageAtStartIsNotABadToken(t *testing.T) {
	var log strings.Builder
	timed(t, oauth.Config{Logger: slog.New(slog.NewTextHandler(&log, nil))}, func(t *testing.T, f *fixture) {
		f.SetDown(true)
		token := f.Mint(alice(nil))
		assert.ErrorIs(t, f.auth.Check(t.Context()), credential.ErrUnavailable)
		for range 100 {
			w := f.serve(request("notes_who", token))
			require.Equal(t, http.StatusServiceUnavailable, w.Code)
			require.Empty(t, challenge(w))
			require.Equal(t, "5", w.Header().Get("Retry-After"))
		}
		assert.Equal(t, 3, f.Count("/.well-known/oauth-authorization-server"))
		assert.Equal(t, 1, strings.Count(log.String(), "tokens cannot be checked"))
		assert.Contains(t, log.String(), "HTTP 503")
		assert.Equal(t, http.StatusUnauthorized, f.status(f.Mint(alice(claims{"aud": "other"}))))

		f.SetDown(false)
		time.Sleep(5 * time.Second)
		assert.Equal(t, http.StatusOK, f.status(token))
		assert.NoError(t, f.auth.Check(t.Context()))
	})
}

func TestKnownKeysOutlastAShortOutage(t *testing.T) {
	timed(t, oauth.Config{}, func(t *testing.T, f *fixture) {
		f.SetLifetime(24 * time.Hour)
		token := f.Mint(alice(nil))
		require.Equal(t, http.StatusOK, f.status(token))

		f.SetDown(true)
		f.Rotate()
		time.Sleep(59 * time.Minute)
		assert.Equal(t, http.StatusOK, f.status(token))
		assert.Equal(t, http.StatusServiceUnavailable, f.status(f.Mint(alice(nil))), "its key may be a new one")
		time.Sleep(time.Minute)
		assert.Equal(t, http.StatusServiceUnavailable, f.status(token))
	})
}

func TestAnIssuerThatHangsIsAnOutage(t *testing.T) {
	timed(t, introspecting(), func(t *testing.T, f *fixture) {
		hang := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
		f.Override("/jwks", hang)
		f.Override("/introspect", hang)
		assert.Equal(t, http.StatusServiceUnavailable, f.status(f.Mint(alice(nil))))

		before := time.Now()
		var callers sync.WaitGroup
		for i := range 100 {
			callers.Go(func() { assert.Equal(t, http.StatusServiceUnavailable, f.status("made-up-"+strconv.Itoa(i))) })
		}
		synctest.Wait()
		assert.Equal(t, 32, f.Count("/introspect"))
		callers.Wait()
		assert.LessOrEqual(t, time.Since(before), 15*time.Second)
	})
}

func TestIntrospectionIsSharedAndShortLived(t *testing.T) {
	timed(t, introspecting(), func(t *testing.T, f *fixture) {
		f.Override("/introspect", func(w http.ResponseWriter, r *http.Request) {
			time.Sleep(time.Second)
			f.Answer(w, r)
		})
		token := f.Opaque(alice(claims{"iss": nil}))
		impatient, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		_, _, err := f.auth.Authenticate(request("", token).WithContext(impatient))
		require.ErrorIs(t, err, context.DeadlineExceeded)

		var callers sync.WaitGroup
		for range 50 {
			callers.Go(func() { assert.Equal(t, http.StatusOK, f.status(token)) })
		}
		callers.Wait()
		f.Revoke("alice")
		assert.Equal(t, http.StatusOK, f.status(token))
		assert.Equal(t, 1, f.Count("/introspect"))
		time.Sleep(30 * time.Second)
		assert.Equal(t, http.StatusUnauthorized, f.status(token))
	})
}

func TestJWTsAreIntrospectedOnlyOnRequest(t *testing.T) {
	config := introspecting()
	f := newFixture(t, config)
	assert.Equal(t, http.StatusOK, f.status(f.Mint(alice(nil))))
	assert.Zero(t, f.Count("/introspect"))

	config.AlwaysIntrospect = true
	f = newFixture(t, config)
	f.assertRefused(t, f.Mint(alice(nil)), "not active")
	assert.NoError(t, f.auth.Check(t.Context()))
	assert.Zero(t, f.Count("/jwks"))
}

func TestWithoutAnIntrospectionEndpointAnOpaqueTokenIsBad(t *testing.T) {
	f := newFixture(t, introspecting())
	f.Override("/.well-known/oauth-authorization-server", func(w http.ResponseWriter, _ *http.Request) {
		oauthtest.WriteJSON(w, http.StatusOK, claims{"issuer": f.URL, "jwks_uri": f.URL + "/jwks"})
	})
	f.assertRefused(t, "made-up", "not a signed JWT")
	assert.NoError(t, f.auth.Check(t.Context()))
}

func TestOurOwnWrongSecretIsNotTheCallersFault(t *testing.T) {
	f := newFixture(t, oauth.Config{ClientID: oauthtest.ClientID, ClientSecret: credential.NewSecret("wrong")})
	assert.Equal(t, http.StatusServiceUnavailable, f.status(f.Opaque(alice(nil))))
	assert.ErrorContains(t, f.auth.Check(t.Context()), "as the client tools: https://issuer.test/introspect answered HTTP 401")
}
