package remote

import (
	"context"
	"crypto/sha256"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcp-connectors/mcp-connectors/credential"
)

// pool keeps one session for each token.
type pool struct {
	opts     *Options
	upstream upstream
	// changed is called when the tools may have changed.
	changed func()

	ctx     context.Context
	cancel  context.CancelCauseFunc
	running sync.WaitGroup
	// lastStart is how long the last successful start took.
	lastStart atomic.Int64

	mu    sync.Mutex
	slots map[tokenHash]*slot
	// listers holds, for each id that the connector is mounted under, the slot
	// that lists its tools. Those stay, as they hear of changes.
	listers map[string]*slot
}

type tokenHash [sha256.Size]byte

// slot is a token's place in the pool. It outlives the sessions that fill it.
type slot struct {
	key      tokenHash
	session  *session
	users    int
	lastUsed time.Time
	idle     *time.Timer
}

func newPool(opts *Options, up upstream, changed func()) *pool {
	p := &pool{opts: opts, upstream: up, changed: changed, slots: map[tokenHash]*slot{}, listers: map[string]*slot{}}
	p.ctx, p.cancel = context.WithCancelCause(context.Background())
	return p
}

// usage says whose session is needed, and what for.
type usage struct {
	token credential.Secret
	renew func(ctx context.Context, rejected credential.Secret) (credential.Credential, error)
	// lister is the connector's id if its tools are being listed.
	lister string
	// repeatable says that the work changes nothing.
	repeatable bool
}

// withSession runs work on the token's session. It tries once more with a renewed
// token and once more on a new session, but never repeats what may have had an effect.
func withSession[T any](ctx context.Context, p *pool, use usage, work func(*session) (T, error)) (result T, err error) {
	for renewed, reconnected := false, false; ; {
		err = p.borrow(ctx, use, func(s *session) (err error) {
			result, err = work(s)
			return err
		})
		switch {
		case err == nil, ctx.Err() != nil, !use.repeatable && !errors.Is(err, errNotRun):
			return result, err
		case isUnauthorized(err) && !renewed && !use.token.IsZero():
			fresh, renewErr := use.renew(ctx, use.token)
			if renewErr != nil {
				return result, mark(renewErr, errNotRun)
			}
			if fresh.Token.Equal(use.token) {
				return result, err
			}
			use.token, renewed = fresh.Token, true
		case errors.Is(err, errGone) && !reconnected:
			reconnected = true
		default:
			return result, err
		}
	}
}

func (p *pool) borrow(ctx context.Context, use usage, work func(*session) error) error {
	held, s, err := p.acquire(use)
	if err != nil {
		return mark(err, errNotRun)
	}
	defer p.release(held, s)
	if err := s.await(ctx); err != nil {
		return mark(err, errNotRun)
	}
	return work(s)
}

// acquire returns a session that may still be starting, so that a slow start
// holds up only its own callers.
func (p *pool) acquire(use usage) (*slot, *session, error) {
	key := sha256.Sum256([]byte(use.token.Reveal()))
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ctx.Err() != nil {
		return nil, nil, errClosed
	}
	held := p.slots[key]
	if held == nil {
		if use.lister == "" && !p.makeRoom() {
			return nil, nil, errFull
		}
		held = &slot{key: key}
		held.idle = time.AfterFunc(p.opts.IdleTimeout, func() { p.expire(held) })
		p.slots[key] = held
	}
	if last := held.session; last == nil || !last.usable() {
		s := newSession(p, use.token)
		held.session = s
		p.running.Go(func() { s.run(last) })
	}
	if use.lister != "" {
		p.listers[use.lister] = held
		held.session.lists.Store(true)
	}
	held.users++
	held.session.users++
	return held, held.session, nil
}

func (p *pool) release(held *slot, s *session) {
	p.mu.Lock()
	defer p.mu.Unlock()
	held.users--
	held.lastUsed = time.Now()
	if s.users--; s.users == 0 && s.retired.Load() {
		s.end(errGone)
	}
}

// makeRoom drops the slot that has been unused longest, if the pool is full.
func (p *pool) makeRoom() bool {
	var oldest *slot
	callers := 0
	for _, held := range p.slots {
		if p.isLister(held) {
			continue
		}
		callers++
		if held.users == 0 && (oldest == nil || held.lastUsed.Before(oldest.lastUsed)) {
			oldest = held
		}
	}
	if callers < p.opts.MaxSessions {
		return true
	}
	if oldest != nil {
		p.drop(oldest)
	}
	return oldest != nil
}

// expire drops a slot that has been idle long enough, or looks again later.
func (p *pool) expire(held *slot) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch left := p.opts.IdleTimeout - time.Since(held.lastUsed); {
	case p.slots[held.key] != held:
	case held.users > 0 || p.isLister(held):
		held.idle.Reset(p.opts.IdleTimeout)
	case left > 0:
		held.idle.Reset(left)
	default:
		p.drop(held)
	}
}

func (p *pool) isLister(held *slot) bool {
	for _, lister := range p.listers {
		if lister == held {
			return true
		}
	}
	return false
}

func (p *pool) drop(held *slot) {
	delete(p.slots, held.key)
	held.idle.Stop()
	held.session.end(errClosed)
}

// close returns once every process and session has ended.
func (p *pool) close() {
	p.mu.Lock()
	p.cancel(errClosed)
	for _, held := range p.slots {
		p.drop(held)
	}
	p.mu.Unlock()
	p.running.Wait()
	p.upstream.close()
}
