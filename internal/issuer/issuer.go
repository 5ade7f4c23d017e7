// Package issuer is the client side of an OAuth authorization server: discovery,
// signing keys, the checks on its tokens, and the meaning of its errors.
//
// Nothing is fetched until it is needed. An error that matches
// [credential.ErrUnavailable] says that the issuer gave no usable answer, and
// never that a token is bad. No error holds a token or a secret.
package issuer

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/MicahParks/keyfunc/v3"

	"github.com/mcp-connectors/mcp-connectors/internal/weburl"
)

// APIKeys stands as the issuer of callers who present an API key. It is part of
// the key that their grants are stored under, so it never changes.
const APIKeys = "api-key"

// Issuer is one authorization server. It is safe for concurrent use, and has no
// goroutine of its own to stop.
type Issuer struct {
	// URL is the issuer's identifier, exactly as its tokens carry it.
	URL string
	// HTTP comes from [NewHTTPClient].
	HTTP *http.Client

	base     *url.URL
	metadata *document[*Metadata]
	keys     *document[keyfunc.Keyfunc]
}

// Metadata is what an issuer says of itself. An endpoint is empty or safe to send secrets to.
type Metadata struct {
	Issuer                string   `json:"issuer"`
	AuthorizationEndpoint string   `json:"authorization_endpoint"`
	TokenEndpoint         string   `json:"token_endpoint"`
	IntrospectionEndpoint string   `json:"introspection_endpoint"`
	JWKSURI               string   `json:"jwks_uri"`
	TokenAuthMethods      []string `json:"token_endpoint_auth_methods_supported"`
	IntrospectionMethods  []string `json:"introspection_endpoint_auth_methods_supported"`
}

// New checks the form of an issuer's URL. transport may be nil. The error reads
// on from the name of the setting.
func New(rawURL string, transport http.RoundTripper) (*Issuer, error) {
	base, err := weburl.Parse(rawURL)
	switch {
	case err != nil:
		return nil, err
	case strings.ContainsAny(rawURL, "?#"):
		return nil, errors.New("must have no query or fragment")
	case strings.Contains(base.Path, "/.well-known/"):
		return nil, errors.New("must be the issuer itself, without /.well-known/ and what follows")
	}
	i := &Issuer{URL: rawURL, HTTP: NewHTTPClient(transport), base: base}
	i.metadata = newDocument(i.discover, time.Hour, 24*time.Hour)
	i.keys = newDocument(i.fetchKeys, keysFresh, keysUsable)
	return i, nil
}

// Metadata returns the issuer's metadata, which must not be changed.
func (i *Issuer) Metadata(ctx context.Context) (*Metadata, error) { return i.metadata.get(ctx) }

// discover tries RFC 8414, then OpenID Connect. It looks on past a document
// without keys, since some issuers name them only in the second.
func (i *Issuer) discover(ctx context.Context) (*Metadata, error) {
	origin, path := i.base.Scheme+"://"+i.base.Host, strings.TrimSuffix(i.base.EscapedPath(), "/")
	var keyless *Metadata
	var problems []string
	for _, address := range slices.Compact([]string{
		origin + "/.well-known/oauth-authorization-server" + path,
		origin + "/.well-known/openid-configuration" + path,
		origin + path + "/.well-known/openid-configuration",
	}) {
		found, err := i.readMetadata(ctx, address)
		switch {
		case err != nil:
			problems = append(problems, err.Error())
		case found.JWKSURI != "":
			return found, nil
		default:
			keyless = found
		}
	}
	if keyless == nil {
		return nil, unavailable("no metadata for the issuer %s: %s", i.URL, strings.Join(problems, "; "))
	}
	return keyless, nil
}

func (i *Issuer) readMetadata(ctx context.Context, address string) (*Metadata, error) {
	var m Metadata
	if err := i.getJSON(ctx, address, &m); err != nil {
		return nil, err
	}
	if m.Issuer != i.URL {
		return nil, fmt.Errorf("%s names the issuer %.200q, which must match exactly", address, m.Issuer)
	}
	for _, endpoint := range []string{m.AuthorizationEndpoint, m.TokenEndpoint, m.IntrospectionEndpoint, m.JWKSURI} {
		if endpoint != "" && !follows(i.base, endpoint) {
			return nil, fmt.Errorf("%s names the endpoint %.200q, which must use https", address, endpoint)
		}
	}
	return &m, nil
}
