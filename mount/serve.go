package mount

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// ListenAndServe serves s over HTTP at addr, such as "localhost:8080", on every
// path. See [Server.Serve].
func (s *Server) ListenAndServe(ctx context.Context, addr string) error {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return err
	}
	return s.Serve(ctx, listener, s)
}

// Serve serves handler, which is s or a router that holds it, with timeouts on
// slow clients. When ctx ends, or on SIGINT or SIGTERM, it gives calls in flight
// Limits.ShutdownTimeout to finish and returns nil.
func (s *Server) Serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	web := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       time.Minute,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(s.opts.Logger.Handler(), slog.LevelWarn),
	}
	ctx, stop := untilSignal(ctx)
	defer stop()
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.opts.Limits.ShutdownTimeout)
	defer cancel()
	ours := func(x *exchange) bool { return x.ctx.parent.Value(http.ServerContextKey) == any(web) }
	// A call can outlast its connection, so Shutdown alone does not wait for it.
	if web.Shutdown(draining) != nil || !s.awaitCalls(draining, ours) {
		s.opts.Logger.Warn("abandoning calls and connections that were still busy at shutdown")
		s.abandon(ours)
		replying, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastWords)
		defer cancel()
		_ = web.Shutdown(replying) // What is left is closed next.
		_ = web.Close()            // Its only error would be the listener's, which is closed.
	}
	<-failed
	return nil
}

// lastWords is how long an abandoned call has for its audit, and again for its reply.
const lastWords = time.Second

// abandon ends the matching calls without waiting for their handlers.
func (s *Server) abandon(match func(*exchange) bool) {
	for _, x := range s.quota.inFlight(match) {
		go x.abandon()
	}
	auditing, cancel := context.WithTimeout(context.Background(), lastWords)
	defer cancel()
	s.awaitCalls(auditing, match)
}

// awaitCalls reports whether the matching calls were over before ctx ended.
func (s *Server) awaitCalls(ctx context.Context, match func(*exchange) bool) bool {
	for len(s.quota.inFlight(match)) > 0 {
		select {
		case <-time.After(5 * time.Millisecond):
		case <-ctx.Done():
			return false
		}
	}
	return true
}

// untilSignal returns a context that also ends on the first SIGINT or SIGTERM.
// A second one has its usual effect.
func untilSignal(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
