package mount

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/credential"
	"github.com/mcp-connectors/mcp-connectors/internal/incident"
)

// Event is the record of one attempted call. It holds no arguments, results or secrets.
type Event struct {
	// Time is when the call arrived.
	Time   time.Time
	Caller credential.Caller
	// ConnectorID is empty if there is no such tool.
	ConnectorID string
	// Tool is the name that was called.
	Tool     string
	Outcome  Outcome
	Duration time.Duration
	// Reference is unique to the call. For an internal error it is the one that
	// the client and the log were given.
	Reference string
}

// Outcome is one of the values below, or the [connector.Code] of a failure.
type Outcome string

// The outcomes that are not error codes.
const (
	OutcomeOK        Outcome = "ok"
	OutcomeToolError Outcome = "tool_error" // Another server's isError result was relayed.
	OutcomeCancelled Outcome = "cancelled"  // The caller gave up, and the handler did not succeed.
)

// Tracer follows calls from routing to outcome. Package telemetry has a ready one.
type Tracer interface {
	// StartCall returns the context to run the call in, and a function to call
	// at its end. What it leaves in req.Trace is passed on to upstreams.
	StartCall(ctx context.Context, req *Request) (context.Context, func(Event))
}

// LogAudit returns an Options.Audit that logs each event at level Info, with
// the call's time as the record's.
func LogAudit(logger *slog.Logger) func(context.Context, Event) {
	return func(ctx context.Context, e Event) {
		if !logger.Enabled(ctx, slog.LevelInfo) {
			return
		}
		record := slog.NewRecord(e.Time, slog.LevelInfo, "tool call", 0)
		record.AddAttrs(
			slog.GroupAttrs("caller", slog.String("issuer", e.Caller.Issuer), slog.String("subject", e.Caller.Subject), slog.String("client_id", e.Caller.ClientID)),
			slog.String("connector", e.ConnectorID), slog.String("tool", e.Tool), slog.String("outcome", string(e.Outcome)),
			slog.Float64("duration_ms", float64(e.Duration.Microseconds())/1000), slog.String("reference", e.Reference))
		if err := logger.Handler().Handle(ctx, record); err != nil {
			slog.ErrorContext(ctx, "an audit event was not written", "reference", e.Reference, "cause", err)
		}
	}
}

func (x *exchange) audit(out *outcome) {
	opts := &x.server.opts
	if opts.Audit == nil && x.endSpan == nil {
		return
	}
	event := Event{Time: x.started, Caller: x.Caller, Tool: displayName(x.Name), Outcome: out.label(), Duration: time.Since(x.started)}
	if x.Tool != nil {
		event.ConnectorID = x.Tool.ConnectorID
	}
	if out.err != nil && out.err.Reference != "" {
		event.Reference = out.err.Reference
	} else {
		event.Reference = incident.NewReference()
	}
	defer func() {
		if cause := recover(); cause != nil {
			opts.Logger.Error("the audit or tracer panicked", "reference", event.Reference, "cause", fmt.Sprint(cause))
		}
	}()
	if x.endSpan != nil {
		defer x.endSpan(event)
	}
	if opts.Audit != nil {
		opts.Audit(context.WithoutCancel(x.ctx.parent), event)
	}
}

func (out *outcome) label() Outcome {
	switch {
	case out.err == nil && out.result.IsError:
		return OutcomeToolError
	case out.err == nil:
		return OutcomeOK
	case out.hidden:
		return Outcome(connector.Forbidden)
	case out.cancelled && out.err.Code == connector.Unavailable:
		return OutcomeCancelled
	}
	return Outcome(out.err.Code)
}

// auditRefusal records a message that a transport has turned away and answered
// itself, if that message is a call.
func (x *exchange) auditRefusal(code connector.Code) {
	if x.message.Method == mcp.MethodToolsCall {
		x.onOutcome = func(outcome) {}
		x.refuse(&connector.Error{Code: code})
	}
}
