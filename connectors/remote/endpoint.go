package remote

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcp-connectors/mcp-connectors/internal/weburl"
)

// endpoint is an upstream that speaks streamable HTTP.
type endpoint struct {
	opts   *Options
	origin string
	base   http.RoundTripper
	// legacy remembers the last handshake, to spare the next a probe.
	legacy atomic.Bool
}

func newEndpoint(opts *Options, origin string) *endpoint {
	e := &endpoint{opts: opts, origin: origin, base: opts.Transport}
	if e.base == nil {
		e.base = &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         (&net.Dialer{Timeout: opts.Timeout}).DialContext,
			TLSHandshakeTimeout: opts.Timeout,
			ForceAttemptHTTP2:   true,
			HTTP2:               &http.HTTP2Config{SendPingTimeout: opts.PollInterval},
			MaxIdleConnsPerHost: 128,
			IdleConnTimeout:     90 * time.Second,
		}
	}
	return e
}

func (e *endpoint) close() {
	if own, ok := e.base.(*http.Transport); ok && e.opts.Transport == nil {
		own.CloseIdleConnections()
	}
}

// connect prefers the modern era, in which there is no session to lose. Its first
// probe is brief, as a legacy server may ignore it; its last allows for a slow one.
func (e *endpoint) connect(ctx context.Context, s *session) (wait func() error, err error) {
	eras := []client.ClientOption{
		client.WithDiscoverTimeout(e.opts.Timeout / 4),
		client.WithProtocolVersion(mcp.LATEST_LEGACY_PROTOCOL_VERSION),
		client.WithDiscoverTimeout(-1),
	}
	if e.legacy.Load() {
		eras = eras[1:]
	}
	for _, era := range eras {
		if err = e.open(ctx, s, era); err == nil {
			e.legacy.Store(!s.modern())
			return func() error {
				<-s.ctx.Done()
				_ = s.transport.Close() // It never fails.
				return errGone
			}, nil
		}
		if _, unreachable := errors.AsType[*url.Error](err); unreachable || ctx.Err() != nil {
			break
		}
	}
	if errors.Is(err, transport.ErrLegacySSEServer) {
		err = errors.New("the URL is not a streamable HTTP endpoint; check its path, which often ends in /mcp (the older HTTP+SSE transport is not supported)")
	}
	return nil, withoutURL(err)
}

func (e *endpoint) open(ctx context.Context, s *session, era client.ClientOption) error {
	t, err := transport.NewStreamableHTTP(e.opts.URL,
		transport.WithHTTPBasicClient(&http.Client{Transport: &courier{e, s}, CheckRedirect: e.checkRedirect}),
		transport.WithHTTPMaxMessageBytes(int64(e.opts.MaxMessageBytes)),
		transport.WithHTTPLogger(slog.New(slog.DiscardHandler)),                     // It would log bodies unredacted.
		transport.WithContinuousListening(),                                         //nolint:staticcheck // A legacy server has no other way to reach us.
		transport.WithContinuousListeningBackoff(shortestRelisten, longestRelisten)) //nolint:staticcheck // As above.
	if err != nil {
		return err
	}
	if err = s.handshake(ctx, httpTransport{t}, era); err != nil {
		_ = t.Close()
	}
	return err
}

// checkRedirect keeps the token, the session and the arguments at one origin.
func (e *endpoint) checkRedirect(req *http.Request, via []*http.Request) error {
	switch {
	case weburl.Origin(req.URL) != e.origin:
		return errors.New("the upstream redirects to another origin, " + weburl.Origin(req.URL))
	case req.Method != via[0].Method:
		return errors.New("the upstream redirects in a way that drops the request; use its final URL")
	case len(via) >= 5:
		return errors.New("the upstream redirects in a loop")
	}
	return nil
}

// httpTransport is mcp-go's, with errors that say what became of the request.
type httpTransport struct{ *transport.StreamableHTTP }

// RequiresLegacyProtocol undoes mcp-go's rule that listening rules out the
// modern era. It listens only if the era turns out to be legacy.
func (httpTransport) RequiresLegacyProtocol() bool { return false }

func (t httpTransport) SendRequest(ctx context.Context, req transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	if id, _ := req.ID.Value().(int64); id < firstID {
		return t.StreamableHTTP.SendRequest(ctx, req)
	}
	var fate delivery
	response, err := t.StreamableHTTP.SendRequest(context.WithValue(ctx, deliveryKey{}, &fate), req)
	if err == nil {
		return response, nil
	}
	err = withoutURL(err)
	if errors.Is(err, transport.ErrSessionTerminated) || errors.Is(err, transport.ErrTransportClosed) {
		// mcp-go also says this when it fails to resume the stream of a request that did run.
		err = mark(err, errGone)
	}
	if !fate.taken.Load() {
		err = mark(err, errNotRun)
	}
	return nil, err
}

// withoutURL drops the URL from an error, since some hold a key.
func withoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}
