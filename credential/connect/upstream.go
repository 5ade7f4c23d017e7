package connect

import (
	"cmp"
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
	// Resource names the API that tokens are for (RFC 8707), such as an MCP server's
	// URL. It goes to both endpoints. A resource in AuthParams takes its place.
	Resource string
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
	// lastStyle is the oauth2.AuthStyle of the latest request, and the guess for the next
	// code. After two refusals it is the second, in case the first used up the code.
	lastStyle atomic.Int32
}

func newUpstream(id string, settings Upstream, transport http.RoundTripper) (*upstream, error) {
	u := &upstream{Upstream: settings, id: id, http: issuer.NewHTTPClient(transport)}
	u.Name, u.Scopes, u.AuthParams = cmp.Or(u.Name, id), slices.Clone(u.Scopes), maps.Clone(u.AuthParams)
	u.Resource = cmp.Or(u.AuthParams["resource"], u.Resource)
	u.http.Timeout = tokenTimeout

	prefix := fmt.Sprintf("Upstreams[%q].", id)
	_, authErr := weburl.Parse(u.AuthURL)
	_, tokenErr := weburl.Parse(u.TokenURL)
	problems := []error{setting(prefix+"AuthURL", authErr), setting(prefix+"TokenURL", tokenErr)}
	if !plainName.MatchString(id) {
		problems = append(problems, fmt.Errorf("the key %q of Upstreams is not a connector's id", id))
	}
	if settings.Resource != "" && !issuer.IsResource(settings.Resource) {
		problems = append(problems, errors.New(prefix+"Resource must be an absolute URI without a fragment"))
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

func (u *upstream) authURL(redirectURL, state, verifier string, scopes []string) string {
	options := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(verifier)}
	for name, value := range u.AuthParams {
		options = append(options, oauth2.SetAuthURLParam(name, value))
	}
	if u.Resource != "" {
		options = append(options, oauth2.SetAuthURLParam("resource", u.Resource))
	}
	config := oauth2.Config{ClientID: u.ClientID, RedirectURL: redirectURL, Scopes: scopes, Endpoint: oauth2.Endpoint{AuthURL: u.AuthURL}}
	return config.AuthCodeURL(state, options...)
}
