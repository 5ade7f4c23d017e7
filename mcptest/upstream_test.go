package mcptest_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcp-connectors/mcp-connectors/mcptest"
)

func TestUpstreamAnswersForAnyOriginAndRecords(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("POST desk.example/loans/{id}", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = io.WriteString(w, r.PathValue("id")+" "+string(body))
	})
	upstream := mcptest.NewUpstream(mux)
	response, err := (&http.Client{Transport: upstream}).Post("https://desk.example/loans/a%2Fb?x=1", "text/plain", strings.NewReader("renew"))
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	assert.Equal(t, "a/b renew", string(body))

	require.Len(t, upstream.Requests(), 1)
	sent := upstream.Requests()[0]
	assert.Equal(t, "POST https://desk.example/loans/a%2Fb?x=1 text/plain renew",
		strings.Join([]string{sent.Method, sent.URL.String(), sent.Header.Get("Content-Type"), string(sent.Body)}, " "))
}

func get(ctx context.Context, client *http.Client, url string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func TestUpstreamFailsAsAServiceDoes(t *testing.T) {
	through := func(ctx context.Context, handler http.Handler) error {
		_, err := get(ctx, &http.Client{Transport: mcptest.NewUpstream(handler)}, "https://desk.example/")
		return err
	}
	assert.ErrorContains(t, through(t.Context(), nil), "no stand-in")

	assert.ErrorIs(t, through(t.Context(), http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "half")
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	})), io.ErrUnexpectedEOF)

	ctx, cancel := context.WithCancel(t.Context())
	assert.ErrorIs(t, through(ctx, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})), context.Canceled)
}
