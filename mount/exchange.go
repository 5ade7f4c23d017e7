package mount

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/credential"
	"github.com/mcp-connectors/mcp-connectors/mount/internal/front"
)

// exchange is one call from its arrival to its one outcome. A transport fills
// in the fields above mu, then calls run, wait or refuse.
type exchange struct {
	Request
	server  *Server
	message *front.Message
	token   credential.Secret
	header  http.Header
	// onProgress may be nil. onOutcome is called exactly once, and last.
	onProgress func(connector.Progress)
	onOutcome  func(outcome)

	parent, ctx       context.Context
	cancel            context.CancelFunc
	started, deadline time.Time

	// checked is a copy of the connector's result, to tell whether middleware changed it.
	checked atomic.Pointer[connector.Result]

	// mu lets a timer finish the call while its handler is still running.
	mu       sync.Mutex
	finished bool
	endSpan  func(Event)

	// sending puts progress before the reply. It is held while a client is slow to read.
	sending  sync.Mutex
	reported float64
}

func (s *Server) newExchange(parent context.Context, m *front.Message, transport string) *exchange {
	x := &exchange{server: s, parent: parent, message: m, started: time.Now(), reported: math.Inf(-1)}
	x.Request = Request{
		Name: m.Name, Arguments: m.Arguments, Trace: m.Trace,
		Transport: transport, ID: json.RawMessage(m.ID), Protocol: m.Version, exchange: x,
	}
	x.Caller, _ = callerOf(parent)
	x.deadline = x.started.Add(s.opts.Limits.CallTimeout)
	x.ctx, x.cancel = context.WithDeadline(parent, x.deadline)
	return x
}

// wait runs the call on another goroutine, so that a handler that never returns
// cannot hold this one. progress, which may be nil, runs on this one.
func (x *exchange) wait(progress func(connector.Progress)) outcome {
	done := make(chan outcome, 1)
	x.onOutcome = func(out outcome) { done <- out }
	var reports chan connector.Progress
	if progress != nil {
		reports = make(chan connector.Progress)
		x.onProgress = func(p connector.Progress) {
			select {
			case reports <- p:
			case <-x.ctx.Done():
			}
		}
	}
	go x.run()
	for ended := x.parent.Done(); ; {
		select {
		case out := <-done:
			return out
		case p := <-reports:
			progress(p)
		case <-ended:
			if errors.Is(x.parent.Err(), context.Canceled) {
				// The call keeps its place, and is audited, when its handler is done.
				return outcome{err: cancelledError(), cancelled: true}
			}
			ended = nil
			x.expire()
		}
	}
}

// routed records the tool, which may be nil, and starts the call's span.
func (x *exchange) routed(ctx context.Context, tool *Tool) context.Context {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.finished {
		return ctx
	}
	x.Tool = tool
	if tracer := x.server.opts.Tracer; tracer != nil {
		req := x.Request
		req.Name = displayName(req.Name)
		ctx, x.endSpan = tracer.StartCall(ctx, &req)
		x.Trace = req.Trace
	}
	return ctx
}

func (x *exchange) takePlace() error {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.finished {
		return context.DeadlineExceeded
	}
	return x.server.quota.take(x)
}

// progress passes on a report, unless the protocol forbids it: progress must
// grow, be a JSON number, and end with the call.
func (x *exchange) progress(p connector.Progress) {
	x.sending.Lock()
	defer x.sending.Unlock()
	if x.ctx.Err() == nil && p.Done > x.reported && !math.IsInf(p.Done, 0) && !math.IsInf(p.Total, 0) {
		x.reported = p.Done
		x.onProgress(p)
	}
}

func (x *exchange) expire() { x.finish(nil, context.DeadlineExceeded) }

func (x *exchange) abandon() {
	x.finish(nil, connector.Errorf(connector.Unavailable, "the server is shutting down; a write may still have taken effect"))
}

// finish ends the call, the first time that it is called: encode, audit, reply.
func (x *exchange) finish(result *connector.Result, err error) {
	x.mu.Lock()
	again := x.finished
	x.finished = true
	x.mu.Unlock()
	if again {
		return
	}
	out := x.conclude(result, err)
	x.cancel()
	x.audit(&out)
	x.server.quota.release(x)
	x.sending.Lock()
	defer x.sending.Unlock()
	x.onOutcome(out)
}
