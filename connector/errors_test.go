package connector_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/credential"
)

func failing(err error) connector.Handler {
	return answering(func(*connector.Call) (string, error) { return "", err })
}

type explosive struct{}

func (explosive) MarshalJSON() ([]byte, error) { panic("key=SECRET") }

func TestCausesGoToTheLogAndNotToTheClient(t *testing.T) {
	type graded struct {
		Grade string `json:"grade" jsonschema:"enum=a,enum=b"`
	}
	for name, tc := range map[string]struct {
		handler connector.Handler
		logged  string
	}{
		"plain error":       {failing(errors.New("key=SECRET")), "SECRET"},
		"coded as internal": {failing(connector.Errorf(connector.Internal, "key=SECRET")), "SECRET"},
		"made-up code":      {failing(connector.Errorf("oops", "key=SECRET")), "SECRET"},
		"nil *Error":        {failing((*connector.Error)(nil)), "nil"},
		"panic":             {answering(func(*connector.Call) (string, error) { panic("key=SECRET") }), "SECRET"},
		"panic in encoding": {constant([]explosive{{}}), "SECRET"},
		"NaN":               {constant(struct{ N float64 }{math.NaN()}), "NaN"},
		"nil struct":        {constant((*graded)(nil)), "no object"},
		"broken schema":     {constant(graded{"SECRET"}), "output schema"},
		"image of no type":  {constant(connector.Image{Data: []byte{1}}), "MIMEType"},
		"nil block":         {constant(&connector.Result{Content: []connector.Content{nil}}), "nil content"},
		"bad raw block":     {constant(connector.RawContent(`{"type":`)), "JSON object"},
		"array structure":   {constant(&connector.Result{Structured: []byte(`[]`)}), "JSON object"},
	} {
		t.Run(name, func(t *testing.T) {
			err, log := failure(t, single(t, tc.handler), "tool", nil, connector.CallOptions{})
			assert.Equal(t, connector.Internal, err.Code)
			assert.NotContains(t, fmt.Sprintf("%v %+v", err, err), "SECRET")
			require.NotEmpty(t, err.Reference)
			assert.Contains(t, err.Reason, err.Reference)
			assert.Contains(t, log, err.Reference)
			assert.Contains(t, log, tc.logged)
		})
	}
}

func TestCodedErrors(t *testing.T) {
	wrapped := fmt.Errorf("in /private/path: %w", connector.Errorf(connector.NotFound, "no book: %w", fs.ErrNotExist))
	err, log := failure(t, single(t, failing(wrapped)), "tool", nil, connector.CallOptions{})
	assert.EqualError(t, err, "not_found: no book: file does not exist")
	assert.ErrorIs(t, err, fs.ErrNotExist)
	assert.Empty(t, log)

	err, _ = failure(t, single(t, failing(fmt.Errorf("dial: %w", context.DeadlineExceeded))), "tool", nil, connector.CallOptions{})
	assert.Equal(t, connector.Timeout, err.Code)

	err, _ = failure(t, single(t, failing(connector.Errorf(connector.Conflict, "%s", strings.Repeat("é", 1<<20)))), "tool", nil, connector.CallOptions{})
	assert.Less(t, len(err.Reason), 5000)
	assert.Contains(t, err.Reason, "cut short")

	assert.Empty(t, connector.CodeOf(nil))
}

func TestAnotherCallsRefusalIsNotThisCalls(t *testing.T) {
	_, inner := single(t, mirror[loan]()).Call(t.Context(), "tool", nil, nil)
	err, _ := failure(t, single(t, failing(inner)), "tool", nil, connector.CallOptions{})
	assert.False(t, err.BySchema)
}

func TestTheCredentialIsRedactedFromErrorsAndLogs(t *testing.T) {
	opts := connector.CallOptions{Credentials: credential.Fixed(map[string]string{"test": upstreamToken})}
	echoed := upstreamToken + " in ?key=" + url.QueryEscape(upstreamToken)
	for _, cause := range []error{errors.New(echoed), connector.Errorf(connector.Forbidden, "%s", echoed)} {
		err, log := failure(t, guarded(failing(cause)), "tool", nil, opts)
		assert.Contains(t, err.Reason+log, "[redacted] in ?key=[redacted]")
		assert.NotContains(t, err.Reason+log, "upstream")
	}
}
