package mount

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/mcp-connectors/mcp-connectors/credential"
)

// Authenticator identifies callers over HTTP. Package oauth has a ready one.
type Authenticator interface {
	// Authenticate returns the caller of r and the token that they presented.
	// An error that matches [credential.ErrUnavailable] means that it cannot tell.
	Authenticate(r *http.Request) (credential.Caller, credential.Secret, error)
	// Refuse answers a request that Authenticate failed with err, or a call that
	// failed with a [*ScopeError].
	Refuse(w http.ResponseWriter, r *http.Request, err error)
	// Handler serves the requests under /.well-known/, which need no token.
	http.Handler
}

// ScopeError reports that a caller lacks a scope.
type ScopeError struct {
	// Scopes are all that the call needs, not only the missing ones.
	Scopes []string
}

func (e *ScopeError) Error() string {
	return "this tool needs the scopes " + strings.Join(e.Scopes, " ") + "; sign in again and grant them"
}

type callerKey struct{}

// WithCaller returns a context in which calls are made as caller, for a host
// that identifies callers itself. An HTTP request with such a context is not
// put to Options.Auth.
func WithCaller(ctx context.Context, caller credential.Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

func callerOf(ctx context.Context) (credential.Caller, bool) {
	caller, ok := ctx.Value(callerKey{}).(credential.Caller)
	return caller, ok
}

func (s *Server) allows(ctx context.Context, caller credential.Caller, tool *Tool) bool {
	return s.opts.Policy == nil || s.opts.Policy(ctx, caller, *tool)
}

func granted(caller credential.Caller, tool *Tool) bool {
	for _, scope := range tool.Scopes {
		if !slices.Contains(caller.Scopes, scope) {
			return false
		}
	}
	return true
}
