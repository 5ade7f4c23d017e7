package connect

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/mcp-connectors/mcp-connectors/credential"
	"github.com/mcp-connectors/mcp-connectors/credential/connect/internal/store"
)

const (
	linkLife = 15 * time.Minute
	// connectWait is how long a call waits for somebody who has agreed to open a link.
	connectWait = 25 * time.Second
	connectPoll = 250 * time.Millisecond
)

var (
	// errNoGrant reports that the person has to connect, for the first time or again.
	errNoGrant    = errors.New("no usable grant")
	errOtherTerms = fmt.Errorf("%w: it was given for other access", errNoGrant)
)

// Resolve is a [credential.Resolver]. For a connector that is not in
// Config.Upstreams it returns [credential.ErrNotFound], so it can stand first in
// a [credential.Chain]. For one that is, it never does: a caller gets their own
// token or a [*credential.ConnectError], and never falls through to a shared one.
func (a *Accounts) Resolve(ctx context.Context, id string, req credential.Request) (credential.Credential, error) {
	up := a.upstreams[id]
	if up == nil {
		return credential.Credential{}, credential.ErrNotFound
	}
	person, err := a.people.ofCaller(req.Caller)
	if err != nil {
		return credential.Credential{}, &credential.ConnectError{
			Message: fmt.Sprintf("This tool uses a person's own %s account, and %v.", up.Name, err),
		}
	}
	n := need{keyOf(person, id), up, up.access(req.Scopes, req.Origins), req.Rejected}
	token, err := a.token(ctx, n)
	if errors.Is(err, errNoGrant) && req.Connecting && a.awaitLink(ctx, n.key) {
		token, err = a.token(ctx, n)
	}
	if errors.Is(err, errNoGrant) {
		err = a.invite(ctx, n, err)
	}
	return credential.Credential{Token: token}, err
}

// need is what one call wants of a grant.
type need struct {
	key      store.Key
	upstream *upstream
	access   access
	rejected credential.Secret
}

func (a *Accounts) token(ctx context.Context, n need) (credential.Secret, error) {
	g, err := a.find(ctx, n)
	if err != nil {
		return credential.Secret{}, err
	}
	now := time.Now()
	usable := g.usable(now, n.rejected)
	switch {
	case usable && !g.due(now):
		return g.accessToken, nil
	case g.refreshToken.IsZero():
		return credential.Secret{}, errNoGrant
	}

	failure := a.refresher.await(ctx, n.upstream, g, usable)
	latest, err := a.find(ctx, n)
	switch {
	case err != nil:
		return credential.Secret{}, err
	case latest.row.Revision != g.row.Revision || latest.usable(time.Now(), n.rejected):
		return latest.accessToken, nil
	case verdictOf(failure) != outage && verdictOf(failure) != clientRefused:
		return credential.Secret{}, errNoGrant
	}
	return credential.Secret{}, failure
}

// find returns a grant that covers n. Only good news is taken from the cache.
func (a *Accounts) find(ctx context.Context, n need) (*grant, error) {
	now := time.Now()
	if g := a.vault.cache.get(n.key, now); g != nil && n.rejected.IsZero() && g.usable(now, n.rejected) && g.Access.covers(n.access) {
		return g, nil
	}
	g, err := a.vault.load(ctx, n.key)
	switch {
	case err != nil:
		return nil, err
	case g == nil:
		return nil, errNoGrant
	case !g.Access.covers(n.access):
		return nil, errOtherTerms
	}
	return g, nil
}

// awaitLink reports whether key's link was closed, by connecting or declining,
// while there was still time to make the call.
func (a *Accounts) awaitLink(ctx context.Context, key store.Key) bool {
	wait := connectWait
	if deadline, ok := ctx.Deadline(); ok {
		wait = min(wait, time.Until(deadline)/2)
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	for {
		if link, err := a.vault.store.LinkFor(ctx, key); err == nil && link.ID == "" {
			return true
		}
		if !sleep(ctx, connectPoll) {
			return false
		}
	}
}

// invite returns the error that tells a caller how to connect.
func (a *Accounts) invite(ctx context.Context, n need, why error) error {
	message := "Connect your " + n.upstream.Name + " account."
	if errors.Is(why, errOtherTerms) {
		message = "Connect your " + n.upstream.Name + " account again: the connector's scopes, origins or OAuth app are not those that you agreed to."
	}
	switch {
	case a.site == nil && a.loginCommand == "":
		return &credential.ConnectError{Message: fmt.Sprintf("%s Run this server's login for the connector %s and then try again.", message, n.key.Connector)}
	case a.site == nil:
		return &credential.ConnectError{Message: fmt.Sprintf("%s Run `%s %s` and then try again.", message, a.loginCommand, n.key.Connector)}
	}
	wanted, err := json.Marshal(n.access)
	if err != nil {
		return err
	}
	id, err := a.vault.store.Offer(ctx, n.key, string(wanted), linkLife)
	if err != nil {
		return storeError(err)
	}
	return &credential.ConnectError{Message: message, URL: a.site.at(linkPath, id)}
}

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
