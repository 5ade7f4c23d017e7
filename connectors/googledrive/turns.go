package googledrive

import (
	"context"
	"sync"
)

// turns lets one call at a time work on a key. It remembers only the keys in use.
type turns struct {
	held sync.Map // from a key to a channel that is closed when its turn ends
}

// take waits for key to be free, or for ctx to end.
func (t *turns) take(ctx context.Context, key string) (done func(), err error) {
	mine := make(chan struct{})
	for {
		other, busy := t.held.LoadOrStore(key, mine)
		if !busy {
			return func() { t.held.Delete(key); close(mine) }, nil
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
