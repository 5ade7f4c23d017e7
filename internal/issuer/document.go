package issuer

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/mcp-connectors/mcp-connectors/credential"
)

// RetryAfter is how long a failed fetch is remembered, and how often a doubt
// about a document makes us fetch it again.
const RetryAfter = 5 * time.Second

// document is something that the issuer publishes, fetched by one request at a time.
type document[T any] struct {
	fetch func(context.Context) (T, error)
	// A value is fetched again once it is older than fresh. While that fails, it
	// serves until it is older than usable.
	fresh, usable time.Duration

	mu      sync.Mutex
	value   T
	fetched time.Time
	err     error // of the latest fetch
	// extra limits the fetches that follow a failure or a doubt.
	extra *rate.Limiter
	// flight is closed when the fetch under way ends. It is nil if there is none.
	flight chan struct{}
}

func newDocument[T any](fetch func(context.Context) (T, error), fresh, usable time.Duration) *document[T] {
	return &document[T]{fetch: fetch, fresh: fresh, usable: usable, extra: rate.NewLimiter(rate.Every(RetryAfter), 2)}
}

func (d *document[T]) get(ctx context.Context) (T, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if time.Since(d.fetched) < d.fresh {
		return d.value, nil
	}
	if d.flight == nil && (d.err == nil || d.extra.Allow()) {
		d.start(ctx)
	}
	serves := func() bool { return time.Since(d.fetched) < d.usable }
	if d.err != nil && serves() {
		return d.value, nil // Nobody waits for an issuer that is known to be down.
	}
	if err := d.wait(ctx); err != nil {
		return *new(T), err
	}
	if serves() {
		return d.value, nil
	}
	return *new(T), d.err
}

// doubt returns a newer value if it may fetch one, and else the outcome of the latest fetch.
func (d *document[T]) doubt(ctx context.Context) (T, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.flight == nil && d.extra.Allow() {
		d.start(ctx)
	}
	if err := d.wait(ctx); err != nil {
		return *new(T), err
	}
	return d.value, d.err
}

// start begins a fetch that outlives ctx, since others may come to wait for it.
func (d *document[T]) start(ctx context.Context) {
	d.flight = make(chan struct{})
	go func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
		defer cancel()
		value, err := d.fetch(ctx)
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.err = err; err == nil {
			d.value, d.fetched = value, time.Now()
		}
		close(d.flight)
		d.flight = nil
	}()
}

// wait lets go of mu until the fetch under way, if any, has ended.
func (d *document[T]) wait(ctx context.Context) error {
	flight := d.flight
	if flight == nil {
		return nil
	}
	d.mu.Unlock()
	defer d.mu.Lock()
	select {
	case <-flight:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("%w: %w", credential.ErrUnavailable, ctx.Err())
	}
}
