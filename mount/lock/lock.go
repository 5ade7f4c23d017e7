// Package lock makes sure that the tools which were reviewed are the tools that
// are served.
//
// [Record] takes down what a server publishes, and [Lock.Write] saves that as a
// file to review and commit. Later, [Read] loads it, [Lock.Diff] says what has
// changed, and [Lock.Admit] keeps a server from publishing anything else.
package lock

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcp-connectors/mcp-connectors/internal/schema"
	"github.com/mcp-connectors/mcp-connectors/mount"
)

// ErrDrift marks a tool that [Lock.Admit] withholds, among [mount.Server.Problems].
var ErrDrift = errors.New("withheld until it is reviewed and locked")

// Lock is the record of what a server publishes. It never changes, and is safe
// for concurrent use. The zero Lock admits nothing.
type Lock struct{ connectors map[string]entry }

// entry is the record of one connector.
type entry struct {
	Instructions string   `json:"instructions,omitempty"`
	Scopes       []string `json:"scopes"`
	Origins      []string `json:"origins"`
	// Tools are by published name.
	Tools map[string]object `json:"tools"`
}

// object is a JSON object whose numbers are [encoding/json.Number].
type object = map[string]any

// Record returns the lock of srv, which must have been composed
// without a lock's Admit. It waits for sources that are starting, and fails
// if one is down, since its tools would be recorded as gone.
func Record(ctx context.Context, srv *mount.Server) (*Lock, error) {
	// Looking before and after catches a source that comes up or goes down in between.
	before, tools, after := srv.Problems(ctx), srv.Tools(ctx), srv.Problems(ctx)
	for _, problems := range [][]error{before, after} {
		problems = slices.DeleteFunc(problems, func(err error) bool {
			return !errors.Is(err, mount.ErrSourceDown) && !errors.Is(err, ErrDrift)
		})
		if err := errors.Join(append(problems, ctx.Err())...); err != nil {
			return nil, fmt.Errorf("the lock would be incomplete: %w", err)
		}
	}

	l := &Lock{connectors: map[string]entry{}}
	for _, c := range srv.Connectors() {
		def := c.Definition()
		l.connectors[def.ID] = entry{
			Instructions: strings.ToValidUTF8(def.Instructions, "\uFFFD"),
			Scopes:       asSet(def.Auth.Scopes), Origins: asSet(def.Origins), Tools: map[string]object{},
		}
	}
	for _, tool := range tools {
		owner := l.connectors[tool.ConnectorID]
		var err error
		if owner.Tools[tool.Name], err = describe(tool); err != nil {
			return nil, fmt.Errorf("tool %q: %w", tool.Name, err)
		}
	}
	return l, nil
}

// Admit is a value for [mount.Options.Admit]. It refuses a tool that is new or
// has changed, or whose connector's scopes or origins have.
func (l *Lock) Admit(tool mount.Tool) error {
	owner := l.connectors[tool.ConnectorID]
	locked, ok := owner.Tools[tool.Name]
	if !ok {
		return fmt.Errorf("%w: it is not in the lock", ErrDrift)
	}
	current, err := describe(tool)
	if err != nil {
		return err
	}
	var changed []string
	for _, key := range keysOfBoth(locked, current) {
		if len(compare(key, member(locked, key), member(current, key))) > 0 {
			changed = append(changed, key)
		}
	}
	if !slices.Equal(owner.Scopes, asSet(tool.Auth.Scopes)) {
		changed = append(changed, "connector's scopes")
	}
	if !slices.Equal(owner.Origins, asSet(tool.Origins)) {
		changed = append(changed, "connector's origins")
	}
	if len(changed) > 0 {
		return fmt.Errorf("%w: its %s changed", ErrDrift, strings.Join(changed, " and "))
	}
	return nil
}

// describe returns all that a client is told of a tool, and what a caller needs to run it.
func describe(tool mount.Tool) (object, error) {
	described, err := parseObject(tool.JSON)
	if err != nil {
		return nil, err
	}
	delete(described, "name")
	if len(tool.Scopes) > 0 {
		described["callerScopes"] = strings.Join(tool.Scopes, " ")
	}
	return described, nil
}

func parseObject(raw []byte) (object, error) {
	value, err := schema.Parse(raw)
	if err != nil {
		return nil, err
	}
	parsed, ok := value.(object)
	if !ok {
		return nil, errors.New("it is not a JSON object")
	}
	return parsed, nil
}

func asSet(values []string) []string { return slices.Compact(slices.Sorted(slices.Values(values))) }
