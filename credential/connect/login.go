package connect

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"

	"github.com/mcp-connectors/mcp-connectors/credential"
	"github.com/mcp-connectors/mcp-connectors/internal/weburl"
)

// LoginOptions configure [Accounts.Login].
type LoginOptions struct {
	// Scopes and Origins must be the connector's Auth.Scopes and Origins. A grant
	// serves only a connector that declares no others.
	Scopes, Origins []string
	// Open is given the URL that the person must open in a browser. It is required.
	Open func(url string) error
	// RedirectURL is the loopback address that the upstream knows for this app. It
	// defaults to "http://127.0.0.1:0/callback", where port 0 means any free one.
	RedirectURL string
}

// Login connects an account for the anonymous caller on one person's machine,
// in place of any other. It listens on loopback until the browser comes back,
// ctx ends or ten minutes have passed.
func (a *Accounts) Login(ctx context.Context, id string, opts LoginOptions) error {
	if err := a.login(ctx, id, opts); err != nil {
		return fmt.Errorf("connect: logging in to %s: %w", id, err)
	}
	return nil
}

func (a *Accounts) login(ctx context.Context, id string, opts LoginOptions) error {
	up := a.upstreams[id]
	switch {
	case a.site != nil:
		return errors.New("on a server with an issuer, people connect through the link that a call gives them")
	case up == nil:
		return errors.New("no account can be connected for that connector")
	case opts.Open == nil:
		return errors.New("LoginOptions.Open is required")
	}
	listener, back, err := listenForRedirect(ctx, cmp.Or(opts.RedirectURL, "http://127.0.0.1:0/callback"))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, tripLife, errors.New("the browser did not come back in time"))
	defer cancel()

	wanted, state, verifier := up.access(opts.Scopes, opts.Origins), rand.Text(), oauth2.GenerateVerifier()
	finish := func(answer url.Values) (terms, error) {
		code, err := codeOf(answer, up.Issuer, true)
		if err != nil {
			return terms{}, err
		}
		granted, err := up.exchange(ctx, wanted, back.String(), code, verifier)
		if err != nil {
			return terms{}, err
		}
		key := keyOf(localOwner, id)
		defer a.vault.cache.forget(key)
		return granted.terms, storeError(a.vault.store.Put(ctx, key, a.vault.seal(key, granted)))
	}

	var answered atomic.Bool
	outcome := make(chan error, 1)
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Any program on this machine can make a request. Only the real answer ends the login.
		answer := r.URL.Query()
		if !credential.NewSecret(answer.Get("state")).Equal(credential.NewSecret(state)) || answered.Swap(true) {
			strayLoginPage().write(w)
			return
		}
		granted, err := finish(answer)
		loginPage(up.Name, granted, err).write(w)
		_ = http.NewResponseController(w).Flush() // The server is about to close.
		outcome <- err
	})}
	go server.Serve(listener) //nolint:errcheck // It returns when it is closed.
	defer server.Close()

	if err := opts.Open(up.authURL(back.String(), state, verifier, wanted.Scopes)); err != nil {
		return err
	}
	select {
	case err := <-outcome:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// listenForRedirect returns redirectURL with the port that it got.
func listenForRedirect(ctx context.Context, redirectURL string) (net.Listener, *url.URL, error) {
	back, err := weburl.Parse(redirectURL)
	if err != nil || back.Scheme != "http" {
		return nil, nil, errors.New("the redirect URL must be on loopback, such as http://127.0.0.1:8085/callback")
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(back.Hostname(), cmp.Or(back.Port(), "0")))
	if err != nil {
		return nil, nil, err
	}
	back.Host = net.JoinHostPort(back.Hostname(), fmt.Sprint(listener.Addr().(*net.TCPAddr).Port))
	return listener, back, nil
}
