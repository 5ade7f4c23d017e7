package oauth_test

import (
	"crypto/rand"
	"crypto/rsa"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/MicahParks/jwkset"
	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcp-connectors/mcp-connectors/internal/oauthtest"
	"github.com/mcp-connectors/mcp-connectors/mount/oauth"
)

func sign(t *testing.T, method jwt.SigningMethod, key any, c claims) string {
	token, err := jwt.NewWithClaims(method, jwt.MapClaims(c)).SignedString(key)
	require.NoError(t, err)
	return token
}

func inSeconds(n int64) int64 { return time.Now().Unix() + n }

func (f *fixture) assertRefused(t *testing.T, token, reason string) {
	t.Helper()
	w := f.serve(request("notes_who", token))
	assert.Equal(t, http.StatusUnauthorized, w.Code, reason)
	assert.Contains(t, challenge(w), `Bearer error="invalid_token", resource_metadata="`+metadataURL+`"`)
	assert.Contains(t, challenge(w), reason)
	assert.NotContains(t, w.Body.String(), token)
}

func TestBadClaimsAreRefusedInJWTsAndByIntrospection(t *testing.T) {
	f := newFixture(t, introspecting())
	for _, bad := range []struct {
		reason  string
		changes claims
	}{
		{"has expired", claims{"exp": float64(inSeconds(-1))}},
		{"no expiry", claims{"exp": nil}},
		{"no expiry", claims{"exp": "tomorrow"}},
		{"not valid yet", claims{"nbf": inSeconds(600)}},
		{"audience", claims{"aud": nil}},
		{"audience", claims{"aud": []string{"https://tools.test", endpoint + "2", "https://tools.test/A/mcp", endpoint + "#x"}}},
		{"audience", claims{"aud": oauthtest.ClientID}},
		{"another issuer", claims{"iss": f.URL + "/"}},
		{"another issuer", claims{"iss": []string{f.URL}}},
		{"neither sub nor client_id", claims{"sub": nil}},
		{"sub is not a string", claims{"sub": 7, "client_id": "editor"}},
		{"not an access token", claims{"nonce": "n"}},
		{"not an access token", claims{"at_hash": "h"}},
		{"not an access token", claims{"token_use": "id"}},
		{"not an access token", claims{"typ": "Refresh"}},
		{"not an access token", claims{"token_type": "refresh_token"}},
		{"bound to a key", claims{"cnf": claims{"jkt": "thumb"}}},
	} {
		f.assertRefused(t, f.Mint(alice(bad.changes)), bad.reason)
		f.assertRefused(t, f.Opaque(alice(bad.changes)), bad.reason)
	}
	f.assertRefused(t, f.Mint(alice(claims{"iss": nil})), "another issuer")
	f.assertRefused(t, "made-up", "not active")
}

func TestBadSignaturesAndFormsAreRefused(t *testing.T) {
	f := newFixture(t, oauth.Config{})
	full := alice(claims{"iss": f.URL, "exp": inSeconds(600)})
	good, other := f.Mint(full), f.Mint(alice(claims{"sub": "bob"}))
	require.Equal(t, http.StatusOK, f.status(good))
	unsigned := good[:strings.LastIndex(good, ".")]

	f.assertRefused(t, sign(t, jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, full), "public-key algorithm")
	f.assertRefused(t, sign(t, jwt.SigningMethodHS256, []byte("shared"), full), "public-key algorithm")
	f.assertRefused(t, oauthtest.InProcess(t).Mint(full), "key of the issuer")
	f.assertRefused(t, oauthtest.InProcess(t).MintWithHeader(claims{"kid": nil}, full), "key of the issuer")
	f.assertRefused(t, unsigned+other[strings.LastIndex(other, "."):], "key of the issuer")
	f.assertRefused(t, unsigned+".", "key of the issuer")
	f.assertRefused(t, unsigned, "not a signed JWT")
	f.assertRefused(t, f.Opaque(full), "not a signed JWT")
	f.assertRefused(t, f.MintWithHeader(claims{"typ": "logout+jwt"}, full), "not an access token")
	f.assertRefused(t, f.MintWithHeader(claims{"crit": []string{"b64"}}, full), "critical")
	f.assertRefused(t, f.Mint(alice(claims{"pad": strings.Repeat("x", 32<<10)})), "too long")
}

func TestTokensAsIssuersWriteThemAreAccepted(t *testing.T) {
	f := newFixture(t, oauth.Config{})
	for _, token := range []string{
		f.Mint(alice(claims{"aud": []string{"account", endpoint}})),
		f.Mint(alice(claims{"aud": "HTTPS://Tools.Test:443/a/mcp/"})),
		f.Mint(alice(claims{"nbf": inSeconds(20), "iat": inSeconds(20)})),
		f.Mint(alice(claims{"typ": "Bearer", "nonce": "n", "scope": "openid"})),
		f.MintWithHeader(claims{"typ": "application/AT+JWT"}, alice(nil)),
		f.MintWithHeader(claims{"typ": nil, "kid": nil}, alice(nil)),
	} {
		assert.Contains(t, f.serve(request("notes_who", token)).Body.String(), `"text":"alice"`)
	}
}

func TestAudienceReplacesTheURL(t *testing.T) {
	f := newFixture(t, oauth.Config{Audience: "api://tools"})
	assert.Equal(t, http.StatusOK, f.status(f.Mint(alice(claims{"aud": "api://tools"}))))
	f.assertRefused(t, f.Mint(alice(nil)), "audience")
}

func TestScopesInEachForm(t *testing.T) {
	f := newFixture(t, oauth.Config{})
	for _, claim := range []string{"scope", "scp"} {
		for _, value := range []any{" a  b", []any{"a", 1, "b"}} {
			assert.Equal(t, []string{"a", "b"}, f.caller(t, f.Mint(alice(claims{claim: value}))).Scopes)
		}
	}
}

func TestProgramsHaveANamespaceOfTheirOwn(t *testing.T) {
	f := newFixture(t, oauth.Config{})
	person := f.caller(t, f.Mint(alice(claims{"azp": "editor", "groups": []string{"ops"}})))
	assert.Equal(t, []string{f.URL, "alice", "editor"}, []string{person.Issuer, person.Subject, person.ClientID})
	assert.Equal(t, []any{"ops"}, person.Claims["groups"])

	for _, subject := range []any{nil, "alice"} {
		program := f.caller(t, f.Mint(alice(claims{"sub": subject, "client_id": "alice"})))
		assert.Equal(t, "alice", program.ClientID)
		assert.NotEqual(t, person.Key(), program.Key())
	}
}

func TestUnusableKeysDoNotSpoilTheRest(t *testing.T) {
	f := newFixture(t, oauth.Config{})
	published := []any{claims{"kty": "AKP", "kid": "new"}, claims{"kty": "oct", "k": "c2hhcmVk"}}
	tokenBy := func(bits int, use jwkset.USE) string {
		key, err := rsa.GenerateKey(rand.Reader, bits)
		require.NoError(t, err)
		public, err := jwkset.NewJWKFromKey(key.Public(), jwkset.JWKOptions{Metadata: jwkset.JWKMetadataOptions{USE: use}})
		require.NoError(t, err)
		published = append(published, public.Marshal())
		return sign(t, jwt.SigningMethodRS256, key, alice(claims{"iss": f.URL, "exp": inSeconds(600)}))
	}
	weak, forEncryption, good := tokenBy(1024, jwkset.UseSig), tokenBy(2048, jwkset.UseEnc), tokenBy(2048, jwkset.UseSig)
	f.Override("/jwks", func(w http.ResponseWriter, _ *http.Request) {
		oauthtest.WriteJSON(w, http.StatusOK, claims{"keys": published})
	})
	assert.Equal(t, http.StatusOK, f.status(good))
	f.assertRefused(t, weak, "key of the issuer")
	f.assertRefused(t, forEncryption, "key of the issuer")
}

func FuzzAuthorizationHeader(f *testing.F) {
	fx := newFixture(f, oauth.Config{})
	for _, seed := range []string{"", "Bearer", "bearer  a.b.c", "Basic YTpi", "Bearer \"\r\n", "Bearer " + fx.Mint(alice(claims{"aud": "other"}))} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, header string) {
		r := request("notes_who", "")
		r.Header.Set("Authorization", header)
		w := fx.serve(r)
		assert.Contains(t, []int{http.StatusBadRequest, http.StatusUnauthorized}, w.Code)
		assert.Regexp(t, wellFormedChallenge, challenge(w))
	})
}

func BenchmarkAuthenticate(b *testing.B) {
	f := newFixture(b, oauth.Config{})
	typical := alice(claims{"scope": "openid notes notes:write", "client_id": "editor", "pad": strings.Repeat("x", 400)})
	run := func(b *testing.B, next func() *http.Request) {
		b.ReportAllocs()
		for b.Loop() {
			if _, _, err := f.auth.Authenticate(next()); err != nil {
				b.Fatal(err)
			}
		}
	}
	b.Run("known token", func(b *testing.B) {
		r := request("", f.Mint(typical))
		run(b, func() *http.Request { return r })
	})
	b.Run("new ES256 token", func(b *testing.B) {
		run(b, func() *http.Request {
			b.StopTimer()
			defer b.StartTimer()
			return request("", f.Mint(typical))
		})
	})
}
