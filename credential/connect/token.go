package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/mcp-connectors/mcp-connectors/internal/issuer"
)

// exchange redeems an authorization code for a grant of wanted.
func (u *upstream) exchange(ctx context.Context, wanted access, redirectURL, code, verifier string) (record, error) {
	r, err := u.token(ctx, terms{Access: wanted, Connected: time.Now()}, oauth2.AuthStyle(u.lastStyle.Load()),
		url.Values{"grant_type": {"authorization_code"}, "code": {code}, "code_verifier": {verifier}, "redirect_uri": {redirectURL}})
	if verdictOf(err) > outage { // The code is new, so it is seldom to blame.
		err = u.blameClient(err)
	}
	return r, err
}

// refresh returns a record that still has g's refresh token if the answer has no other.
func (u *upstream) refresh(ctx context.Context, g *grant) (record, error) {
	return u.token(ctx, g.terms, g.Style, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.refreshToken.Reveal()}})
}

func (u *upstream) blameClient(err error) error {
	return fmt.Errorf("%w; check the client id and secret of %s", err, u.id)
}

// token makes a request in style, by default HTTP Basic. Once a style has worked for
// a grant, the other is tried only if the client is refused; until then, after any
// refusal. Package oauth2 can try both too, but it does so after any
// failure, even when a single-use token may be spent, and reports only the second.
func (u *upstream) token(ctx context.Context, t terms, style oauth2.AuthStyle, form url.Values) (record, error) {
	if u.Resource != "" {
		form.Set("resource", u.Resource)
	}
	try := func(style oauth2.AuthStyle) (record, error) {
		u.lastStyle.Store(int32(style))
		// Unlike oauth2.Config, this sends any form.
		request := clientcredentials.Config{
			ClientID: u.ClientID, ClientSecret: u.ClientSecret.Reveal(), TokenURL: u.TokenURL, AuthStyle: style, EndpointParams: form,
		}
		token, err := request.Token(issuer.WithClient(ctx, u.http))
		if err != nil {
			return record{}, issuer.TokenError(err)
		}
		return t.with(token, style), nil
	}
	if u.ClientSecret.IsZero() {
		return try(oauth2.AuthStyleInParams)
	}
	style = cmp.Or(style, oauth2.AuthStyleInHeader)
	r, err := try(style)
	first, guessing := verdictOf(err), t.Style == 0
	if first <= outage || (!guessing && first != clientRefused) {
		return r, err
	}
	if r, second := try(issuer.OtherStyle(style)); second == nil || (guessing && verdictOf(second) < first) {
		return r, second
	}
	return record{}, err
}

// verdict is what a token endpoint's answer means for a grant. Of two, the lower says more.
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
