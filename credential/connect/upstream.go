package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"

	"github.com/mcp-connectors/mcp-connectors/credential"
	"github.com/mcp-connectors/mcp-connectors/internal/issuer"
	"github.com/mcp-connectors/mcp-connectors/internal/weburl"
)

// tokenTimeout is long because an answer that we miss may hold the only good refresh token.
const tokenTimeout = time.Minute

// Upstream is an OAuth app at the service behind a connector. On a server,
// register it with the redirect URI URL/callback/ID, where ID is the connector's.
type Upstream struct {
	// Name is shown to people, as in "Connect your GitHub account". It defaults to the connector's id.
	Name string
	// ClientID is required. A public client has no ClientSecret.
	ClientID     string
	ClientSecret credential.Secret
	// AuthURL and TokenURL are the service's authorization and token endpoints.
	AuthURL, TokenURL string
	// Scopes default to those that the connector declares.
	Scopes []string
	// AuthParams are added to the query of AuthURL.
	AuthParams map[string]string
	// Issuer, if set, must be the iss parameter of the service's answer (RFC 9207).
	Issuer string

	// usualScopes serve a connector that declares none.
	usualScopes []string
}

// GitHub returns the settings for an OAuth app or a GitHub App at github.com.
// If the connector declares no scopes, it asks for "repo".
func GitHub(clientID string, secret credential.Secret) Upstream {
	return GitHubEnterprise("https://github.com", clientID, secret)
}

// GitHubEnterprise is [GitHub] for the web site at siteURL, such as "https://ghe.example.com".
func GitHubEnterprise(siteURL, clientID string, secret credential.Secret) Upstream {
	base := strings.TrimSuffix(siteURL, "/") + "/login/oauth/"
	return Upstream{
		Name: "GitHub", ClientID: clientID, ClientSecret: secret,
		AuthURL: base + "authorize", TokenURL: base + "access_token", usualScopes: []string{"repo"},
	}
}

// Google returns the settings for a Google OAuth client. It asks for offline
// access and for consent, without which Google issues no refresh token.
func Google(clientID string, secret credential.Secret) Upstream {
	return Upstream{
		Name: "Google", ClientID: clientID, ClientSecret: secret,
		AuthURL: "https://accounts.google.com/o/oauth2/v2/auth", TokenURL: "https://oauth2.googleapis.com/token",
		AuthParams: map[string]string{"access_type": "offline", "prompt": "consent"},
	}
}

// upstream is a checked Upstream.
type upstream struct {
	Upstream
	id   string
	http *http.Client
	// style is the oauth2.AuthStyle that has worked, if any has.
	style atomic.Int32
}

func newUpstream(id string, settings Upstream, transport http.RoundTripper) (*upstream, error) {
	u := &upstream{Upstream: settings, id: id, http: issuer.NewHTTPClient(transport)}
	u.Name, u.Scopes, u.AuthParams = cmp.Or(u.Name, id), slices.Clone(u.Scopes), maps.Clone(u.AuthParams)
	u.http.Timeout = tokenTimeout

	prefix := fmt.Sprintf("Upstreams[%q].", id)
	_, authErr := weburl.Parse(u.AuthURL)
	_, tokenErr := weburl.Parse(u.TokenURL)
	problems := []error{setting(prefix+"AuthURL", authErr), setting(prefix+"TokenURL", tokenErr)}
	if !plainName.MatchString(id) {
		problems = append(problems, fmt.Errorf("the key %q of Upstreams is not a connector's id", id))
	}
	if u.ClientID == "" {
		problems = append(problems, errors.New(prefix+"ClientID is required"))
	}
	for _, name := range []string{"client_id", "client_secret", "code_challenge", "code_challenge_method", "redirect_uri", "response_type", "scope", "state"} {
		if _, set := u.AuthParams[name]; set {
			problems = append(problems, errors.New(prefix+"AuthParams must not set "+name))
		}
	}
	return u, errors.Join(problems...)
}

// access returns what to ask for on behalf of a connector that declares these.
func (u *upstream) access(scopes, origins []string) access {
	switch {
	case len(u.Scopes) > 0:
		scopes = u.Scopes
	case len(scopes) == 0:
		scopes = u.usualScopes
	}
	return access{TokenURL: u.TokenURL, ClientID: u.ClientID, Scopes: scopes, Origins: origins}
}

func (u *upstream) config(redirectURL string) *oauth2.Config {
	return &oauth2.Config{
		ClientID: u.ClientID, ClientSecret: u.ClientSecret.Reveal(), RedirectURL: redirectURL,
		Endpoint: oauth2.Endpoint{AuthURL: u.AuthURL, TokenURL: u.TokenURL},
	}
}

func (u *upstream) authURL(redirectURL, state, verifier string, scopes []string) string {
	options := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(verifier)}
	for name, value := range u.AuthParams {
		options = append(options, oauth2.SetAuthURLParam(name, value))
	}
	config := u.config(redirectURL)
	config.Scopes = scopes
	return config.AuthCodeURL(state, options...)
}

func (u *upstream) exchange(ctx context.Context, redirectURL, code, verifier string) (*oauth2.Token, error) {
	return u.token(u.config(redirectURL), func(config *oauth2.Config) (*oauth2.Token, error) {
		return config.Exchange(issuer.WithClient(ctx, u.http), code, oauth2.VerifierOption(verifier))
	})
}

// refresh returns a token that still has refreshToken if the answer has no other.
func (u *upstream) refresh(ctx context.Context, refreshToken credential.Secret) (*oauth2.Token, error) {
	return u.token(u.config(""), func(config *oauth2.Config) (*oauth2.Token, error) {
		return config.TokenSource(issuer.WithClient(ctx, u.http), &oauth2.Token{RefreshToken: refreshToken.Reveal()}).Token()
	})
}

// token makes a request in the way that this service wants the client's secret.
// Package oauth2 can find that out too, but it repeats the request after any
// failure, even when a single-use token may be spent, and reports only the second.
func (u *upstream) token(config *oauth2.Config, request func(*oauth2.Config) (*oauth2.Token, error)) (*oauth2.Token, error) {
	try := func(style oauth2.AuthStyle) (*oauth2.Token, error) {
		config.Endpoint.AuthStyle = style
		token, err := request(config)
		if err != nil {
			return nil, issuer.TokenError(err)
		}
		u.style.Store(int32(style))
		return token, nil
	}
	if u.ClientSecret.IsZero() {
		return try(oauth2.AuthStyleInParams)
	}
	if known := u.style.Load(); known != 0 {
		return try(oauth2.AuthStyle(known))
	}
	token, err := try(oauth2.AuthStyleInHeader)
	first := verdictOf(err)
	if first != clientRefused && first != otherRefusal {
		return token, err
	}
	token, second := try(oauth2.AuthStyleInParams)
	if verdictOf(second) == clientRefused {
		return nil, err
	}
	return token, second
}

// verdict is what a token endpoint's answer means for a grant.
type verdict int

const (
	issued verdict = iota
	outage
	// grantRefused is the only one that ends a grant.
	grantRefused
	// clientRefused is for the operator to mend. Connecting again would not help.
	clientRefused
	// otherRefusal may be about the grant: Gitea says unauthorized_client of a spent refresh token.
	otherRefusal
)

func verdictOf(err error) verdict {
	refusal, refused := errors.AsType[*issuer.Refusal](err)
	switch {
	case err == nil:
		return issued
	case !refused:
		return outage
	}
	switch refusal.Code { // The second of each pair is GitHub's.
	case "invalid_grant", "bad_refresh_token":
		return grantRefused
	case "invalid_client", "incorrect_client_credentials":
		return clientRefused
	}
	return otherRefusal
}
