package mount

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"net/http"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/credential"
	"github.com/mcp-connectors/mcp-connectors/mount/internal/front"
)

// exchange is one call from its arrival to its one outcome. A transport fills
// in token, header and the callbacks, then calls run, wait or refuse.
type exchange struct {
	Request
	server  *Server
	message *front.Message
	token   credential.Secret
	header  http.Header
	// onProgress may be nil. onOutcome is called exactly once, and last.
	onProgress func(connector.Progress)
	onOutcome  func(outcome)

	ctx     callContext
	started time.Time
	// checked is a copy of the connector's result, to tell whether middleware changed it.
	checked atomic.Pointer[connector.Result]

	// mu lets another goroutine finish the call while its handler is still running.
	mu       sync.Mutex
	finished bool
	endSpan  func(Event)

	// sending puts progress before the reply. It is held while a client is slow to read.
	sending  sync.Mutex
	reported float64
}

func (s *Server) newExchange(parent context.Context, m *front.Message, transport string) *exchange {
	x := &exchange{server: s, message: m, started: time.Now(), reported: math.Inf(-1)}
	x.Request = Request{
		Name: m.Name, Arguments: m.Arguments, Trace: m.Trace,
		Transport: transport, ID: json.RawMessage(m.ID), Protocol: m.Version, exchange: x,
	}
	x.Caller, _ = callerOf(parent)
	x.ctx.parent, x.ctx.deadline = parent, x.started.Add(s.opts.Limits.CallTimeout)
	if sooner, ok := parent.Deadline(); ok && sooner.Before(x.ctx.deadline) {
		x.ctx.deadline = sooner
	}
	return x
}

// newErrand returns an exchange for a request that is not a call: it has a
// context and can hold a place, but has no outcome to report.
func (s *Server) newErrand(parent context.Context, m *front.Message) *exchange {
	x := s.newExchange(parent, m, "")
	x.finished = true
	return x
}

// start runs the call on a new goroutine, so that a handler that never returns
// cannot hold this one.
func (x *exchange) start() {
	go func() {
		growStack()
		x.run()
	}()
}

// growStack grows a new goroutine's stack in one cheap step. Left to itself it
// doubles three times from deep inside a call, which costs more than the call.
//
//go:noinline
func growStack() {
	var frame [10 << 10]byte
	runtime.KeepAlive(&frame)
}

// wait runs the call until it ends or its caller gives up. progress, which may
// be nil, runs on this goroutine.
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
	x.start()
	for ended := x.ctx.parent.Done(); ; {
		select {
		case out := <-done:
			return out
		case p := <-reports:
			progress(p)
		case <-ended:
			if errors.Is(x.ctx.parent.Err(), context.Canceled) {
				// The call keeps its place, and is audited, when its handler is done.
				return outcome{err: cancelledError(), cancelled: true}
			}
			ended = nil
			x.expire()
		}
	}
}

// routed records the tool, which may be nil, and starts the call's span.
func (x *exchange) routed(tool *Tool) (ctx context.Context) {
	ctx = &x.ctx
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

// expire and abandon end a call whose handler may still be running.
func (x *exchange) expire() { x.finish(nil, context.DeadlineExceeded, true) }

func (x *exchange) abandon() {
	x.finish(nil, connector.Errorf(connector.Unavailable, "the server is shutting down; a write may still have taken effect"), true)
}

// finish ends the call, the first time that it is called: encode, audit, reply.
// stranded says that run may never return.
func (x *exchange) finish(result *connector.Result, err error, stranded bool) {
	x.mu.Lock()
	again := x.finished
	x.finished = true
	x.mu.Unlock()
	if again {
		return
	}
	out := x.conclude(result, err)
	out.stranded = stranded
	x.ctx.cancel()
	x.audit(&out)
	x.server.quota.release(x)
	x.sending.Lock()
	defer x.sending.Unlock()
	x.onOutcome(out)
}
