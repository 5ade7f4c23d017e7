package connect

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"golang.org/x/oauth2"

	"github.com/mcp-connectors/mcp-connectors/internal/issuer"
)

// switchParam asks the issuer to let the person choose another identity.
const switchParam = "switch"

var errDeclined = errors.New("access was declined")

// codeOf reads an authorization server's answer. iss, if not empty, is the
// issuer that the answer may name, or must if strict.
func codeOf(answer url.Values, iss string, strict bool) (string, error) {
	switch problem := answer.Get("error"); {
	case iss != "" && (strict || answer.Has("iss")) && answer.Get("iss") != iss:
		return "", fmt.Errorf("the answer names the issuer %.200q, not %s", answer.Get("iss"), iss)
	case problem == "access_denied":
		return "", errDeclined
	case problem != "":
		return "", fmt.Errorf("the answer is the error %.60q", problem)
	case answer.Get("code") == "":
		return "", errors.New("the answer holds no code")
	}
	return answer.Get("code"), nil
}

func (s *site) signInConfig(ctx context.Context) (*oauth2.Config, error) {
	m, err := s.issuer.Metadata(ctx)
	switch {
	case err != nil:
		return nil, err
	case m.AuthorizationEndpoint == "" || m.TokenEndpoint == "":
		return nil, errors.New("the issuer publishes no authorization_endpoint or no token_endpoint")
	}
	return &oauth2.Config{
		ClientID: s.client.ID, ClientSecret: s.client.Secret.Reveal(), RedirectURL: s.at(signInPath), Scopes: s.people.signInScopes(),
		Endpoint: oauth2.Endpoint{AuthURL: m.AuthorizationEndpoint, TokenURL: m.TokenEndpoint, AuthStyle: issuer.LikelyStyle(m.TokenAuthMethods)},
	}, nil
}

// beginSignIn sends the browser to the issuer, on its way to a link if one is given.
func (s *site) beginSignIn(w http.ResponseWriter, r *http.Request, link string) page {
	config, err := s.signInConfig(r.Context())
	if err != nil {
		return s.failure(r, "sign you in", err)
	}
	nonce := rand.Text()
	state, verifier := s.cookies.beginTrip(w, r, trip{Back: signInPath, Nonce: nonce, Link: link})
	options := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(verifier), oauth2.SetAuthURLParam("nonce", nonce)}
	if r.URL.Query().Has(switchParam) {
		options = append(options, oauth2.SetAuthURLParam("prompt", "login"))
	}
	return redirect(config.AuthCodeURL(state, options...))
}

func (s *site) finishSignIn(w http.ResponseWriter, r *http.Request) page {
	t, ok := s.cookies.endTrip(w, r, signInPath)
	if !ok {
		return staleTripPage()
	}
	start, next := s.at(), s.at()
	if t.Link != "" {
		start, next = s.at(linkPath, t.Link), s.at(confirmPath, t.Link)
	}
	token, err := s.idToken(r, t)
	if errors.Is(err, errDeclined) {
		return notSignedInPage(start)
	} else if err != nil {
		return s.failure(r, "sign you in", err)
	}
	person, err := s.people.ofIDToken(token)
	if err != nil {
		return s.failure(r, "sign you in", err)
	}
	name := cmp.Or(token.Text(emailClaim), token.Text("preferred_username"), token.Text("name"), token.Text(subjectClaim))
	s.cookies.beginSession(w, r, person, fmt.Sprintf("%.100s", name))
	return redirect(next)
}

// idToken returns the checked ID token of the sign-in that r comes back from.
func (s *site) idToken(r *http.Request, t trip) (*issuer.Token, error) {
	code, err := codeOf(r.URL.Query(), s.issuer.URL, false)
	if err != nil {
		return nil, err
	}
	config, err := s.signInConfig(r.Context())
	if err != nil {
		return nil, err
	}
	var granted *oauth2.Token
	if err := s.client.Do(config.Endpoint.AuthStyle, func(style oauth2.AuthStyle) (err error) {
		config.Endpoint.AuthStyle = style
		granted, err = config.Exchange(issuer.WithClient(r.Context(), s.issuer.HTTP), code, oauth2.VerifierOption(t.Verifier))
		return issuer.TokenError(err)
	}); err != nil {
		return nil, err
	}
	raw, _ := granted.Extra("id_token").(string)
	if raw == "" {
		return nil, errors.New("the issuer sent no ID token; it must support OpenID Connect")
	}
	token, err := s.issuer.Verify(r.Context(), raw, s.client.ID)
	switch {
	case err != nil:
		return nil, fmt.Errorf("checking the ID token: %w", err)
	case token.Text("nonce") != t.Nonce:
		return nil, errors.New("the ID token has the nonce of another sign-in")
	case cmp.Or(token.Text("azp"), s.client.ID) != s.client.ID:
		return nil, errors.New("the ID token was issued to another client")
	}
	return token, nil
}
