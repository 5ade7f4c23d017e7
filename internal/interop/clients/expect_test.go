package clients_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// expectation is a call and the check of its result.
type expectation struct {
	call
	check func(*testing.T, result)
}

func expect(name, arguments string, check func(*testing.T, result)) expectation {
	return expectation{call{Name: name, Arguments: json.RawMessage(arguments)}, check}
}

// meet has c list the tools and meet the expectations, and returns the tools' names.
func meet(t *testing.T, c client, to server, expectations ...expectation) []string {
	var calls []call
	for _, e := range expectations {
		calls = append(calls, e.call)
	}
	seen := c.run(t, to, calls)
	require.Len(t, seen.Results, len(calls))
	for i, e := range expectations {
		t.Run(e.Name, func(t *testing.T) { e.check(t, seen.Results[i]) })
	}
	return seen.Tools
}

func text(t *testing.T, r result) string {
	require.Empty(t, r.Thrown)
	require.Len(t, r.Content, 1)
	return r.Content[0].Text
}

func structured(want string) func(*testing.T, result) {
	return func(t *testing.T, r result) {
		assert.JSONEq(t, want, text(t, r))
		assert.JSONEq(t, want, string(r.Structured))
		assert.False(t, r.IsError)
	}
}

func failure(prefix string) func(*testing.T, result) {
	return func(t *testing.T, r result) {
		assert.True(t, strings.HasPrefix(text(t, r), prefix), "%q does not start with %q", text(t, r), prefix)
		assert.NotContains(t, text(t, r), "SECRET")
		assert.True(t, r.IsError)
		assert.Empty(t, r.Structured)
	}
}

func thrown(pattern string) func(*testing.T, result) {
	return func(t *testing.T, r result) { assert.Regexp(t, pattern, r.Thrown) }
}
