// Package memo is a bounded cache of values that are slow to fetch and that expire.
package memo

import (
	"context"
	"sync"
	"time"
)

// evictionSample is how many entries a full cache looks at to find one to drop.
const evictionSample = 8

// Cache fetches each value once, however many ask for it. It keeps no errors.
type Cache[K comparable, V any] struct {
	size int

	mu      sync.RWMutex
	entries map[K]entry[V]
	flights map[K]*flight[V]
}

type entry[V any] struct {
	value V
	until time.Time
}

type flight[V any] struct {
	done  chan struct{}
	value V
	err   error
}

// Fetch returns a value and the time until which it may be used again. It must
// bound its own duration: no waiter's context ends it.
type Fetch[V any] func(context.Context) (V, time.Time, error)

// New returns a cache of at most size values.
func New[K comparable, V any](size int) *Cache[K, V] {
	return &Cache[K, V]{size: size, entries: map[K]entry[V]{}, flights: map[K]*flight[V]{}}
}

// Peek returns the value of key, if there is a current one. Calling it before
// [Cache.Get] spares a hot path the allocation of a [Fetch].
func (c *Cache[K, V]) Peek(key K) (V, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.current(key)
}

func (c *Cache[K, V]) current(key K) (value V, ok bool) {
	if e := c.entries[key]; time.Now().Before(e.until) {
		return e.value, true
	}
	return value, false
}

// Get returns the value of key, and fetches it if need be. When ctx ends it
// returns ctx's error, and the fetch goes on for the others.
func (c *Cache[K, V]) Get(ctx context.Context, key K, fetch Fetch[V]) (V, error) {
	c.mu.Lock()
	value, ok := c.current(key)
	f := c.flights[key]
	if !ok && f == nil {
		f = &flight[V]{done: make(chan struct{})}
		c.flights[key] = f
		go c.fly(context.WithoutCancel(ctx), key, f, fetch)
	}
	c.mu.Unlock()
	if ok {
		return value, nil
	}
	select {
	case <-f.done:
		return f.value, f.err
	case <-ctx.Done():
		return value, ctx.Err()
	}
}

// Forget drops the value of key if spoilt says so.
func (c *Cache[K, V]) Forget(key K, spoilt func(V) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e, ok := c.entries[key]; ok && spoilt(e.value) {
		delete(c.entries, key)
	}
}

func (c *Cache[K, V]) fly(ctx context.Context, key K, f *flight[V], fetch Fetch[V]) {
	defer close(f.done)
	var until time.Time
	f.value, until, f.err = fetch(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.flights, key)
	delete(c.entries, key)
	if f.err != nil {
		return
	}
	if len(c.entries) >= c.size {
		c.evict()
	}
	c.entries[key] = entry[V]{f.value, until}
}

// evict drops the entry that expires first among a few. Maps iterate from a random start.
func (c *Cache[K, V]) evict() {
	var victim K
	seen := 0
	for key, e := range c.entries {
		if seen == 0 || e.until.Before(c.entries[victim].until) {
			victim = key
		}
		if seen++; seen == evictionSample {
			break
		}
	}
	delete(c.entries, victim)
}
