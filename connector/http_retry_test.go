package connector_test

import (
	"cmp"
	"context"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcp-connectors/mcp-connectors/connector"
)

// scriptedOrigin is never dialled: its tests replace the transport.
const scriptedOrigin = "http://127.0.0.1:1"

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// scriptedAnswer with no status is a connection that breaks.
type scriptedAnswer struct {
	status           int
	retryAfter, body string
}

func TestHTTPRetries(t *testing.T) {
	type answers = []scriptedAnswer
	ok := scriptedAnswer{status: 200, body: "ok"}
	for name, c := range map[string]struct {
		method    string
		postReads bool
		deadline  time.Duration
		answers   answers // All are used, and no more.
		want      string
		waits     time.Duration
	}{
		"a read after faults":        {method: "GET", answers: answers{{status: 502}, {}, ok}, want: "200 ok", waits: 300 * time.Millisecond},
		"a read, at most 3 times":    {method: "GET", answers: answers{{status: 500}, {status: 503}, {status: 504, body: "last"}}, want: "504 last", waits: 300 * time.Millisecond},
		"a POST that reads":          {method: "POST", postReads: true, answers: answers{{status: 503}, ok}, want: "200 ok", waits: 100 * time.Millisecond},
		"no refusal":                 {method: "GET", answers: answers{{status: 403, body: "no"}}, want: "403 no"},
		"no write after a fault":     {method: "PUT", answers: answers{{status: 503, retryAfter: "60"}}, want: "503 "},
		"no write after a break":     {method: "POST", answers: answers{{}}, want: "the write may have taken effect"},
		"no write after a limit":     {method: "POST", answers: answers{{status: 429, retryAfter: "1"}}, want: "rate_limited"},
		"after Retry-After":          {method: "GET", answers: answers{{status: 429, retryAfter: "5"}, ok}, want: "200 ok", waits: 5 * time.Second},
		"after a date":               {method: "GET", answers: answers{{status: 503, retryAfter: "Sat, 01 Jan 2000 00:00:03 GMT"}, ok}, want: "200 ok", waits: 3 * time.Second},
		"not after a long wait":      {method: "GET", answers: answers{{status: 429, retryAfter: "6"}}, want: "rate_limited: 127.0.0.1:1 is limiting requests; try again in 6 seconds"},
		"not after a long outage":    {method: "GET", answers: answers{{status: 503, retryAfter: "120"}}, want: "in 120 seconds"},
		"not after an absurd wait":   {method: "GET", answers: answers{{status: 429, retryAfter: "99999999999999999999"}}, want: "rate_limited"},
		"not past the deadline":      {method: "GET", deadline: time.Second, answers: answers{{status: 429, retryAfter: "2"}}, want: "in 2 seconds"},
		"a limit that stays":         {method: "GET", answers: answers{{status: 429}, {status: 429}, {status: 429}}, want: "rate_limited", waits: 300 * time.Millisecond},
		"a 403 that is a limit":      {method: "GET", answers: answers{{status: 403, body: "2s"}, ok}, want: "200 ok", waits: 2 * time.Second},
		"a 403 that is a long limit": {method: "GET", answers: answers{{status: 403, body: "1m"}}, want: "in 60 seconds"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				tool, left := reaching(scriptedOrigin), c.answers
				tool.tool = connector.Tool{ReadOnly: c.postReads, PostReads: c.postReads}
				tool.opts.Transport = transportFunc(func(r *http.Request) (*http.Response, error) {
					sent, _ := io.ReadAll(r.Body)
					assert.Equal(t, "data", string(sent))
					next := left[0]
					if left = left[1:]; next.status == 0 {
						return nil, io.ErrUnexpectedEOF
					}
					return &http.Response{StatusCode: next.status, Header: http.Header{"Retry-After": {next.retryAfter}}, Body: io.NopCloser(strings.NewReader(next.body))}, nil
				})
				ctx, cancel := context.WithTimeout(t.Context(), cmp.Or(c.deadline, time.Minute))
				defer cancel()
				start := time.Now()
				got, err := tool.send(ctx, c.method, scriptedOrigin, "data", func(r *http.Request) {
					*r = *r.WithContext(connector.WithHTTPOptions(r.Context(), connector.HTTPOptions{
						RateLimit: func(_ http.Header, body []byte) (time.Duration, bool) {
							wait, err := time.ParseDuration(string(body))
							return wait, err == nil
						},
					}))
				})
				if err != nil {
					got = err.Error()
				}
				assert.Contains(t, got, c.want)
				assert.Empty(t, left)
				assert.WithinRange(t, time.Now(), start.Add(c.waits), start.Add(2*c.waits))
			})
		})
	}
}

func TestHTTPNeverReplaysAWriteOnADeadConnection(t *testing.T) {
	for _, body := range []string{"", "data"} {
		up := newSite(t, func(_ http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost {
				panic(http.ErrAbortHandler)
			}
		})
		_, err := reaching(up.URL).send(t.Context(), "GET", up.URL, "") // net/http replays on a reused connection only.
		require.NoError(t, err)
		_, err = reaching(up.URL).send(t.Context(), "POST", up.URL+"?key=private", body, withHeader("Idempotency-Key", "k"))
		require.ErrorContains(t, err, "the write may have taken effect")
		assert.NotContains(t, err.Error(), "private")
		assert.EqualValues(t, 2, up.hits.Load())
	}
}

func TestHTTPEndsWithTheCall(t *testing.T) {
	for _, path := range []string{"/before-the-header", "/in-the-body"} {
		arrived, left := make(chan bool), make(chan bool)
		up := newSite(t, func(w http.ResponseWriter, r *http.Request) {
			if path == "/in-the-body" {
				_ = http.NewResponseController(w).Flush()
			}
			close(arrived)
			<-r.Context().Done()
			close(left)
		})
		ctx, cancel := context.WithCancel(t.Context())
		go func() { <-arrived; cancel() }()
		_, err := reaching(up.URL).send(ctx, "GET", up.URL+path, "")
		assert.ErrorIs(t, err, context.Canceled)
		<-left
	}

	synctest.Test(t, func(t *testing.T) {
		tool := reaching(scriptedOrigin)
		tool.opts.Transport = transportFunc(func(r *http.Request) (*http.Response, error) {
			<-r.Context().Done()
			return nil, r.Context().Err()
		})
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		_, err := tool.send(ctx, "GET", scriptedOrigin, "")
		assert.Equal(t, connector.Timeout, connector.CodeOf(err), err)
	})
}

func TestHTTPSaysWhenNothingWasSent(t *testing.T) {
	untrusted := httptest.NewUnstartedServer(http.HandlerFunc(answerOK))
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	tool := reaching(untrusted.URL, scriptedOrigin)
	tool.opts.Logger = slog.New(slog.DiscardHandler)
	_, err := tool.send(t.Context(), "POST", untrusted.URL, "data")
	assert.ErrorContains(t, err, "is not trusted, so nothing was sent")

	tool.opts.Transport = transportFunc(func(*http.Request) (*http.Response, error) {
		return nil, &net.OpError{Op: "dial", Err: io.ErrClosedPipe}
	})
	_, err = tool.send(t.Context(), "POST", scriptedOrigin, "data")
	assert.ErrorContains(t, err, "cannot be reached, so nothing was sent")
}
