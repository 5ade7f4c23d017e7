package connect

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"

	"github.com/mcp-connectors/mcp-connectors/credential/connect/internal/store"
)

// invitation is an open link, with what it asks for.
type invitation struct {
	store.Link
	upstream *upstream
	access   access
}

// invitation returns nil, and the page to show instead, unless the link is open
// and was made for the upstream as it is configured here.
func (s *site) invitation(r *http.Request, id string) (*invitation, page) {
	if !plainName.MatchString(id) {
		return nil, closedLinkPage()
	}
	link, err := s.vault.store.Link(r.Context(), id)
	if err != nil {
		return nil, s.failure(r, "open the link", storeError(err))
	}
	in := &invitation{Link: link, upstream: s.upstreams[link.Connector]}
	if in.upstream == nil || json.Unmarshal([]byte(link.Access), &in.access) != nil ||
		!in.access.covers(in.upstream.access(in.access.Scopes, in.access.Origins)) {
		return nil, closedLinkPage()
	}
	return in, page{}
}

// invitationFor also checks that who made the call. If not, the link stays open for whoever did.
func (s *site) invitationFor(r *http.Request, id string, who session) (*invitation, page) {
	in, instead := s.invitation(r, id)
	if in != nil && in.Owner != string(who.Owner) {
		s.logger.WarnContext(r.Context(), "a connect link was opened by somebody other than its caller; if that happens to everybody, set CallerClaim and IDTokenClaim",
			"connector", in.Connector, "owner", in.Owner, "opened_by", who.Owner)
		return nil, wrongPersonPage(who, s.at(linkPath, id)+"?"+switchParam)
	}
	return in, instead
}

// openLink changes nothing, so a link preview does no harm. It always goes to
// the issuer, which alone knows who is at this browser now.
func (s *site) openLink(w http.ResponseWriter, r *http.Request, id string) page {
	if in, instead := s.invitation(r, id); in == nil {
		return instead
	}
	return s.beginSignIn(w, r, id)
}

func (s *site) showConfirm(r *http.Request, id string) page {
	who, ok := s.cookies.session(r)
	if !ok {
		return redirect(s.at(linkPath, url.PathEscape(id)))
	}
	in, instead := s.invitationFor(r, id, who)
	if in == nil {
		return instead
	}
	destination, _ := url.Parse(in.upstream.AuthURL) // New has checked it.
	return page{
		Status: http.StatusOK, Title: "Connect your " + in.upstream.Name + " account", Session: &who, leavesBy: destination.Scheme,
		Confirm: &confirmForm{
			Action: s.at(confirmPath, id), Server: s.base.Host, Connector: in.Connector,
			Name: in.upstream.Name, Host: destination.Host, Scopes: in.access.Scopes,
		},
	}
}

func (s *site) postConfirm(w http.ResponseWriter, r *http.Request, id string) page {
	who, ok := s.posted(r)
	if !ok {
		return staleFormPage(s.at(linkPath, url.PathEscape(id)))
	}
	in, instead := s.invitationFor(r, id, who)
	if in == nil {
		return instead
	}
	if r.PostForm.Has("decline") {
		return s.decline(r, in)
	}
	back := callbackPath + "/" + in.Connector
	state, verifier := s.cookies.beginTrip(w, r, trip{Back: back, Link: id})
	return redirect(in.upstream.authURL(s.at(back), state, verifier, in.access.Scopes))
}

func (s *site) decline(r *http.Request, in *invitation) page {
	if err := s.vault.store.Withdraw(r.Context(), in.ID); err != nil {
		return s.failure(r, "close the link", storeError(err))
	}
	return declinedPage(in.upstream.Name)
}

// finishConnect needs no session: only the link's owner can have begun the trip.
func (s *site) finishConnect(w http.ResponseWriter, r *http.Request, connector string) page {
	t, ok := s.cookies.endTrip(w, r, callbackPath+"/"+connector)
	if !ok {
		return staleTripPage()
	}
	in, instead := s.invitation(r, t.Link)
	if in == nil {
		return instead
	}
	task := "connect your " + in.upstream.Name + " account"
	code, err := codeOf(r.URL.Query(), in.upstream.Issuer, true)
	if errors.Is(err, errDeclined) {
		return s.decline(r, in)
	} else if err != nil {
		return s.failure(r, task, err)
	}

	ctx := context.WithoutCancel(r.Context()) // The person has agreed, even if they now close the tab.
	granted, err := in.upstream.exchange(ctx, in.access, s.at(t.Back), code, t.Verifier)
	if err != nil {
		return s.failure(r, task, err)
	}
	redeemed, err := s.vault.store.Redeem(ctx, in.Link, s.vault.seal(in.Key, granted))
	s.vault.cache.forget(in.Key)
	switch {
	case err != nil:
		return s.failure(r, task, storeError(err))
	case !redeemed:
		return closedLinkPage()
	}
	s.logger.InfoContext(ctx, "account connected", "connector", in.Connector, "owner", in.Owner)
	return connectedPage(in.upstream.Name, granted.terms, s.at())
}
