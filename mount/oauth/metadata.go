package oauth

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/mcp-connectors/mcp-connectors/internal/weburl"
)

const wellKnown = "/.well-known/oauth-protected-resource"

// resource is the endpoint's RFC 9728 metadata, and where it is found.
type resource struct {
	url, path string
	document  []byte
}

func newResource(endpoint, issuerURL string, scopes []string) (*resource, error) {
	u, err := weburl.Parse(endpoint)
	if err != nil {
		return nil, err
	}
	if strings.ContainsAny(endpoint, "?#") {
		return nil, errors.New("must have no query or fragment")
	}
	document, err := json.Marshal(struct {
		Resource string   `json:"resource"`
		Servers  []string `json:"authorization_servers"`
		Scopes   []string `json:"scopes_supported,omitempty"`
		Methods  []string `json:"bearer_methods_supported"`
	}{weburl.Origin(u) + u.EscapedPath(), []string{issuerURL}, scopes, []string{"header"}})
	return &resource{
		url:  weburl.Origin(u) + wellKnown + strings.TrimSuffix(u.EscapedPath(), "/"),
		path: wellKnown + strings.TrimSuffix(u.Path, "/"), document: document,
	}, err
}

// ServeHTTP serves the endpoint's metadata, under the endpoint's own path and at
// the root, where clients look next.
func (a *Authenticator) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch path := strings.TrimSuffix(r.URL.Path, "/"); {
	case a.resource == nil || (path != a.resource.path && path != wellKnown):
		http.NotFound(w, r)
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		w.Header().Set("Allow", "GET, HEAD")
		w.WriteHeader(http.StatusMethodNotAllowed)
	default:
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Cache-Control", "max-age=300")
		_, _ = w.Write(a.resource.document) // There is nobody left to tell.
	}
}
