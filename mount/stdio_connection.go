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
	// baton is held by the one goroutine that reads.
	baton *lines.Baton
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
	requests      map[string]*exchange // by id
	stopListening func()
}

func newConnection(ctx context.Context, s *Server) *connection {
	c := &connection{
		server: s, ctx: ctx, requests: map[string]*exchange{},
		work: make(chan func()), idlers: make(chan struct{}, maxIdleWorkers), room: make(chan struct{}, s.opts.Limits.Calls),
	}
	c.draining, c.startDrain = context.WithCancel(ctx)
	return c
}

// read dispatches messages until the stream fails, the connection drains, or
// another goroutine has taken over.
func (c *connection) read(in *lines.Reader) error {
	for release := c.out.Release; in.Ready() || c.baton.Do(release); {
		line, err := in.Next()
		long, tooLong := errors.AsType[*lines.TooLongError](err)
		if err != nil && !tooLong {
			return err
		}
		if !c.enter() {
			break
		}
		c.out.Hold() // The replies to one read go out in one write.
		var quick func()
		if tooLong {
			m := front.ReadEnds(long.Head, long.Tail)
			c.server.newExchange(c.ctx, m, "stdio").auditRefusal(connector.TooLarge)
			c.out.Send(c.server.tooLargeReply(m.ID))
		} else if len(line) > 0 {
			quick = c.dispatch(front.Read(line))
		}
		if c.busy.Done(); quick != nil && !c.baton.Do(quick) {
			break
		}
	}
	return nil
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

var errDuplicateID = errors.New("Request ID is already in use")

// register makes room for a request. It answers a duplicate id itself.
func (c *connection) register(x *exchange) error {
	if !c.takeRoom() {
		return c.server.quota.full()
	}
	c.mu.Lock()
	_, taken := c.requests[string(x.ID)]
	if !taken {
		c.requests[string(x.ID)] = x
		c.busy.Add(1)
	}
	c.mu.Unlock()
	if taken {
		<-c.room
		// A reply with this id would be taken for that of the first request.
		c.out.Send(front.AppendError(nil, nil, mcp.INVALID_REQUEST, errDuplicateID.Error()))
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
		c.out.Release()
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
		c.out.Send(out.reply.data)
	}
	out.reply.recycle()
	<-c.room
	c.busy.Done()
}

// assign returns job if it is quick, and otherwise gives it to an idle worker or a new one.
func (c *connection) assign(job func(), quick bool) func() {
	if quick {
		return job
	}
	select {
	case c.work <- job:
	default:
		go c.labour(job)
	}
	return nil
}

func (c *connection) labour(job func()) {
	for growStack(); job != nil; {
		job()
		select {
		case c.idlers <- struct{}{}:
			job = <-c.work
			<-c.idlers
		default:
			return
		}
	}
}

// listen starts telling a client of the older revisions when the tools change.
func (c *connection) listen() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.server.live && c.stopListening == nil {
		c.stopListening = c.server.engine.Listen(c.ctx, c.out.Send)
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
	c.out.Drain()
}

// abort ends the requests in flight without waiting for their handlers.
func (c *connection) abort() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, x := range c.requests {
		go func() {
			x.abandon()
			x.ctx.cancel()
		}()
	}
}
