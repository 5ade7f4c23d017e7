package remote_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcp-connectors/mcp-connectors/connector"
)

// onCall takes over the requests that call a tool, and counts them.
func onCall(count *atomic.Int32, answer http.HandlerFunc) func(http.ResponseWriter, *http.Request) bool {
	return func(w http.ResponseWriter, req *http.Request) bool {
		body, _ := io.ReadAll(req.Body)
		req.Body = io.NopCloser(bytes.NewReader(body))
		if !bytes.Contains(body, []byte("tools/call")) {
			return false
		}
		count.Add(1)
		answer(w, req)
		return true
	}
}

func TestExpiredSessionIsReplaced(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusNotFound, http.StatusBadRequest} {
		r := urlRig(t, "legacy")
		r.endpoint.lostStatus = status
		client := r.mount()
		before, _ := whoami(client)
		r.endpoint.sessions.Clear()
		after, _ := whoami(client)
		assert.NotEqual(t, before, after)
		assert.Len(t, r.events("whoami"), 2)
	}
}

func TestWriteOfUnknownOutcomeIsNotReplayed(t *testing.T) {
	t.Parallel()
	for name, answer := range map[string]http.HandlerFunc{
		"cut off":     func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"bad gateway": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) },
		"session lost while resuming": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprint(w, "id: 1\nretry: 10\ndata:\n\n")
		},
	} {
		var calls atomic.Int32
		r := urlRig(t, "legacy", onCall(&calls, answer), func(w http.ResponseWriter, req *http.Request) bool {
			resuming := req.Header.Get("Last-Event-ID") != ""
			if resuming {
				w.WriteHeader(http.StatusNotFound)
			}
			return resuming
		})
		got := r.mount().CallTool("do", nil)
		assert.Equal(t, connector.Unavailable, got.Code, name)
		assert.Contains(t, got.Reason, "may have taken effect", name)
		assert.EqualValues(t, 1, calls.Load(), name)
	}
}

func TestStatusesGetCodes(t *testing.T) {
	t.Parallel()
	var calls, status atomic.Int32
	client := urlRig(t, "modern", onCall(&calls, func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "at /srv/app.py", int(status.Load()))
	})).mount()
	for code, want := range map[int32]connector.Code{
		401: connector.Unauthenticated, 403: connector.Forbidden, 413: connector.TooLarge,
		429: connector.RateLimited, 418: connector.Unavailable, 503: connector.Unavailable,
	} {
		status.Store(code)
		got := client.CallTool("do", nil)
		assert.Equal(t, want, got.Code, code)
		assert.NotContains(t, got.Reason, "/srv")
	}
	assert.EqualValues(t, 6, calls.Load())
}

func TestStoppedEndpointKeepsItsToolsListed(t *testing.T) {
	t.Parallel()
	r := urlRig(t, "legacy")
	client := r.mount()
	whoami(client)
	r.web.Close()
	eventually(t, func() bool {
		return strings.Contains(client.CallTool("do", nil).Reason, "nothing was changed")
	}, "a refused connection is not known to be harmless")
	assert.Len(t, client.ToolNames(), 2)
}

func TestStreamedAnswersReuseConnections(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	var mu sync.Mutex
	connections := map[string]bool{}
	var r *rig
	r = urlRig(t, "legacy", onCall(&calls, func(w http.ResponseWriter, req *http.Request) {
		r.endpoint.ServeHTTP(w, req)
		time.Sleep(time.Millisecond) // The stream ends a little after its answer.
		mu.Lock()
		defer mu.Unlock()
		connections[req.RemoteAddr] = true
	}))
	client := r.mount()
	for range 100 {
		require.Empty(t, client.CallTool("do", nil).Code)
	}
	mu.Lock()
	defer mu.Unlock()
	assert.Less(t, len(connections), 75)
}
