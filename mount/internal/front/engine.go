package front

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// Engine is an mcp-go server with no tools of its own. It answers everything
// but tools/call and tools/list, and decides which of those are well formed.
type Engine struct {
	core       *server.MCPServer
	http       *server.StreamableHTTPServer
	serverInfo []byte

	// accepted remembers the capabilities that mcp-go has accepted, which a
	// modern client repeats in every request.
	accepted atomic.Pointer[map[string]*mcp.ClientCapabilities]
}

// Bounds on Engine.accepted.
const (
	maxAccepted      = 64
	maxAcceptedBytes = 4 << 10
)

// admission is the context key of a flag that mcp-go raises once it has
// accepted a request for tools.
type admission struct{}

// NewEngine returns the engine of one server. live says that its tools may change.
func NewEngine(info mcp.Implementation, instructions string, live bool, logger *slog.Logger) *Engine {
	admit := func(ctx context.Context) { *ctx.Value(admission{}).(*bool) = true }
	hooks := &server.Hooks{}
	hooks.AddBeforeCallTool(func(ctx context.Context, _ any, _ *mcp.CallToolRequest) { admit(ctx) })
	hooks.AddBeforeListTools(func(ctx context.Context, _ any, _ *mcp.ListToolsRequest) { admit(ctx) })
	e := &Engine{core: server.NewMCPServer(info.Name, info.Version,
		server.WithInstructions(instructions), server.WithToolCapabilities(live), server.WithHooks(hooks))}
	e.http = server.NewStreamableHTTPServer(e.core, server.WithStateLess(true), server.WithStreamableHTTPLogger(logger),
		// The caller has checked the host and the size, for the front's sake too.
		server.WithDisableLocalhostProtection(true), server.WithMaxRequestBodyBytes(-1))
	e.serverInfo, _ = json.Marshal(info) // It holds two strings.
	e.accepted.Store(&map[string]*mcp.ClientCapabilities{})
	return e
}

// Handle takes a message from a stream. It reports whether m is an admitted
// request for tools; otherwise it returns mcp-go's reply, if there is one.
func (e *Engine) Handle(ctx context.Context, m *Message) (reply []byte, admitted bool) {
	if e.vouch(m) {
		return nil, true
	}
	if reply := m.refusal(); reply != nil {
		return reply, false
	}
	response := e.core.HandleMessage(context.WithValue(ctx, admission{}, &admitted), m.Raw)
	if admitted || response == nil {
		return nil, admitted
	}
	reply, err := json.Marshal(response)
	if err != nil {
		return AppendError(nil, m.ID, mcp.INTERNAL_ERROR, "the reply cannot be encoded"), false
	}
	return reply, false
}

// HandleHTTP takes the message in r's body. It reports whether m is an admitted
// request for tools; otherwise it has answered.
func (e *Engine) HandleHTTP(w http.ResponseWriter, r *http.Request, m *Message) (admitted bool) {
	if e.vouch(m) && plainHeaders(r.Header, m) {
		return true
	}
	if reply := m.refusal(); reply != nil {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusBadRequest)
		_, _ = w.Write(reply) // There is nobody left to tell.
		return false
	}
	filter := &unlessAdmitted{ResponseWriter: w}
	r = r.Clone(context.WithValue(r.Context(), admission{}, &filter.admitted))
	r.Body = io.NopCloser(bytes.NewReader(m.Raw))
	// There are no sessions, and one client must not be able to name another's.
	r.Header.Del(mcp.HeaderSessionID)
	e.http.ServeHTTP(filter, r)
	return filter.admitted
}

// vouch reports whether m is so plain a request for tools that mcp-go would admit it.
func (e *Engine) vouch(m *Message) bool {
	if !m.plain || !m.ForTools() {
		return false
	}
	return !m.Modern() || (mcp.IsValidProtocolVersion(m.Version) && e.capabilities(m) != nil)
}

func plainHeaders(header http.Header, m *Message) bool {
	if kind := header.Get("Content-Type"); kind != "application/json" && kind != "application/json; charset=utf-8" {
		return false
	}
	version := header.Get(mcp.HeaderProtocolVersion)
	if !m.Modern() {
		return version == "" || (mcp.IsValidProtocolVersion(version) && !mcp.IsModernProtocol(version))
	}
	return version == m.Version && header.Get("Last-Event-Id") == "" &&
		mcp.ValidateStandardHeadersFunc(header.Get, version, m.Method, func() (string, bool) { return m.Name, true }) == nil
}

// CheckParamHeaders compares the headers that mirror a tool's arguments with the arguments.
func CheckParamHeaders(header http.Header, bindings []mcp.ParamHeaderBinding, arguments []byte) error {
	lookup := func(name string) (string, bool) { return header.Get(name), len(header.Values(name)) > 0 }
	params := append(append([]byte(`{"arguments":`), arguments...), '}')
	return mcp.ValidateParamHeadersWithBindings(lookup, bindings, params)
}

// OpensLinks reports whether m's client can be asked to open a URL.
func (e *Engine) OpensLinks(m *Message) bool {
	if !m.Modern() {
		return false
	}
	declared := e.capabilities(m)
	return declared != nil && declared.Elicitation != nil && declared.Elicitation.URL != nil
}

// capabilities returns what m declares, or nil if mcp-go refuses it.
func (e *Engine) capabilities(m *Message) *mcp.ClientCapabilities {
	if known := (*e.accepted.Load())[string(m.capabilities)]; known != nil {
		return known
	}
	var value any
	if json.Unmarshal(m.capabilities, &value) != nil {
		return nil
	}
	declared := mcp.NewMetaFromMap(map[string]any{mcp.MetaKeyClientCapabilities: value}).ClientCapabilities()
	if declared != nil && len(m.capabilities) <= maxAcceptedBytes {
		next := map[string]*mcp.ClientCapabilities{string(m.capabilities): declared}
		if known := *e.accepted.Load(); len(known) < maxAccepted {
			maps.Copy(next, known)
		}
		e.accepted.Store(&next) // A lost race only costs another look.
	}
	return declared
}

// unlessAdmitted drops mcp-go's answer to a request that it has admitted.
type unlessAdmitted struct {
	http.ResponseWriter
	admitted bool
}

func (w *unlessAdmitted) WriteHeader(status int) {
	if !w.admitted {
		w.ResponseWriter.WriteHeader(status)
	}
}

func (w *unlessAdmitted) Write(p []byte) (int, error) {
	if w.admitted {
		return len(p), nil
	}
	return w.ResponseWriter.Write(p)
}

func (w *unlessAdmitted) Flush() {
	if !w.admitted {
		_ = http.NewResponseController(w.ResponseWriter).Flush() // A client that has gone ends the request's context.
	}
}
