package mount

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/mcp-connectors/mcp-connectors/connector"
)

// manyTools is where some clients stop reading the list.
const manyTools = 128

// mounted is one connector of a server.
type mounted struct {
	connector *connector.Connector
	source    connector.Source // nil for fixed tools
	listing
	// pending is set until the source's first answer; down holds its latest failure.
	pending bool
	down    error
}

// catalog is what the server publishes at one time. It never changes.
type catalog struct {
	tools  []*Tool // by name
	byName map[string]*Tool
	// joined is the tools' JSON, joined by commas.
	joined   []byte
	problems []error
	// pending is set while some source has yet to give its first answer.
	pending bool
	// replaced is closed once there is a newer catalog.
	replaced chan struct{}
}

// publish builds a catalog from the mounts. It needs s.mu, or no other goroutine.
func (s *Server) publish() {
	last := s.catalog.Load()
	if last == nil {
		last = &catalog{replaced: make(chan struct{}), pending: true}
	}
	next := &catalog{byName: map[string]*Tool{}, replaced: make(chan struct{})}
	var candidates []*Tool
	for _, m := range s.mounts {
		next.pending = next.pending || m.pending
		next.problems = slices.Concat(next.problems, m.mistakes, m.withheld)
		if m.down != nil {
			next.problems = append(next.problems, m.down)
		}
		for _, tool := range m.tools {
			// A name stays with its owner, so that a source cannot take over another connector's tool.
			if held := last.byName[tool.Name]; m.source == nil || (held != nil && held.ConnectorID == tool.ConnectorID) {
				next.byName[tool.Name] = tool
			} else {
				candidates = append(candidates, tool)
			}
		}
	}
	for _, tool := range candidates {
		if owner := next.byName[tool.Name]; owner != nil {
			next.problems = append(next.problems, collision(tool, owner.ConnectorID))
		} else {
			next.byName[tool.Name] = tool
		}
	}
	next.tools = slices.SortedFunc(maps.Values(next.byName), func(a, b *Tool) int { return strings.Compare(a.Name, b.Name) })
	next.joined = joinJSON(next.tools)

	s.report(last, next)
	s.catalog.Store(next)
	close(last.replaced)
	// Nobody has seen a list that was pending.
	if !last.pending && !bytes.Equal(last.joined, next.joined) {
		s.engine.ToolsChanged()
	}
}

// report logs what is newly wrong.
func (s *Server) report(last, next *catalog) {
	known := make(map[string]bool, len(last.problems))
	for _, problem := range last.problems {
		known[problem.Error()] = true
	}
	for _, problem := range next.problems {
		if !known[problem.Error()] {
			s.opts.Logger.Warn("not serving", "cause", problem.Error())
		}
	}
	if len(next.tools) > manyTools && len(last.tools) <= manyTools {
		s.opts.Logger.Warn("some clients use only the first 128 tools; narrow the connectors with allow lists", "tools", len(next.tools))
	}
}

func joinJSON(tools []*Tool) []byte {
	parts := make([][]byte, len(tools))
	for i, tool := range tools {
		parts[i] = tool.JSON
	}
	return bytes.Join(parts, []byte(","))
}

// await returns the catalog once it has the named tool, every source has given
// its first answer, or ctx ends.
func (s *Server) await(ctx context.Context, name string) *catalog {
	for {
		current := s.catalog.Load()
		if !current.pending || current.byName[name] != nil {
			return current
		}
		select {
		case <-current.replaced:
		case <-ctx.Done():
			return current
		case <-s.lifetime.Done():
			return current
		}
	}
}

// Tools returns every published tool, sorted by name, whoever may call it. It
// waits for sources that are starting, as tools/list does.
func (s *Server) Tools(ctx context.Context) []Tool {
	current := s.await(ctx, "")
	tools := make([]Tool, len(current.tools))
	for i, tool := range current.tools {
		tools[i] = *tool
	}
	return tools
}

// Problems says which tools are withheld and which sources are down, and why.
// Each error is a [*connector.Problem], and the latter match [ErrSourceDown]. It
// waits as [Server.Tools] does.
func (s *Server) Problems(ctx context.Context) []error {
	return slices.Clone(s.await(ctx, "").problems)
}

// ErrSourceDown marks a connector whose source did not list its tools.
var ErrSourceDown = errors.New("cannot list its tools")
