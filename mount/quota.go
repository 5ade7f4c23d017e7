package mount

import (
	"maps"
	"math"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/credential"
)

// burstSeconds is how many seconds' worth of calls a caller may make at once.
const burstSeconds = 5

// quota shares out the server's capacity, so that one caller cannot starve the rest.
type quota struct {
	limits Limits

	mu      sync.Mutex
	active  int
	callers map[string]*callerQuota
	// sweepAt is the size at which callers is next rid of the idle.
	sweepAt int
}

type callerQuota struct {
	active int
	rate   *rate.Limiter
}

// slot is one call's share of a quota. The zero slot holds nothing.
type slot struct {
	held   bool
	caller *callerQuota
}

func (q *quota) take(caller credential.Caller, now time.Time) (slot, error) {
	key := caller.Key()
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.active >= q.limits.Calls {
		return slot{}, q.full()
	}
	taken := slot{held: true}
	if key != "" {
		taken.caller = q.of(key, now)
		if taken.caller.active >= q.limits.CallerCalls {
			return slot{}, connector.Errorf(connector.RateLimited, "you have %d calls in flight, which is the limit; wait for one to finish", q.limits.CallerCalls)
		}
		if !taken.caller.rate.Allow() {
			return slot{}, connector.Errorf(connector.RateLimited, "you are past the limit of %g calls a second; wait %g s and try again", q.limits.CallerRate, math.Ceil(1/q.limits.CallerRate))
		}
		taken.caller.active++
	}
	q.active++
	return taken, nil
}

func (q *quota) full() error {
	return connector.Errorf(connector.RateLimited, "the server has %d calls in flight, which is its limit; try again shortly", q.limits.Calls)
}

func (q *quota) release(taken slot) {
	if !taken.held {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.active--
	if taken.caller != nil {
		taken.caller.active--
	}
}

func (q *quota) of(key string, now time.Time) *callerQuota {
	if known := q.callers[key]; known != nil {
		return known
	}
	burst := int(min(max(1, burstSeconds*q.limits.CallerRate), math.MaxInt32))
	if len(q.callers) >= q.sweepAt {
		// A caller with nothing in flight and a full bucket is the same as a new one.
		maps.DeleteFunc(q.callers, func(_ string, c *callerQuota) bool {
			return c.active == 0 && c.rate.TokensAt(now) >= float64(burst)
		})
		q.sweepAt = 1024 + 2*len(q.callers)
	}
	q.callers[key] = &callerQuota{rate: rate.NewLimiter(rate.Limit(q.limits.CallerRate), burst)}
	return q.callers[key]
}
