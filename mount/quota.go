package mount

import (
	"maps"
	"math"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/mcp-connectors/mcp-connectors/connector"
)

// burstSeconds is how many seconds' worth of calls a caller may make at once.
const burstSeconds = 5

// grace lets a handler that honours its deadline give its own account first.
const grace = 100 * time.Millisecond

// quota knows the requests in flight. It shares out the server's capacity, so
// that one caller cannot starve the rest, and ends the calls that are overdue.
type quota struct {
	limits Limits

	mu sync.Mutex
	// active maps each request to its caller's share, which is nil for an anonymous one.
	active  map[*exchange]*callerQuota
	callers map[string]*callerQuota
	// sweepAt is the size at which callers is next rid of the idle.
	sweepAt int
	// alarm is one timer for all calls. It rings at alarmAt, if that is set.
	alarm   *time.Timer
	alarmAt time.Time
}

type callerQuota struct {
	active int
	rate   *rate.Limiter
}

func newQuota(limits Limits) *quota {
	return &quota{limits: limits, active: map[*exchange]*callerQuota{}, callers: map[string]*callerQuota{}}
}

func (q *quota) take(x *exchange) error {
	key := x.Caller.Key()
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.active) >= q.limits.Calls {
		return q.full()
	}
	var share *callerQuota
	if key != "" {
		if share = q.of(key, x.started); share.active >= q.limits.CallerCalls {
			return connector.Errorf(connector.RateLimited, "you have %d calls in flight, which is the limit; wait for one to finish", q.limits.CallerCalls)
		}
		if !share.rate.Allow() {
			return connector.Errorf(connector.RateLimited, "you are past the limit of %g calls a second; wait %g s and try again", q.limits.CallerRate, math.Ceil(1/q.limits.CallerRate))
		}
		share.active++
	}
	q.active[x] = share
	q.ringAfter(x.ctx.deadline)
	return nil
}

func (q *quota) ringAfter(deadline time.Time) {
	if !q.alarmAt.IsZero() && !deadline.Before(q.alarmAt) {
		return
	}
	if q.alarm != nil {
		q.alarm.Stop()
	}
	q.alarm, q.alarmAt = time.AfterFunc(max(0, time.Until(deadline))+grace, q.ring), deadline
}

func (q *quota) ring() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.alarmAt = time.Time{}
	for x := range q.active {
		if time.Since(x.ctx.deadline) >= grace {
			go x.expire()
		} else {
			q.ringAfter(x.ctx.deadline)
		}
	}
}

func (q *quota) full() error {
	return connector.Errorf(connector.RateLimited, "the server has %d calls in flight, which is its limit; try again shortly", q.limits.Calls)
}

// release frees x's place, if it has one.
func (q *quota) release(x *exchange) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if share := q.active[x]; share != nil {
		share.active--
	}
	delete(q.active, x)
}

// inFlight returns the requests that match.
func (q *quota) inFlight(match func(*exchange) bool) (found []*exchange) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for x := range q.active {
		if match(x) {
			found = append(found, x)
		}
	}
	return found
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
