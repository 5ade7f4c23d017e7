package mount

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/internal/incident"
	"github.com/mcp-connectors/mcp-connectors/mount/internal/front"
)

// outcome is how a call ended: with a result or with an error.
type outcome struct {
	result *connector.Result
	err    *connector.Error
	// reply is the JSON-RPC reply, if the call came in a message. Whoever sends it recycles it.
	reply *buffer
	// status is the HTTP status that the reply needs, if not 200.
	status int
	// stepUp is set when more scopes would let the call through.
	stepUp *ScopeError
	// hidden says that policy refused the call; cancelled that nobody waits for it.
	hidden, cancelled bool
	// stranded says that the call ended while its handler had not returned.
	stranded bool
}

func cancelledError() *connector.Error {
	return &connector.Error{Code: connector.Unavailable, Reason: "the call was cancelled"}
}

// conclude puts what a call returned in the form that the client may see.
func (x *exchange) conclude(result *connector.Result, err error) outcome {
	out := outcome{result: result, cancelled: errors.Is(x.ctx.Err(), context.Canceled)}
	if err == nil && result == nil {
		err = errors.New("middleware returned neither a result nor an error")
	}
	if err == nil && x.message.ID != nil {
		out.reply = newBuffer()
		out.reply.data, err = x.server.engine.AppendResult(out.reply.data, x.message, result)
	}
	if err == nil {
		return out
	}

	out.result = nil
	var refusal protocolError
	switch cause := err.(type) { //nolint:errorlint // Only the call's own refusals count, and they are never wrapped.
	case unknownTool:
		out.err = &connector.Error{Code: connector.ToolUnavailable, Reason: "Tool " + displayName(x.Name) + " not found"}
		out.hidden, refusal = cause.hidden, protocolError{mcp.INVALID_PARAMS, out.err.Reason}
	case protocolError:
		out.err, refusal = &connector.Error{Code: connector.InvalidInput, Reason: cause.message}, cause
	case *ScopeError:
		out.err, out.stepUp = &connector.Error{Code: connector.Forbidden, Reason: cause.Error()}, cause
	default:
		out.err = x.public(err)
	}
	if x.message.ID != nil {
		x.encodeError(&out, refusal)
	}
	return out
}

// public hides the causes that package connector has not already hidden: those
// of middleware, policy and the server itself.
func (x *exchange) public(err error) *connector.Error {
	coded, _ := errors.AsType[*connector.Error](err)
	code := connector.CodeOf(err)
	switch {
	case coded != nil && (code != connector.Internal || coded.Reference != ""):
		short := *coded
		short.Reason = incident.Shorten(coded.Reason)
		return &short
	case code == connector.Timeout:
		return &connector.Error{Code: code, Reason: fmt.Sprintf("the call did not finish in time (the limit is %v); a write may still take effect", x.server.opts.Limits.CallTimeout)}
	case x.ctx.Err() != nil && errors.Is(err, context.Canceled):
		return cancelledError()
	}
	id, name := "", displayName(x.Name)
	if x.Tool != nil {
		id, name = x.Tool.ConnectorID, x.Tool.Tool.Name
	}
	hidden := &connector.Error{Code: connector.Internal}
	hidden.Reference, hidden.Reason = incident.Report(&x.ctx, x.server.opts.Logger, id, name, fmt.Sprint(err))
	return hidden
}

func (x *exchange) encodeError(out *outcome, refusal protocolError) {
	engine, m := x.server.engine, x.message
	out.reply = newBuffer()
	var text string
	switch {
	case out.err.Code == connector.ToolUnavailable && refusal.code != 0 && x.server.opts.UnknownToolAsResult:
		text = refusal.message
	case refusal.code != 0:
		out.reply.data, out.status = front.AppendError(out.reply.data, m.ID, refusal.code, refusal.message), refusalStatus(m)
		return
	case out.err.Connect != nil && out.err.Connect.URL != "" && m.ConnectAnswer == "" && engine.OpensLinks(m):
		// Ask once. If the retry still finds no grant, the error has the link.
		out.reply.data = engine.AppendConnect(out.reply.data, m, out.err.Connect)
		return
	default:
		text = errorText(x.Name, out.err)
	}
	out.reply.data, _ = engine.AppendResult(out.reply.data, m, // Text always encodes.
		&connector.Result{Content: []connector.Content{connector.Text(text)}, IsError: true})
}

func errorText(tool string, err *connector.Error) string {
	if err.BySchema {
		return "Input validation error: Invalid arguments for tool " + tool + ": " + err.Reason
	}
	return front.ErrorText(err)
}

// refusalStatus is the HTTP status of a protocol error: older revisions keep 200.
func refusalStatus(m *front.Message) int {
	if m.Modern() {
		return http.StatusBadRequest
	}
	return 0
}

// buffer holds one reply on its way out.
type buffer struct{ data []byte }

var buffers = sync.Pool{New: func() any { return new(buffer) }}

func newBuffer() *buffer { return buffers.Get().(*buffer) }

func (b *buffer) recycle() {
	b.data = b.data[:0]
	buffers.Put(b)
}
