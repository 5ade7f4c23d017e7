package mount

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/mount/internal/front"
)

// Server is a set of connectors served as one MCP server. It is safe for
// concurrent use, also over several transports at once.
type Server struct {
	opts         Options
	instructions string
	engine       *front.Engine
	// invoke is the middleware around the connector.
	invoke Next
	quota  *quota

	catalog atomic.Pointer[catalog]
	// mu guards the listings in mounts, and orders the catalogs built from them.
	mu     sync.Mutex
	mounts []*mounted
	// live says that some connector's tools come and go.
	live bool

	// lifetime ends with Close.
	lifetime context.Context
	end      context.CancelFunc
	watchers sync.WaitGroup
	// shutdowns maps each *http.Server that carries a stream to a context that ends with it.
	shutdowns sync.Map
}

// Compose mounts connectors as one server. opts may be nil. The error lists
// every problem, one to a line.
//
// Connectors with a [connector.Source] start in the background, and are the
// server's to [Server.Close].
func Compose(connectors []*connector.Connector, opts *Options) (*Server, error) {
	settled, err := opts.settled()
	s := &Server{opts: settled}
	if err = errors.Join(err, s.mount(connectors)); err != nil {
		return nil, err
	}
	s.engine = front.NewEngine(mcp.Implementation{Name: s.opts.Name, Version: s.opts.Version}, s.instructions, s.live, s.opts.Logger)
	s.quota = newQuota(s.opts.Limits)
	s.invoke = s.callConnector
	for _, wrap := range slices.Backward(s.opts.Middleware) {
		s.invoke = wrap(s.invoke)
	}
	s.lifetime, s.end = context.WithCancel(context.Background())
	s.publish()
	for _, m := range s.mounts {
		if m.source != nil {
			s.watchers.Go(func() { s.watch(m) })
		}
	}
	return s, nil
}

// mount takes in the connectors and reports what keeps them from being served together.
func (s *Server) mount(connectors []*connector.Connector) error {
	var problems []error
	refuse := func(format string, args ...any) { problems = append(problems, fmt.Errorf(format, args...)) }
	if len(connectors) == 0 {
		refuse("there are no connectors to mount")
	}
	sections := []string{strings.TrimSpace(s.opts.Instructions)}
	ids, owners := map[string]bool{}, map[string]string{}
	for i, c := range connectors {
		if c == nil || c.ID() == "" {
			refuse("connectors[%d] is not defined; make it with connector.Define", i)
			continue
		}
		def := c.Definition()
		if ids[def.ID] {
			refuse("two connectors have the id %q; give one another id with its Shape method", def.ID)
			continue
		}
		ids[def.ID] = true
		if def.Auth.Type != connector.AuthNone && s.opts.Credentials == nil {
			refuse("connector %q needs a credential (%s), but Options.Credentials is not set", def.ID, def.Auth.Type)
		}
		if text := strings.TrimSpace(def.Instructions); text != "" {
			sections = append(sections, "## "+def.Name+"\n\n"+text)
		}
		m := &mounted{connector: c, source: def.Source, pending: def.Source != nil}
		s.mounts, s.live = append(s.mounts, m), s.live || m.pending
		if m.source != nil {
			continue
		}
		m.listing = s.describe(c)
		problems = append(problems, m.mistakes...)
		for _, tool := range m.tools {
			if owner, taken := owners[tool.Name]; taken {
				problems = append(problems, collision(tool, owner))
			}
			owners[tool.Name] = def.ID
		}
	}
	for _, id := range slices.Sorted(maps.Keys(s.opts.Scopes)) {
		if !ids[id] {
			refuse("Options.Scopes names %q, which is not a mounted connector", id)
		}
	}
	s.instructions = strings.TrimSpace(strings.Join(sections, "\n\n"))
	return errors.Join(problems...)
}

// Instructions returns the host's instructions, then each connector's under its name.
func (s *Server) Instructions() string { return s.instructions }

// Connectors returns the mounted connectors, in the order given.
func (s *Server) Connectors() []*connector.Connector {
	connectors := make([]*connector.Connector, len(s.mounts))
	for i, m := range s.mounts {
		connectors[i] = m.connector
	}
	return connectors
}

// Close abandons the calls still in flight, ends the streams of clients that
// listen for changes, and closes the connectors' sources.
func (s *Server) Close() error {
	s.abandon(func(*exchange) bool { return true })
	s.end()
	s.watchers.Wait()
	errs := make([]error, len(s.mounts))
	var closing sync.WaitGroup
	for i, m := range s.mounts {
		if m.source != nil {
			closing.Go(func() { errs[i] = m.source.Close() })
		}
	}
	closing.Wait()
	return errors.Join(errs...)
}
