package issuer

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/oauth2"

	"github.com/mcp-connectors/mcp-connectors/credential"
)

// Introspect asks the issuer about a token (RFC 7662), and checks the answer as
// [Issuer.Verify] checks a JWT.
func (i *Issuer) Introspect(ctx context.Context, raw, audience, clientID string, secret credential.Secret) (*Token, error) {
	m, err := i.Metadata(ctx)
	if err != nil {
		return nil, err
	}
	if m.IntrospectionEndpoint == "" {
		return nil, unavailable("the issuer %s publishes no introspection_endpoint", i.URL)
	}
	methods := m.IntrospectionMethods
	if len(methods) == 0 {
		methods = m.TokenAuthMethods
	}
	form := url.Values{"token": {raw}, "token_type_hint": {"access_token"}}
	basic := authStyle(methods, secret.Reveal()) == oauth2.AuthStyleInHeader
	if !basic {
		form.Set("client_id", clientID)
		form.Set("client_secret", secret.Reveal())
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, m.IntrospectionEndpoint, strings.NewReader(form.Encode()))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if basic {
		req.SetBasicAuth(url.QueryEscape(clientID), url.QueryEscape(secret.Reveal()))
	}
	var claims map[string]any
	if err := i.doJSON(req, &claims); err != nil {
		return nil, unavailable("introspecting as the client %s: %v", clientID, err)
	}
	switch active, answered := claims["active"].(bool); {
	case !answered:
		return nil, unavailable("%s did not say whether the token is active", m.IntrospectionEndpoint)
	case !active:
		return nil, Invalid("the token is not active")
	}
	if claims["iss"] == nil {
		claims["iss"] = i.URL // It is optional here: we know whom we asked.
	}
	return i.checkClaims(claims, audience)
}
