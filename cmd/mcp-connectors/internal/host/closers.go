package host

import (
	"errors"
	"slices"
	"sync"
)

// closers are what has been opened so far, some of it during calls.
type closers struct {
	mu   sync.Mutex
	list []func() error
}

func (c *closers) add(closer func() error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.list = append(c.list, closer)
}

// close runs them, the latest first.
func (c *closers) close() (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, closer := range slices.Backward(c.list) {
		err = errors.Join(err, closer())
	}
	c.list = nil
	return err
}
