package mcptest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync"
)

// Upstream stands in for the services behind connectors. As a server's
// Options.Transport it answers for every origin, so a connector is tested with
// its real URLs and nothing leaves the process. It is safe for concurrent use.
//
// The handler is served by net/http over an in-memory connection. It can route
// by host, stream, hang until its request's context ends, or cut a response off
// by panicking with [http.ErrAbortHandler].
type Upstream struct {
	handler http.Handler

	mu            sync.Mutex
	sent, refused []Request
}

// Request is the record of one request that a connector made.
type Request struct {
	Method string
	URL    *url.URL
	Header http.Header
	Body   []byte
	// Refusal is why the connector's HTTP client did not send the request.
	Refusal error
}

// NewUpstream returns a stand-in that answers with handler. With a nil handler
// every request is recorded and fails.
func NewUpstream(handler http.Handler) *Upstream { return &Upstream{handler: handler} }

// Requests returns the requests that have arrived, oldest first.
func (u *Upstream) Requests() []Request {
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.Clone(u.sent)
}

// Refusals returns the requests that were stopped on their way, such as those
// to an undeclared origin, even if the tool hid the error. They have no Body.
func (u *Upstream) Refusals() []Request {
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.Clone(u.refused)
}

// Refused is how a connector's HTTP client reports a request that it will not send.
func (u *Upstream) Refused(req *http.Request, reason error) {
	u.record(&u.refused, req, nil, reason)
}

func (u *Upstream) record(list *[]Request, req *http.Request, body []byte, refusal error) {
	target := *req.URL
	u.mu.Lock()
	defer u.mu.Unlock()
	*list = append(*list, Request{Method: req.Method, URL: &target, Header: req.Header.Clone(), Body: body, Refusal: refusal})
}

// RoundTrip implements [http.RoundTripper].
func (u *Upstream) RoundTrip(req *http.Request) (_ *http.Response, err error) {
	var body []byte
	if req.Body != nil && req.Body != http.NoBody {
		defer req.Body.Close()
		if body, err = io.ReadAll(req.Body); err != nil {
			return nil, err
		}
		req = req.Clone(req.Context())
		req.Body = io.NopCloser(bytes.NewReader(body))
	}
	if err := req.Context().Err(); err != nil {
		return nil, err
	}
	u.record(&u.sent, req, body, nil)
	if u.handler == nil {
		return nil, errors.New("mcptest: the test has no stand-in upstream")
	}
	req = req.WithContext(valueless{req.Context()})
	// Without keep-alives a connection's goroutines end with its response.
	return (&http.Transport{DialContext: u.dial, DialTLSContext: u.dial, DisableKeepAlives: true}).RoundTrip(req)
}

func (u *Upstream) dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	_ = (&http.Server{Handler: u.handler}).Serve(&oneConnection{conn: far}) // It returns once the connection is taken.
	return near, nil
}

// oneConnection is a listener that closes after its first connection.
type oneConnection struct {
	conn  net.Conn
	taken bool
}

func (l *oneConnection) Accept() (net.Conn, error) {
	if l.taken {
		return nil, net.ErrClosed
	}
	l.taken = true
	return l.conn, nil
}

func (l *oneConnection) Addr() net.Addr { return l.conn.LocalAddr() }
func (l *oneConnection) Close() error   { return nil }

// valueless hides a request's trace hooks, which are about real connections.
type valueless struct{ context.Context }

func (valueless) Value(any) any { return nil }
