package mount

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/mount/internal/front"
	"github.com/mcp-connectors/mcp-connectors/mount/internal/lines"
)

const (
	// patience is how long reading pauses for a full connection to answer
	// something. A burst of quick calls is thus slowed and not refused, while
	// behind slow ones a cancellation is soon read.
	patience = 250 * time.Millisecond
	// maxIdleWorkers bounds the goroutines that are kept for their grown stacks.
	maxIdleWorkers = 64
)

// connection is one client on a pair of streams.
type connection struct {
	server *Server
	// ctx has the host's values and never ends: each request is cancelled singly.
	ctx context.Context
	out *lines.Writer
	// work hands a request to an idle worker; idlers holds a token for each.
	work   chan func()
	idlers chan struct{}
	// room holds a token for each request until its reply is out.
	room chan struct{}
	// stalled is the reader's own: it has run out of patience.
	stalled bool
	// draining ends once no more requests are taken.
	draining   context.Context
	startDrain context.CancelFunc
	busy       sync.WaitGroup

	mu            sync.Mutex
	requests      map[string]request // by id
	stopListening func()
}

// request is a request in flight. Only a call has an exchange.
type request struct {
	cancel   context.CancelFunc
	exchange *exchange
}

func newConnection(ctx context.Context, s *Server) *connection {
	c := &connection{
		server: s, ctx: ctx, requests: map[string]request{},
		work: make(chan func()), idlers: make(chan struct{}, maxIdleWorkers), room: make(chan struct{}, s.opts.Limits.Calls),
	}
	c.draining, c.startDrain = context.WithCancel(ctx)
	return c
}

func (c *connection) send(line []byte) { c.out.Send(line, len(c.room) > 1) }

// read dispatches messages until the stream ends or the connection drains.
func (c *connection) read(in *lines.Reader) error {
	for {
		line, err := in.Next()
		long, tooLong := errors.AsType[*lines.TooLongError](err)
		if err != nil && !tooLong {
			return err
		}
		if !c.enter() {
			return nil
		}
		if tooLong {
			m := front.ReadEnds(long.Head, long.Tail)
			c.server.newExchange(c.ctx, m, "stdio").auditRefusal(connector.TooLarge)
			c.send(c.server.tooLargeReply(m.ID))
		} else {
			c.dispatch(front.Read(line))
		}
		c.busy.Done()
	}
}

// enter counts the reader as busy, unless the connection is draining.
func (c *connection) enter() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.draining.Err() != nil {
		return false
	}
	c.busy.Add(1)
	return true
}

func (c *connection) dispatch(m *front.Message) {
	s := c.server
	switch {
	case m.ID == nil && m.Method == mcp.MethodNotificationCancelled:
		c.mu.Lock()
		defer c.mu.Unlock()
		if named, ok := c.requests[string(m.Cancels)]; ok {
			named.cancel()
		}
		return
	case m.ID == nil && m.Method == mcp.MethodNotificationInitialized:
		c.listen()
	case m.ID != nil && m.Method == mcp.MethodSubscriptionsListen:
		c.startRequest(m, func(ctx context.Context) []byte {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(c.draining, cancel)()
			return s.engine.Subscribe(ctx, m, c.send)
		})
		return
	}
	switch reply, admitted := s.engine.Handle(c.ctx, m); {
	case admitted && m.Method == mcp.MethodToolsCall:
		c.startCall(m)
	case admitted:
		c.startRequest(m, func(ctx context.Context) []byte { return s.listTools(ctx, m).reply.data })
	case reply != nil:
		s.newExchange(c.ctx, m, "stdio").auditRefusal(connector.InvalidInput)
		c.send(reply)
	}
}

func (c *connection) startCall(m *front.Message) {
	x := c.server.newExchange(c.ctx, m, "stdio")
	switch err := c.register(m, request{x.cancel, x}); {
	case errors.Is(err, errDuplicateID):
		x.auditRefusal(connector.InvalidInput)
	case err != nil:
		x.onOutcome = func(out outcome) { c.send(out.reply.data) }
		x.refuse(err)
	default:
		if m.ProgressToken != nil {
			x.onProgress = func(p connector.Progress) { c.send(m.ProgressJSON(p)) }
		}
		c.spawn(x.run)
	}
}

// startRequest runs a request other than a call that may have to wait.
func (c *connection) startRequest(m *front.Message, answer func(context.Context) []byte) {
	ctx, cancel := context.WithCancel(c.ctx)
	if err := c.register(m, request{cancel: cancel}); err != nil {
		cancel()
		if !errors.Is(err, errDuplicateID) {
			c.send(front.AppendError(nil, m.ID, mcp.INTERNAL_ERROR, err.Error()))
		}
		return
	}
	c.spawn(func() {
		defer cancel()
		reply := answer(ctx)
		c.complete(m, outcome{reply: &buffer{reply}, cancelled: ctx.Err() != nil})
	})
}

var errDuplicateID = errors.New("Request ID is already in use")

// register makes room for a request. It answers a duplicate id itself.
func (c *connection) register(m *front.Message, r request) error {
	if !c.takeRoom() {
		return c.server.quota.full()
	}
	if r.exchange != nil {
		r.exchange.onOutcome = func(out outcome) { c.complete(m, out) }
	}
	c.mu.Lock()
	_, taken := c.requests[string(m.ID)]
	if !taken {
		c.requests[string(m.ID)] = r
		c.busy.Add(1)
	}
	c.mu.Unlock()
	if taken {
		<-c.room
		// A reply with this id would be taken for that of the first request.
		c.send(front.AppendError(nil, nil, mcp.INVALID_REQUEST, errDuplicateID.Error()))
		return errDuplicateID
	}
	return nil
}

func (c *connection) takeRoom() bool {
	select {
	case c.room <- struct{}{}:
		c.stalled = false
	default:
		if c.stalled {
			return false
		}
		select {
		case c.room <- struct{}{}:
		case <-time.After(patience):
			c.stalled = true
		}
	}
	return !c.stalled
}

// complete ends a registered request. A cancelled one gets no reply.
func (c *connection) complete(m *front.Message, out outcome) {
	c.mu.Lock()
	delete(c.requests, string(m.ID))
	c.mu.Unlock()
	if !out.cancelled && len(out.reply.data) > 0 {
		c.send(out.reply.data)
	}
	out.reply.recycle()
	<-c.room
	c.busy.Done()
}

// spawn runs job on an idle worker or a new one.
func (c *connection) spawn(job func()) {
	select {
	case c.work <- job:
		return
	default:
	}
	go func() {
		for job != nil {
			job()
			select {
			case c.idlers <- struct{}{}:
				job = <-c.work
				<-c.idlers
			default:
				return
			}
		}
	}()
}

// listen starts telling a client of the older revisions when the tools change.
func (c *connection) listen() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.server.live && c.stopListening == nil {
		c.stopListening = c.server.engine.Listen(c.ctx, c.send)
	}
}

// drain takes no more requests, and returns once all are answered.
func (c *connection) drain() {
	c.mu.Lock()
	c.startDrain()
	c.mu.Unlock()
	c.busy.Wait()
	close(c.work)
	if c.stopListening != nil {
		c.stopListening()
	}
}

// abort ends the requests in flight without waiting for their handlers.
func (c *connection) abort() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, r := range c.requests {
		if r.exchange == nil {
			r.cancel()
		} else {
			go r.exchange.abandon()
		}
	}
}
