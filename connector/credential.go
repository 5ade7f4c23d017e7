package connector

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/mcp-connectors/mcp-connectors/credential"
)

// minRedactedLength spares values so short that they occur in ordinary text.
const minRedactedLength = 6

// Renew asks the host for a new credential after the upstream has refused
// rejected. The answer may be the same one. [Call.HTTP] does this by itself.
func (c *Call) Renew(ctx context.Context, rejected credential.Secret) (credential.Credential, error) {
	return c.resolve(ctx, rejected)
}

// resolve fails closed: unless the connector needs no credential, it returns a
// token or an error.
func (c *Call) resolve(ctx context.Context, rejected credential.Secret) (credential.Credential, error) {
	if c.connector == nil || c.connector.def.Auth.Type == AuthNone {
		return credential.Credential{}, nil
	}
	found, err := credential.Credential{}, credential.ErrNotFound
	if c.opts.Credentials != nil {
		found, err = c.opts.Credentials(ctx, c.ConnectorID, credential.Request{
			Caller:      c.opts.Caller,
			CallerToken: c.opts.CallerToken,
			Scopes:      slices.Clone(c.connector.def.Auth.Scopes),
			Origins:     slices.Clone(c.connector.def.Origins),
			EnvHint:     c.connector.def.Auth.Env,
			Rejected:    rejected,
			Connecting:  c.opts.Connecting,
		})
	}
	switch {
	case err != nil:
	case found.Token.IsZero():
		err = credential.ErrNotFound
	case !c.opts.CallerToken.IsZero() && found.Token.Equal(c.opts.CallerToken):
		err = errors.New("it is the caller's own token, which must not be passed on")
	default:
		c.mu.Lock()
		defer c.mu.Unlock()
		c.resolved = append(c.resolved, found)
		return found, nil
	}
	return credential.Credential{}, c.explainUnresolved(err)
}

func (c *Call) explainUnresolved(err error) error {
	if connect, ok := errors.AsType[*credential.ConnectError](err); ok {
		return &Error{Code: Unauthenticated, Reason: connect.Error(), Connect: connect}
	}
	switch {
	case errors.Is(err, credential.ErrNotFound):
		reason := "no credential is set up for connector " + c.ConnectorID
		if how := c.connector.def.Auth.Description; how != "" {
			reason += ". It needs: " + how
		}
		return &Error{Code: Unauthenticated, Reason: reason, cause: err}
	case errors.Is(err, credential.ErrDenied):
		return &Error{Code: Forbidden, Reason: "you were refused a credential for connector " + c.ConnectorID + "; ask the server's operator for access", cause: err}
	case errors.Is(err, credential.ErrUnavailable):
		return &Error{Code: Unavailable, Reason: "the credential cannot be fetched right now; try again later", cause: err}
	}
	return fmt.Errorf("resolving the credential: %w", err)
}

// Redact replaces this call's secrets in text with "[redacted]". Errors, logs
// and progress messages pass through it by themselves.
func (c *Call) Redact(text string) string {
	for _, secret := range c.secrets() {
		text = strings.ReplaceAll(text, secret, "[redacted]")
	}
	return text
}

// secrets lists this call's secrets, as they are and as a URL would hold them,
// longest first so that none survives as the rest of a shorter one.
func (c *Call) secrets() (values []string) {
	add := func(secret credential.Secret) {
		if value := secret.Reveal(); len(value) >= minRedactedLength {
			values = append(values, value)
			if escaped := url.QueryEscape(value); escaped != value {
				values = append(values, escaped)
			}
		}
	}
	add(c.opts.CallerToken)
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, held := range c.resolved {
		add(held.Token)
		for _, extra := range held.Extra {
			add(extra)
		}
	}
	slices.SortFunc(values, func(a, b string) int { return len(b) - len(a) })
	return values
}
