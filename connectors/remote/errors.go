package remote

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"

	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcp-connectors/mcp-connectors/connector"
)

var (
	// errNotRun marks a failure after which the request is known to have had no effect.
	errNotRun = errors.New("the upstream did not take the request")
	// errGone marks a session that is of no further use.
	errGone = errors.New("the session has ended")

	errHung   = errors.New("the upstream has stopped answering")
	errFull   = errors.New("every session is in use")
	errClosed = errors.New("the connector is closed")
)

// markedError matches a mark, such as errNotRun, without repeating its text.
type markedError struct {
	error
	mark error
}

func mark(err, as error) error        { return markedError{err, as} }
func (e markedError) Unwrap() []error { return []error{e.error, e.mark} }

// rpcError is a JSON-RPC error from the upstream, with its message redacted.
type rpcError struct {
	Code    int
	Message string
}

func (e *rpcError) Error() string {
	return fmt.Sprintf("the upstream answered with error %d: %s", e.Code, e.Message)
}

// statusError is an HTTP answer that holds no message of the protocol.
type statusError int

func (e statusError) Error() string {
	return fmt.Sprintf("the upstream answered %d %s", int(e), http.StatusText(int(e)))
}

func isUnauthorized(err error) bool { return errors.Is(err, statusError(http.StatusUnauthorized)) }

// explain returns what a caller may know of a failure. Addresses, paths and a
// process's output are for the log.
func (r *relay) explain(ctx context.Context, call *connector.Call, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if _, coded := errors.AsType[*connector.Error](err); coded {
		return err
	}
	if refusal, ok := errors.AsType[*rpcError](err); ok {
		return r.explainRefusal(refusal)
	}
	r.src.opts.Logger.WarnContext(ctx, "a call to the upstream failed", "tool", r.name, "cause", call.Redact(err.Error()))
	status, _ := errors.AsType[statusError](err)
	switch {
	case errors.Is(err, transport.ErrMessageTooLarge):
		return connector.Errorf(connector.TooLarge, "the result is over %d bytes; ask for less (the tool did run, so do not repeat a write)", r.src.opts.MaxMessageBytes)
	case !errors.Is(err, errNotRun) && !r.readOnly:
		return connector.Errorf(connector.Unavailable, "the upstream server failed during the call, which may have taken effect; check before repeating it")
	case errors.Is(err, errFull):
		return connector.Errorf(connector.RateLimited, "too many callers are using the upstream server; try again shortly")
	case status == http.StatusUnauthorized:
		return connector.Errorf(connector.Unauthenticated, "the upstream server did not accept the credential")
	case status == http.StatusForbidden:
		return connector.Errorf(connector.Forbidden, "the upstream server does not allow this call")
	case status == http.StatusRequestEntityTooLarge:
		return connector.Errorf(connector.TooLarge, "the arguments are too large for the upstream server")
	case status == http.StatusTooManyRequests:
		return connector.Errorf(connector.RateLimited, "the upstream server has had too many calls; try again later")
	}
	return connector.Errorf(connector.Unavailable, "the upstream server is not available; nothing was changed, so try again later")
}

// unknownTool matches how the SDKs word it, as it shares a code with bad arguments.
var unknownTool = regexp.MustCompile(`(?i)\bunknown tool\b|\btool \S+ (not found|disabled)`)

func (r *relay) explainRefusal(refusal *rpcError) error {
	switch code := refusal.Code; {
	case code == mcp.METHOD_NOT_FOUND, code == mcp.INVALID_PARAMS && unknownTool.MatchString(refusal.Message):
		r.src.changed()
		return connector.Errorf(connector.ToolUnavailable, "the upstream server does not offer this tool")
	case code == mcp.INVALID_PARAMS:
		return connector.Errorf(connector.InvalidInput, "the upstream server refused the arguments: %s", refusal.Message)
	case code == mcp.RESOURCE_NOT_FOUND:
		return connector.Errorf(connector.NotFound, "the upstream server did not find what the call names")
	case code == mcp.URL_ELICITATION_REQUIRED, code == mcp.MISSING_REQUIRED_CLIENT_CAPABILITY:
		return needsInput()
	case code == mcp.HEADER_MISMATCH:
		r.src.changed() // Our copy of the schema is out of date.
	}
	return refusal // It becomes internal, with the message in the log.
}

func needsInput() error {
	return connector.Errorf(connector.Unavailable, "the upstream tool asks the client for input, which is not relayed; repeating the call will not help")
}
