package mount

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/credential"
	"github.com/mcp-connectors/mcp-connectors/internal/gotype"
	"github.com/mcp-connectors/mcp-connectors/mount/internal/front"
)

// Request is one call, as middleware and tracers see it. Middleware may replace
// Arguments, and a [Tracer] may replace Trace; the rest is for reading.
type Request struct {
	// Name is the name that was called.
	Name string
	// Tool is nil if there is no such tool, which only a Tracer gets to see.
	Tool   *Tool
	Caller credential.Caller
	// Arguments have not been validated yet.
	Arguments json.RawMessage
	// Trace is what the client sent.
	Trace connector.Trace
	// Transport is "stdio", "http", or empty for a call made in process.
	Transport string
	// ID is the request's id as JSON, and Protocol its revision if it names one.
	ID       json.RawMessage
	Protocol string

	exchange *exchange
}

// Next runs the rest of a call: validation, credential, handler and encoding.
type Next func(ctx context.Context, req *Request) (*connector.Result, error)

// Middleware wraps a call. Its errors are treated as a handler's are.
type Middleware func(next Next) Next

// Call runs a published tool in process, with the policy, limits and audit of
// any other call, as the caller that ctx names (see [WithCaller]). Arguments
// and errors are as for [connector.Connector.Call]. progress may be nil.
func (s *Server) Call(ctx context.Context, name string, arguments any, progress func(connector.Progress)) (*connector.Result, error) {
	raw, err := gotype.Arguments(arguments)
	if err != nil {
		return nil, connector.Errorf(connector.InvalidInput, "the arguments cannot be encoded as JSON: %w", err)
	}
	out := s.newExchange(ctx, &front.Message{Name: name, Arguments: raw}, "").wait(progress)
	if out.err != nil {
		return nil, out.err
	}
	return out.result, nil
}

// run takes a call down its path. It reports the outcome through finish, which
// the quota does instead if the handler outstays its deadline.
func (x *exchange) run() {
	var result *connector.Result
	err := errExited
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		x.finish(result, err, err == errExited) //nolint:errorlint // It is ours, and unwrapped.
	}()
	result, err = x.route()
}

// refuse ends a call that a transport has turned away, so that it too is audited.
func (x *exchange) refuse(err error) {
	x.routed(x.server.catalog.Load().byName[x.Name])
	x.finish(nil, err, false)
}

var errExited = errors.New("the handler's goroutine exited")

func (x *exchange) route() (*connector.Result, error) {
	s := x.server
	// Limits come first, since they also shield the host's policy.
	if err := x.takePlace(); err != nil {
		x.routed(s.catalog.Load().byName[x.Name])
		return nil, err
	}
	tool := s.await(&x.ctx, x.Name).byName[x.Name]
	ctx := x.routed(tool)
	switch {
	case x.message.BadAnswers:
		return nil, protocolError{mcp.INVALID_PARAMS, "inputResponses must be an object of objects"}
	case tool == nil && ctx.Err() != nil:
		return nil, ctx.Err()
	case tool == nil:
		return nil, unknownTool{}
	case !s.allows(ctx, x.Caller, tool):
		return nil, unknownTool{hidden: true}
	case !granted(x.Caller, tool):
		return nil, &ScopeError{Scopes: tool.Scopes}
	}
	if x.header != nil && x.message.Modern() && len(tool.headers) > 0 {
		if err := front.CheckParamHeaders(x.header, tool.headers, x.Arguments); err != nil {
			return nil, protocolError{mcp.HEADER_MISMATCH, err.Error()}
		}
	}
	if x.Tool == nil {
		return nil, context.DeadlineExceeded // The call was finished before it was routed.
	}
	defer tool.running.Add(-1)
	if tool.running.Add(1) > int64(s.opts.Limits.Calls)+maxStuck {
		return nil, connector.Errorf(connector.Unavailable, "too many earlier calls of this tool have never returned")
	}
	if len(s.opts.Middleware) == 0 {
		return s.callConnector(ctx, &x.Request)
	}
	result, err := s.invoke(ctx, new(x.Request)) // A copy: the original goes to the audit.
	if err == nil && result != nil && !reflect.DeepEqual(result, x.checked.Load()) {
		return tool.connector.CheckResult(tool.Tool.Name, result, new(s.callOptions()))
	}
	return result, err
}

// maxStuck bounds the goroutines that one tool can leave behind when its calls time out.
const maxStuck = 1024

// callConnector is the innermost [Next].
func (s *Server) callConnector(ctx context.Context, req *Request) (*connector.Result, error) {
	x := req.exchange
	if x == nil {
		return nil, errors.New("middleware must pass on the request that it was given, or a copy")
	}
	opts := s.callOptions()
	opts.Caller, opts.CallerToken = x.Caller, x.token
	opts.Connecting = x.message.ConnectAnswer == mcp.ElicitationResponseActionAccept
	if s.opts.Tracer != nil {
		opts.Trace = req.Trace
	}
	if x.onProgress != nil {
		opts.Progress = x.progress
	}
	result, err := x.Tool.connector.Call(ctx, x.Tool.Tool.Name, req.Arguments, &opts)
	if err == nil && len(s.opts.Middleware) > 0 {
		x.checked.Store(&connector.Result{
			Content: slices.Clone(result.Content), Structured: slices.Clone(result.Structured), IsError: result.IsError, Meta: maps.Clone(result.Meta),
		})
	}
	return result, err
}

func (s *Server) callOptions() connector.CallOptions {
	return connector.CallOptions{
		Credentials: s.opts.Credentials, Transport: s.opts.Transport, Logger: s.opts.Logger,
		NoRepair: s.opts.NoRepair, Indent: s.opts.Indent,
		MaxDepth: s.opts.Limits.Depth, MaxResultBytes: s.opts.Limits.ResultBytes,
	}
}

// unknownTool is the error of a call to a tool that does not exist, or that
// policy hides. Only the audit can tell the two apart.
type unknownTool struct{ hidden bool }

func (unknownTool) Error() string { return "unknown tool" }

// protocolError is a refusal that the protocol has its own code for.
type protocolError struct {
	code    int
	message string
}

func (e protocolError) Error() string { return e.message }

// displayName bounds a name that a client chose, for replies and records.
func displayName(name string) string {
	if longest := 2 * connector.MaxNameLength; len(name) > longest {
		name = name[:longest] + "…"
	}
	return strings.ToValidUTF8(name, "\uFFFD")
}
