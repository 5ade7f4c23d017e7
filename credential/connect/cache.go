package connect

import (
	"sync"
	"time"

	"github.com/mcp-connectors/mcp-connectors/credential/connect/internal/store"
)

const (
	// cacheLife bounds how long one replica goes on using what another has changed.
	cacheLife = 5 * time.Second
	cacheSize = 10_000
)

// cache spares most calls the database. That a grant is missing is never
// cached, so a new one works on every replica at once.
type cache struct {
	mu      sync.RWMutex
	entries map[store.Key]entry
	// changes counts this process's writes, so that a read which one has overtaken is not kept.
	changes uint64
}

type entry struct {
	grant *grant
	until time.Time
}

// reading marks the start of a read from the database.
type reading struct {
	began   time.Time
	changes uint64
}

func (c *cache) get(key store.Key, now time.Time) *grant {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if e := c.entries[key]; now.Before(e.until) {
		return e.grant
	}
	return nil
}

func (c *cache) begin(now time.Time) reading {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return reading{now, c.changes}
}

func (c *cache) put(key store.Key, g *grant, read reading) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.entries, key)
	if g == nil || read.changes != c.changes {
		return
	}
	if c.entries == nil || len(c.entries) == cacheSize {
		c.entries = map[store.Key]entry{} // They would all be stale in a few seconds.
	}
	c.entries[key] = entry{g, read.began.Add(cacheLife)}
}

// forget must follow every write to a grant.
func (c *cache) forget(key store.Key) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.changes++
	delete(c.entries, key)
}
