package oauth

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/mcp-connectors/mcp-connectors/credential"
)

// hostVerifier is [Config.Verify].
type hostVerifier struct {
	host    func(context.Context, credential.Secret) (credential.Caller, error)
	issuer  string
	implied implications
}

func (v hostVerifier) verify(ctx context.Context, token credential.Secret) (credential.Caller, error) {
	caller, err := v.host(ctx, token)
	switch {
	case err != nil:
		return caller, redacted{err, token}
	case caller.Anonymous():
		return caller, errors.New("the verifier named neither a Subject nor a ClientID")
	}
	caller.Issuer, caller.Scopes = cmp.Or(caller.Issuer, v.issuer), v.implied.expand(caller.Scopes)
	return caller, nil
}

func (hostVerifier) check(context.Context) error { return nil }

// redacted keeps a token that a host's error quotes out of the log.
type redacted struct {
	cause error
	token credential.Secret
}

func (e redacted) Error() string {
	return strings.ReplaceAll(e.cause.Error(), e.token.Reveal(), e.token.String())
}

func (e redacted) Unwrap() error { return e.cause }
