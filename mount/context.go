package mount

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// callContext is [context.WithDeadline], put off until somebody waits on it.
// A timer is a good part of the cost of a call that never waits.
type callContext struct {
	parent   context.Context
	deadline time.Time

	mu        sync.Mutex
	cancelled bool
	armed     atomic.Pointer[armedContext]
}

type armedContext struct {
	context.Context
	cancel context.CancelFunc
}

func (c *callContext) Deadline() (time.Time, bool) { return c.deadline, true }

func (c *callContext) Done() <-chan struct{} { return c.arm().Done() }

func (c *callContext) Err() error {
	c.mu.Lock()
	alive := !c.cancelled && c.armed.Load() == nil
	c.mu.Unlock()
	if alive && c.parent.Err() == nil && time.Until(c.deadline) > 0 {
		return nil
	}
	return c.arm().Err() // From here on, one context keeps Err and Done in step.
}

func (c *callContext) Value(key any) any {
	if armed := c.armed.Load(); armed != nil {
		return armed.Value(key)
	}
	return c.parent.Value(key)
}

func (c *callContext) String() string { return "mount.callContext" }

func (c *callContext) arm() *armedContext {
	if armed := c.armed.Load(); armed != nil {
		return armed
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.armed.Load() == nil {
		armed := &armedContext{}
		if c.cancelled {
			armed.Context, armed.cancel = context.WithCancel(c.parent)
			armed.cancel()
		} else {
			armed.Context, armed.cancel = context.WithDeadline(c.parent, c.deadline)
		}
		c.armed.Store(armed)
	}
	return c.armed.Load()
}

func (c *callContext) cancel() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if armed := c.armed.Load(); armed != nil {
		armed.cancel()
	} else {
		c.cancelled = true
	}
}
