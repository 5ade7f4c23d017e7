package mount

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// heartbeat keeps proxies from closing a stream that is quiet.
const heartbeat = 25 * time.Second

// eventStream is a response of server-sent events, which begins with the first.
type eventStream struct {
	w    http.ResponseWriter
	open bool
}

func acceptsEvents(r *http.Request) bool {
	accept := strings.Join(r.Header.Values("Accept"), ",")
	return strings.Contains(accept, "text/event-stream")
}

// send writes a message, or a comment if message is nil.
func (e *eventStream) send(message []byte) {
	if !e.open {
		e.open = true
		e.w.Header().Set("Content-Type", "text/event-stream")
		e.w.Header().Set("Cache-Control", "no-cache")
		e.w.Header().Set("X-Accel-Buffering", "no") // nginx would hold events back.
	}
	defer boundWrite(e.w)()
	// A failed write ends the request's context.
	if message == nil {
		_, _ = fmt.Fprint(e.w, ":\n\n")
	} else {
		_, _ = fmt.Fprintf(e.w, "event: message\ndata: %s\n\n", message)
	}
}

// serveChanges is the GET stream on which older clients hear that the tools have changed.
func (s *Server) serveChanges(w http.ResponseWriter, r *http.Request) {
	ctx, stop := s.streamContext(r)
	defer stop()
	changes := make(chan []byte)
	defer s.engine.Listen(ctx, func(message []byte) {
		select {
		case changes <- message:
		case <-ctx.Done():
		}
	})()
	events := eventStream{w: w}
	for message := []byte(nil); ctx.Err() == nil; {
		events.send(message)
		select {
		case message = <-changes:
		case <-time.After(heartbeat):
			message = nil
		case <-ctx.Done():
		}
	}
}

// streamContext returns a context for a request that has no end of its own. It
// also ends when s closes or the HTTP server, whoever's it is, shuts down.
func (s *Server) streamContext(r *http.Request) (context.Context, func()) {
	ending := s.lifetime
	if carrier, ok := r.Context().Value(http.ServerContextKey).(*http.Server); ok {
		fresh, shutDown := context.WithCancel(s.lifetime)
		known, loaded := s.shutdowns.LoadOrStore(carrier, fresh)
		if ending = known.(context.Context); loaded {
			shutDown()
		} else {
			carrier.RegisterOnShutdown(shutDown)
		}
	}
	ctx, cancel := context.WithCancel(r.Context())
	unlink := context.AfterFunc(ending, cancel)
	return ctx, func() {
		unlink()
		cancel()
	}
}
