package schema_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mcp-connectors/mcp-connectors/connector/internal/schema"
)

func TestArguments(t *testing.T) {
	s, err := schema.Compile([]byte(`{"properties":{"n":{"type":"integer"},"d":{"default":2}}}`), schema.Options{Defaults: true})
	require.NoError(t, err)
	got, err := s.Arguments([]byte(`{"n":"7"}`), schema.Limits{})
	require.NoError(t, err)
	require.JSONEq(t, `{"d":2,"n":7}`, string(got))
}
