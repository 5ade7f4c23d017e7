package issuer

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/oauth2"
)

// Introspect asks the issuer about a token (RFC 7662), and checks the answer as
// [Issuer.Verify] checks a JWT.
func (i *Issuer) Introspect(ctx context.Context, raw, audience string, client *Client) (*Token, error) {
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
	var claims map[string]any
	err = client.Do(LikelyStyle(methods), func(style oauth2.AuthStyle) error {
		err := i.postToken(ctx, m.IntrospectionEndpoint, raw, client, style, &claims)
		if answer, ok := errors.AsType[*statusError](err); ok {
			if refusal := refusalOf(answer.status, answer.code); refusal != nil {
				return refusal
			}
		}
		return err
	})
	if refusal, ok := errors.AsType[*Refusal](err); ok { // Its own text speaks of the token endpoint.
		err = fmt.Errorf("%s answered HTTP %d", m.IntrospectionEndpoint, refusal.Status)
	}
	if err != nil {
		return nil, unavailable("introspecting as the client %s: %v", client.ID, err)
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

func (i *Issuer) postToken(ctx context.Context, endpoint, raw string, client *Client, style oauth2.AuthStyle, into any) error {
	form := url.Values{"token": {raw}, "token_type_hint": {"access_token"}}
	if style == oauth2.AuthStyleInParams {
		form.Set("client_id", client.ID)
		form.Set("client_secret", client.Secret.Reveal())
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint, strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if style == oauth2.AuthStyleInHeader {
		req.SetBasicAuth(url.QueryEscape(client.ID), url.QueryEscape(client.Secret.Reveal()))
	}
	return i.doJSON(req, into)
}
