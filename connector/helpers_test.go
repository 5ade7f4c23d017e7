package connector_test

import (
	"bytes"
	"context"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mcp-connectors/mcp-connectors/connector"
)

// mirror returns a handler that answers with its arguments.
func mirror[In any]() connector.Handler {
	return connector.Func(func(_ context.Context, _ *connector.Call, in In) (In, error) { return in, nil })
}

// answering returns a handler without arguments that answers with what fn returns.
func answering[Out any](fn func(*connector.Call) (Out, error)) connector.Handler {
	return connector.Func(func(_ context.Context, call *connector.Call, _ struct{}) (Out, error) { return fn(call) })
}

func constant[Out any](out Out) connector.Handler {
	return answering(func(*connector.Call) (Out, error) { return out, nil })
}

// single defines a connector whose one tool is named "tool".
func single(t *testing.T, handler connector.Handler) *connector.Connector {
	t.Helper()
	c, err := connector.Define(connector.Definition{ID: "test", Tools: []connector.Tool{{Name: "tool", Handler: handler}}})
	require.NoError(t, err)
	return c
}

// failure makes a call that must fail, and returns its error and what was logged.
func failure(t *testing.T, c *connector.Connector, tool string, arguments any, opts connector.CallOptions) (*connector.Error, string) {
	t.Helper()
	var log bytes.Buffer
	opts.Logger = slog.New(slog.NewTextHandler(&log, nil))
	result, err := c.Call(t.Context(), tool, arguments, &opts)
	require.Nil(t, result)
	var coded *connector.Error
	require.ErrorAs(t, err, &coded)
	return coded, log.String()
}

func toolNames(c *connector.Connector) (names []string) {
	for _, tool := range c.Definition().Tools {
		names = append(names, tool.Name)
	}
	return names
}
