package remote

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcp-connectors/mcp-connectors/credential"
)

// upstream is a command or an endpoint.
type upstream interface {
	// connect opens s.transport and shakes hands, within ctx. wait blocks until
	// s has ended and is freed, and says how. It is nil if there is nothing to free.
	connect(ctx context.Context, s *session) (wait func() error, err error)
	close()
}

// stableAfter is how long a session must have run for its end not to count towards a crash loop.
const stableAfter = 10 * time.Second

// session is one process, or one HTTP session, with one token.
type session struct {
	opts   *Options
	pool   *pool
	token  credential.Secret
	redact redactor
	// output is what a process last printed.
	output tail

	// ctx ends with the session, and has the reason as its cause.
	ctx context.Context
	end context.CancelCauseFunc
	// retired is set when the session takes no new work. It ends with its last user.
	retired atomic.Bool
	users   int // under pool.mu
	// lists is set once the session is used to list tools.
	lists      atomic.Bool
	subscribed sync.Once

	// These are fixed once ready is closed.
	ready        chan struct{}
	startErr     error
	transport    transport.BidirectionalInterface
	version      string
	capabilities mcp.ServerCapabilities
	timeouts     int // starts in a row that ran out of time

	// These are fixed once freed is closed.
	freed    chan struct{}
	failures int // short-lived sessions in a row
	endedAt  time.Time

	inFlight
	probing atomic.Bool
}

func newSession(p *pool, token credential.Secret) *session {
	s := &session{opts: p.opts, pool: p, token: token, redact: newRedactor(token), ready: make(chan struct{}), freed: make(chan struct{})}
	s.ctx, s.end = context.WithCancelCause(p.ctx)
	return s
}

func (s *session) usable() bool { return s.ctx.Err() == nil && !s.retired.Load() }

func (s *session) modern() bool { return mcp.IsModernProtocol(s.version) }

// run is the session's whole life. last is the session that it replaces, or nil.
func (s *session) run(last *session) {
	if last != nil {
		s.succeed(last)
	}
	began, limit := time.Now(), s.startLimit()
	ctx, cancel := context.WithTimeout(s.ctx, limit)
	defer cancel()
	wait, err := s.pool.upstream.connect(ctx, s)
	if err != nil {
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			s.timeouts++
			err = fmt.Errorf("the upstream did not answer within %v", limit)
		} else if s.ctx.Err() != nil {
			err = context.Cause(s.ctx)
		}
		s.startErr = s.output.explain(s.redact.error(err))
		s.end(s.startErr)
	} else {
		s.pool.lastStart.Store(int64(time.Since(began)))
	}
	close(s.ready)
	var ending error
	if wait != nil {
		ending = wait()
	}

	s.failures, s.endedAt = s.failures+1, time.Now()
	if err == nil && time.Since(began) > stableAfter {
		s.failures = 0
	}
	close(s.freed)
	if cause := context.Cause(s.ctx); err == nil && !errors.Is(cause, errClosed) {
		if errors.Is(cause, errHung) {
			ending = cause
		}
		s.opts.Logger.Warn("lost the upstream; reconnecting when it is next needed", "cause", s.output.explain(ending).Error())
		s.toolsChanged()
	}
}

// startLimit grows for an upstream that has shown itself slow to start, as npx
// is while it downloads, and which would otherwise never get through.
func (s *session) startLimit() time.Duration {
	const maxDoublings = 3
	usual := time.Duration(s.pool.lastStart.Load())
	return min(max(s.opts.Timeout<<min(s.timeouts, maxDoublings), 2*usual), s.opts.Timeout<<maxDoublings)
}

// succeed takes over last's record of failures. A process also waits for the
// last one to be gone, since it may need the same files or ports.
func (s *session) succeed(last *session) {
	<-last.ready
	if last.startErr != nil {
		s.timeouts = last.timeouts
	}
	if s.opts.URL == "" {
		<-last.freed
		s.failures = last.failures
		pause(s.ctx, restartDelay(s.failures)-time.Since(last.endedAt))
	}
}

// restartDelay is the pause after that many short-lived processes in a row.
func restartDelay(failures int) time.Duration {
	if failures < 2 {
		return 0
	}
	return min(25*time.Millisecond<<min(failures, 8), 5*time.Second)
}

// await returns once the session has started.
func (s *session) await(ctx context.Context) error {
	select {
	case <-s.ready:
		return s.startErr
	case <-ctx.Done():
		return s.output.explain(errors.New("the upstream has not answered yet"))
	}
}

// handshake agrees on a protocol revision over t, and makes it the session's
// transport. It offers each of the versions in turn, and then goes by era.
func (s *session) handshake(ctx context.Context, t transport.BidirectionalInterface, era client.ClientOption, versions ...string) (err error) {
	t.SetNotificationHandler(s.notified)
	t.SetRequestHandler(answer)
	if err := t.Start(s.ctx); err != nil {
		return err
	}
	// A second client would repeat request ids, and the transport can lose the
	// answer to a repeated one.
	c := client.NewClient(t, era)
	for _, version := range append(versions, "") {
		var agreed *mcp.InitializeResult
		agreed, err = c.Initialize(ctx, mcp.InitializeRequest{Params: mcp.InitializeParams{ProtocolVersion: version, ClientInfo: clientInfo()}})
		if err == nil {
			s.transport, s.version, s.capabilities = t, agreed.ProtocolVersion, agreed.Capabilities
			return nil
		}
		if errors.Is(err, errGone) || ctx.Err() != nil {
			break
		}
	}
	return err
}

func clientInfo() mcp.Implementation {
	return mcp.Implementation{Name: "mcp-connectors", Version: "1.0.0"}
}

// pause reports whether d passed before ctx ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
