package connect

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/mcp-connectors/mcp-connectors/credential"
	"github.com/mcp-connectors/mcp-connectors/credential/connect/internal/seal"
	"github.com/mcp-connectors/mcp-connectors/internal/incident"
	"github.com/mcp-connectors/mcp-connectors/internal/issuer"
	"github.com/mcp-connectors/mcp-connectors/internal/weburl"
)

// The first segment of each page's path, below Config.URL.
const (
	accountsPath = ""
	linkPath     = "link"
	signInPath   = "signin"
	confirmPath  = "confirm"
	callbackPath = "callback"
)

const maxFormBytes = 4 << 10

// site serves the pages. It keeps nothing in memory between requests.
type site struct {
	*Accounts
	// base is Config.URL without a final slash.
	base       *url.URL
	issuer     *issuer.Issuer
	client     *issuer.Client
	cookies    cookies
	sameOrigin http.CrossOriginProtection
}

func newSite(a *Accounts, config Config, ring *seal.Ring) (*site, error) {
	if config.URL == "" || config.Issuer == "" || config.ClientID == "" {
		return nil, errors.New("a server needs all of URL, Issuer and ClientID, and one person's machine none of them")
	}
	s := &site{Accounts: a, client: &issuer.Client{ID: config.ClientID, Secret: config.ClientSecret}}
	var urlErr, issuerErr error
	if s.base, urlErr = weburl.Parse(strings.TrimRight(config.URL, "/")); strings.ContainsAny(config.URL, "?#") {
		urlErr = errors.New("must have no query or fragment")
	}
	s.issuer, issuerErr = issuer.New(config.Issuer, config.Transport)
	if err := errors.Join(setting("URL", urlErr), setting("Issuer", issuerErr)); err != nil {
		return nil, err
	}
	s.cookies = cookies{ring: ring, site: s.base.String(), secure: s.base.Scheme == "https"}
	return s, s.sameOrigin.AddTrustedOrigin(weburl.Origin(s.base)) // A proxy may change the Host header.
}

// at returns a page's public URL. The request's Host header is never used.
func (s *site) at(path ...string) string { return s.base.String() + "/" + strings.Join(path, "/") }

// ServeHTTP serves the pages at Config.URL and below it. At Config.URL itself
// people can see and disconnect their accounts.
func (a *Accounts) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if a.site == nil {
		notFoundPage().write(w)
		return
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	a.site.route(w, r).write(w)
}

// route accepts a path with or without the base, which a proxy may have removed.
func (s *site) route(w http.ResponseWriter, r *http.Request) page {
	path, below := strings.CutPrefix(r.URL.Path+"/", s.base.Path+"/")
	if !below {
		path = r.URL.Path
	}
	name, arg, _ := strings.Cut(strings.Trim(path, "/"), "/")
	get, post := r.Method == http.MethodGet, r.Method == http.MethodPost
	show := get || r.Method == http.MethodHead
	switch {
	case name == accountsPath && show:
		return s.showAccounts(w, r)
	case name == accountsPath && post:
		return s.postDisconnect(r)
	case name == linkPath && show:
		return s.openLink(w, r, arg)
	case name == signInPath && get:
		return s.finishSignIn(w, r)
	case name == confirmPath && show:
		return s.showConfirm(r, arg)
	case name == confirmPath && post:
		return s.postConfirm(w, r, arg)
	case name == callbackPath && get:
		return s.finishConnect(w, r, arg)
	}
	return notFoundPage()
}

// failure logs err and shows only a reference to it.
func (s *site) failure(r *http.Request, task string, err error) page {
	reference := incident.NewReference()
	s.logger.ErrorContext(r.Context(), "a connect page failed", "reference", reference, "task", task, "cause", err)
	return failurePage(task, reference, errors.Is(err, credential.ErrUnavailable))
}

// posted returns the session of a form that came from one of our own pages.
func (s *site) posted(r *http.Request) (session, bool) {
	who, ok := s.cookies.session(r)
	return who, ok && s.sameOrigin.Check(r) == nil &&
		credential.NewSecret(r.PostFormValue("csrf")).Equal(credential.NewSecret(who.CSRF))
}

func (s *site) showAccounts(w http.ResponseWriter, r *http.Request) page {
	who, ok := s.cookies.session(r)
	if !ok || r.URL.Query().Has(switchParam) {
		return s.beginSignIn(w, r, "")
	}
	return s.accountsPage(r, who, "")
}

func (s *site) postDisconnect(r *http.Request) page {
	who, ok := s.posted(r)
	if !ok {
		return staleFormPage(s.at())
	}
	id := r.PostFormValue("connector")
	if !plainName.MatchString(id) {
		return notFoundPage()
	}
	if err := s.disconnect(r.Context(), keyOf(who.Owner, id)); err != nil {
		return s.failure(r, "disconnect the account", err)
	}
	return s.accountsPage(r, who, s.nameOf(id))
}

func (s *site) accountsPage(r *http.Request, who session, disconnected string) page {
	accounts, err := s.list(r.Context(), who.Owner)
	if err != nil {
		return s.failure(r, "list your accounts", err)
	}
	return page{
		Status: http.StatusOK, Title: "Your connected accounts", Session: &who, SwitchURL: s.at() + "?" + switchParam,
		Accounts: &accountsForm{Action: s.at(), List: accounts, Disconnected: disconnected},
	}
}
