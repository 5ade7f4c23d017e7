package mount

import (
	"context"
	"errors"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/mount/internal/front"
)

// The reader itself runs a call of at most quickBytes to a tool that took at
// most quickTime in one of its last two.
const (
	quickBytes = 4 << 10
	quickTime  = 200 * time.Microsecond
)

// dispatch deals with m, or returns quick work for the reader to do.
func (c *connection) dispatch(m *front.Message) (quick func()) {
	s := c.server
	switch {
	case m.ID == nil && m.Method == mcp.MethodNotificationCancelled:
		c.mu.Lock()
		defer c.mu.Unlock()
		if named := c.requests[string(m.Cancels)]; named != nil {
			named.ctx.cancel()
		}
		return nil
	case m.ID == nil && m.Method == mcp.MethodNotificationInitialized:
		c.listen()
	case m.ID != nil && m.Method == mcp.MethodSubscriptionsListen:
		return c.startRequest(m, false, func(ctx context.Context) *buffer {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(c.draining, cancel)()
			return &buffer{s.engine.Subscribe(ctx, m, c.out.Send)}
		})
	}
	switch reply, admitted := s.engine.Handle(c.ctx, m); {
	case admitted && m.Method == mcp.MethodToolsCall:
		return c.startCall(m)
	case admitted:
		ready := s.opts.Policy == nil && !s.catalog.Load().pending
		return c.startRequest(m, ready, func(ctx context.Context) *buffer { return s.listTools(ctx, m).reply })
	case reply != nil:
		s.newExchange(c.ctx, m, "stdio").auditRefusal(connector.InvalidInput)
		c.out.Send(reply)
	}
	return nil
}

func (c *connection) startCall(m *front.Message) (quick func()) {
	x := c.server.newExchange(c.ctx, m, "stdio")
	x.onOutcome = func(out outcome) { c.complete(m, out) }
	if m.ProgressToken != nil {
		x.onProgress = func(p connector.Progress) { c.out.Send(m.ProgressJSON(p)) }
	}
	switch err := c.register(x); {
	case errors.Is(err, errDuplicateID):
		x.auditRefusal(connector.InvalidInput)
		return nil
	case err != nil:
		x.onOutcome = func(out outcome) { c.out.Send(out.reply.data) }
		x.refuse(err)
		return nil
	}
	tool := c.server.catalog.Load().byName[m.Name]
	if tool == nil || len(m.Raw) > quickBytes {
		return c.assign(x.run, false)
	}
	// Counting this call first sends later ones to workers, should it be slow.
	return c.assign(func() {
		began := time.Now()
		if x.run(); time.Since(began) <= quickTime {
			tool.sinceQuick.Store(0)
		}
	}, tool.sinceQuick.Add(1) <= 2)
}

// startRequest runs a request other than a call.
func (c *connection) startRequest(m *front.Message, quick bool, answer func(context.Context) *buffer) func() {
	x := c.server.newErrand(c.ctx, m)
	x.ctx.deadline = x.started.AddDate(100, 0, 0) // A subscription has none.
	if err := c.register(x); err != nil {
		if !errors.Is(err, errDuplicateID) {
			c.out.Send(front.AppendError(nil, m.ID, mcp.INTERNAL_ERROR, err.Error()))
		}
		return nil
	}
	return c.assign(func() {
		defer x.ctx.cancel()
		reply := answer(&x.ctx)
		c.complete(m, outcome{reply: reply, cancelled: x.ctx.Err() != nil})
	}, quick)
}
