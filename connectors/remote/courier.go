package remote

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
)

const (
	// farewellTimeout bounds the DELETE that ends a session.
	farewellTimeout = time.Second
	// lingerTimeout is how long a stream may take to end after its answer.
	lingerTimeout = 100 * time.Millisecond
)

// delivery follows one request through the HTTP requests that it takes.
type delivery struct {
	// taken is set once the upstream may have acted on the request.
	taken atomic.Bool
}

type deliveryKey struct{}

// courier carries a session's HTTP requests, with its token.
type courier struct {
	endpoint *endpoint
	session  *session
}

func (c *courier) RoundTrip(req *http.Request) (*http.Response, error) {
	// The request gets a context of its own, so that a stream can outlast mcp-go's.
	ctx, cancel := context.WithCancel(context.WithoutCancel(req.Context()))
	unlink := context.AfterFunc(req.Context(), cancel)
	if req.Method == http.MethodDelete {
		time.AfterFunc(farewellTimeout, cancel)
	}
	out := req.Clone(ctx)
	if token := c.session.token.Reveal(); token != "" && c.endpoint.opts.Auth.Header != "" {
		out.Header.Set(c.endpoint.opts.Auth.Header, token)
	} else if token != "" {
		out.Header.Set("Authorization", "Bearer "+token)
	}
	resp, err := c.endpoint.base.RoundTrip(out)

	fate, _ := ctx.Value(deliveryKey{}).(*delivery)
	if fate != nil && mayHaveRun(resp, err) {
		fate.taken.Store(true)
	}
	if req.Method == http.MethodGet && req.Header.Get(mcp.HeaderLastEventID) == "" {
		c.session.toolsChanged() // Notifications are lost while this stream is not open.
	}
	if err != nil {
		return nil, err
	}
	if req.Method == http.MethodPost {
		if err := refusal(resp, fate != nil); err != nil {
			resp.Body.Close()
			return nil, err
		}
	}
	isStream := resp.StatusCode == http.StatusOK && strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream")
	if isStream && unlink() {
		resp.Body = &lingeringBody{ReadCloser: resp.Body, cancel: cancel}
	}
	return resp, nil
}

func mayHaveRun(resp *http.Response, err error) bool {
	if err != nil {
		failed, ok := errors.AsType[*net.OpError](err)
		return !ok || failed.Op != "dial"
	}
	status := resp.StatusCode
	return status != http.StatusTemporaryRedirect && status != http.StatusPermanentRedirect && (status < 400 || status >= 500)
}

// Many servers answer 400, and not 404, once they have forgotten a session.
// The codes are those of a request that was understood.
var (
	lostSession = regexp.MustCompile(`(?i)session|not initialized|protocol.version`)
	understood  = regexp.MustCompile(`"code":\s*-3260[23]`)
)

// refusal turns the statuses that mcp-go reports only as text into errors that can be told apart.
func refusal(resp *http.Response, established bool) error {
	switch status := resp.StatusCode; {
	case status == http.StatusUnauthorized, status == http.StatusForbidden, status == http.StatusRequestEntityTooLarge,
		status == http.StatusTooManyRequests, status >= http.StatusInternalServerError:
		return statusError(status)
	case status == http.StatusBadRequest && established:
		body, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10))
		resp.Body.Close()
		resp.Body = io.NopCloser(bytes.NewReader(body))
		if lostSession.Match(body) && !understood.Match(body) {
			return transport.ErrSessionTerminated
		}
	}
	return nil
}

// lingeringBody gives an event stream a moment to reach its end. mcp-go closes
// it as soon as it has the answer, which would cost every call a new connection.
type lingeringBody struct {
	io.ReadCloser
	cancel context.CancelFunc
	ended  atomic.Bool
}

func (b *lingeringBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil {
		b.end()
	}
	return n, err
}

func (b *lingeringBody) Close() error {
	if !b.ended.Load() {
		time.AfterFunc(lingerTimeout, b.end)
	}
	return nil
}

func (b *lingeringBody) end() {
	if !b.ended.Swap(true) {
		b.cancel()
		b.ReadCloser.Close()
	}
}
