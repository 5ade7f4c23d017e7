package mount

import (
	"context"
	"fmt"
	"time"

	"github.com/mcp-connectors/mcp-connectors/connector"
)

// The pause before a source is listed again. It doubles after each failure.
const (
	shortestPause = 100 * time.Millisecond
	longestPause  = 10 * time.Second
)

// watch keeps a source's tools current until the server closes. While the
// source is down its last tools stay listed, and calls to them fail.
func (s *Server) watch(m *mounted) {
	changed := make(chan struct{}, 1)
	defer m.source.Watch(func() {
		select {
		case changed <- struct{}{}:
		default:
		}
	})()
	for pause := shortestPause; ; {
		var retry <-chan time.Time
		if s.refresh(m) {
			pause = shortestPause
		} else {
			pause = min(2*pause, longestPause)
			retry = time.After(0)
		}
		select {
		case <-time.After(pause):
		case <-s.lifetime.Done():
			return
		}
		select {
		case <-changed:
		case <-retry:
		case <-s.lifetime.Done():
			return
		}
	}
}

// refresh publishes the source's tools, and reports whether it listed them.
func (s *Server) refresh(m *mounted) bool {
	found, err := s.list(m.connector)
	if s.lifetime.Err() != nil {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	m.pending, m.down = false, nil
	if err != nil {
		m.down = &connector.Problem{ConnectorID: m.connector.ID(), Err: fmt.Errorf("%w: %w", ErrSourceDown, err)}
	} else {
		m.listing = found
	}
	s.publish()
	return err == nil
}

// list keeps to the deadline even if the source does not.
func (s *Server) list(c *connector.Connector) (listing, error) {
	ctx, cancel := context.WithTimeout(s.lifetime, s.opts.Limits.ListTimeout)
	defer cancel()
	type answer struct {
		listing
		err error
	}
	answered := make(chan answer, 1)
	go func() {
		var a answer
		defer func() {
			if cause := recover(); cause != nil {
				a.err = fmt.Errorf("panic: %v", cause)
			}
			answered <- a
		}()
		var snapshot *connector.Connector
		if snapshot, a.err = c.Current(ctx, new(s.callOptions())); a.err == nil {
			a.listing = s.describe(snapshot)
		}
	}()
	select {
	case a := <-answered:
		return a.listing, a.err
	case <-ctx.Done():
		return listing{}, fmt.Errorf("no answer within %v", s.opts.Limits.ListTimeout)
	}
}
