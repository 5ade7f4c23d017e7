package front

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"
)

// ToolsChanged tells every listening client to list the tools again.
func (e *Engine) ToolsChanged() {
	e.core.SendNotificationToAllClients(mcp.MethodNotificationToolsListChanged, nil)
}

// Listen passes notifications to send until stop is called, for a client of
// the revisions in which everybody listens.
func (e *Engine) Listen(ctx context.Context, send func([]byte)) (stop func()) {
	l := newListener(mcp.SubscriptionFilter{ToolsListChanged: true})
	return e.forward(ctx, l, nil, send)
}

// Subscribe serves a subscriptions/listen on a stream until ctx ends, and returns its reply.
func (e *Engine) Subscribe(ctx context.Context, m *Message, send func([]byte)) []byte {
	l := newListener(mcp.SubscriptionFilter{})
	defer e.forward(ctx, l, json.RawMessage(m.ID), send)()
	reply, _ := e.Handle(e.core.WithContext(ctx, l), m)
	return reply
}

// forward sends l's notifications, marked with the subscription if there is
// one. stop returns once the last has been sent.
func (e *Engine) forward(ctx context.Context, l *listener, subscription json.RawMessage, send func([]byte)) (stop func()) {
	relay := func(n mcp.JSONRPCNotification) {
		if subscription != nil {
			n.Params.Meta = map[string]any{mcp.MetaKeySubscriptionID: subscription}
		}
		if line, err := json.Marshal(n); err == nil {
			send(line)
		}
	}
	_ = e.core.RegisterSession(ctx, l) // Only a repeated id fails, and ids are random.
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case n := <-l.queue:
				relay(n)
			case <-stopping:
				for len(l.queue) > 0 {
					relay(<-l.queue)
				}
				return
			}
		}
	}()
	return func() {
		e.core.UnregisterSession(ctx, l.id)
		close(stopping)
		<-stopped
	}
}

// listener is the session that mcp-go needs in order to notify one stream.
type listener struct {
	id     string
	queue  chan mcp.JSONRPCNotification
	filter atomic.Pointer[mcp.SubscriptionFilter]
}

func newListener(filter mcp.SubscriptionFilter) *listener {
	// When the queue is full, a change is already waiting to be told.
	l := &listener{id: rand.Text(), queue: make(chan mcp.JSONRPCNotification, 4)}
	l.SetSubscriptionFilter(filter)
	return l
}

func (l *listener) SessionID() string                                   { return l.id }
func (l *listener) Initialize()                                         {}
func (l *listener) Initialized() bool                                   { return true }
func (l *listener) NotificationChannel() chan<- mcp.JSONRPCNotification { return l.queue }
func (l *listener) SetSubscriptionFilter(f mcp.SubscriptionFilter)      { l.filter.Store(&f) }
func (l *listener) SubscriptionFilter() (mcp.SubscriptionFilter, bool)  { return *l.filter.Load(), true }
