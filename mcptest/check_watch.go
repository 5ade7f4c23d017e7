package mcptest

import (
	"context"
	"errors"
	"io"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/internal/weburl"
)

// The default logger and transport belong to the whole process, so one Check
// watches them at a time.
var (
	turn     sync.Mutex
	watching atomic.Pointer[watch]
)

// init hooks the default transport while no test can be using it. Outside a
// Check the hook changes nothing. Proxy is asked before every connection.
func init() {
	transport, ok := http.DefaultTransport.(*http.Transport)
	if !ok || transport.Proxy == nil {
		return
	}
	proxy := transport.Proxy
	transport.Proxy = func(req *http.Request) (*url.URL, error) {
		// Other tests, and the stand-in, may be talking to servers of their own.
		if w := watching.Load(); w != nil && (!weburl.IsLoopback(req.URL.Hostname()) || insideHandler()) {
			w.stopped(req.URL.Host)
			return nil, errors.New("mcptest: this request goes around call.HTTP")
		}
		return proxy(req)
	}
}

// callWatched is the frame that insideHandler looks for.
func callWatched(ctx context.Context, c *connector.Connector, tool string, arguments []byte, opts *connector.CallOptions) (out outcome) {
	out.result, out.err = c.Call(ctx, tool, arguments, opts)
	return out
}

func insideHandler() bool { return strings.Contains(string(debug.Stack()), "/mcptest.callWatched(") }

// watch sees what a handler does behind its Call's back: logs, and requests
// through other HTTP clients.
type watch struct {
	mu    sync.Mutex
	log   strings.Builder
	hosts []string
}

// start waits for its turn. stop returns the faults that belong to no one tool.
func (w *watch) start() (stop func() []string) {
	turn.Lock()
	watching.Store(w)
	logger, output, flags := slog.Default(), log.Writer(), log.Flags()
	slog.SetDefault(slog.New(w.logHandler(output))) // This takes in package log too.
	return func() (faults []string) {
		defer turn.Unlock()
		watching.Store(nil)
		slog.SetDefault(logger)
		log.SetOutput(output)
		log.SetFlags(flags)
		w.mu.Lock()
		defer w.mu.Unlock()
		for _, host := range w.hosts {
			faults = append(faults, "a request to "+host+" went around call.HTTP, and was stopped; send it with call.HTTP, and give that client to any SDK")
		}
		return faults
	}
}

// fence returns a context in which no net/http transport can get a connection.
// Upstream leaves it behind.
func (w *watch) fence(ctx context.Context) context.Context {
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GetConn: func(host string) {
		w.stopped(host)
		runtime.Goexit() // The hook has no way to return an error, and a panic could end the process.
	}})
}

func (w *watch) stopped(host string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.Contains(w.hosts, host) {
		w.hosts = append(w.hosts, host)
	}
}

// logHandler records every level, and passes on to also what is logged by default.
func (w *watch) logHandler(also io.Writer) slog.Handler {
	return slog.NewMultiHandler(slog.NewTextHandler(w, &slog.HandlerOptions{Level: slog.LevelDebug}), slog.NewTextHandler(also, nil))
}

func (w *watch) Write(line []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.log.Write(line)
}

// takeLog returns what was logged since it was last called.
func (w *watch) takeLog() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	defer w.log.Reset()
	return w.log.String()
}
