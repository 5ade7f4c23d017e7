package mount

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/credential"
	"github.com/mcp-connectors/mcp-connectors/mount/internal/front"
)

const (
	// writeTimeout bounds the wait for a client that has stopped reading.
	writeTimeout = 30 * time.Second
	// socketBytes is a reply small enough for the socket to take without waiting.
	socketBytes = 16 << 10
	headBytes   = 16 << 10
)

// ServeHTTP speaks streamable HTTP at whatever path it is given. It keeps no
// state between requests, so any replica can answer any request.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !s.checkOrigin(w, r) {
		return
	}
	if s.opts.Auth != nil && strings.HasPrefix(r.URL.Path, "/.well-known/") {
		s.opts.Auth.ServeHTTP(w, r)
		return
	}
	r, token, ok := s.authenticate(w, r)
	switch {
	case !ok:
	case r.Method == http.MethodPost:
		s.servePost(w, r, token)
	case r.Method == http.MethodGet && s.live && !mcp.IsModernProtocol(r.Header.Get(mcp.HeaderProtocolVersion)):
		s.serveChanges(w, r)
	default:
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "This is an MCP endpoint. Send it JSON-RPC messages by POST.", http.StatusMethodNotAllowed)
	}
}

// authenticate returns r with its caller, or answers it.
func (s *Server) authenticate(w http.ResponseWriter, r *http.Request) (_ *http.Request, token credential.Secret, ok bool) {
	if s.opts.Auth == nil {
		return r, token, true
	}
	if _, known := callerOf(r.Context()); known {
		return r, token, true
	}
	caller, token, err := s.opts.Auth.Authenticate(r)
	if err == nil {
		return r.WithContext(WithCaller(r.Context(), caller)), token, true
	}
	if errors.Is(err, credential.ErrUnavailable) {
		s.auditUnread(r, connector.Unavailable)
	} else {
		s.auditUnread(r, connector.Unauthenticated)
	}
	s.opts.Auth.Refuse(w, r, err)
	return nil, token, false
}

func (s *Server) servePost(w http.ResponseWriter, r *http.Request, token credential.Secret) {
	body, err := readBody(w, r, int64(s.opts.Limits.MessageBytes))
	m := front.Read(bytes.TrimPrefix(body, []byte("\ufeff")))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		s.newHTTPExchange(r, m).auditRefusal(connector.TooLarge)
		writeJSON(w, http.StatusRequestEntityTooLarge, s.tooLargeReply(m.ID))
		return
	} else if err != nil {
		writeJSON(w, http.StatusBadRequest, front.AppendError(nil, nil, mcp.PARSE_ERROR, "The request's body could not be read"))
		return
	}
	switch m.Method {
	case mcp.MethodNotificationCancelled:
		// An id alone could name another client's request. Closing a request cancels it.
		w.WriteHeader(http.StatusAccepted)
		return
	case mcp.MethodSubscriptionsListen:
		ctx, stop := s.streamContext(r)
		defer stop()
		r = r.WithContext(ctx)
	}
	switch admitted := s.engine.HandleHTTP(w, r, m); {
	case admitted && m.Method == mcp.MethodToolsList:
		writeReply(w, s.listTools(r.Context(), m))
	case admitted:
		x := s.newHTTPExchange(r, m)
		x.token = token
		s.serveCall(w, r, x)
	default:
		s.newHTTPExchange(r, m).auditRefusal(connector.InvalidInput)
	}
}

// readBody returns the start of a body that is too large, with its error.
func readBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	switch size := r.ContentLength; {
	case size > limit:
		return readHead(r), &http.MaxBytesError{Limit: limit}
	case size > 0 && size <= 1<<20: // Beyond this, memory waits for the bytes to arrive.
		body := make([]byte, size)
		_, err := io.ReadFull(r.Body, body)
		return body, err
	}
	return io.ReadAll(http.MaxBytesReader(w, cmp.Or[io.ReadCloser](r.Body, http.NoBody), limit))
}

// readHead reads enough of a refused request to tell what it attempted.
func readHead(r *http.Request) []byte {
	head, _ := io.ReadAll(io.LimitReader(cmp.Or[io.ReadCloser](r.Body, http.NoBody), headBytes)) // Any part will do.
	return head
}

// auditUnread records a request that is refused whatever it says, if it is a call.
func (s *Server) auditUnread(r *http.Request, code connector.Code) {
	s.newHTTPExchange(r, front.Read(readHead(r))).auditRefusal(code)
}

func (s *Server) tooLargeReply(id []byte) []byte {
	return front.AppendError(nil, id, mcp.INVALID_REQUEST, fmt.Sprintf("too_large: the message is over the limit of %d bytes; send less", s.opts.Limits.MessageBytes))
}

func writeReply(w http.ResponseWriter, out outcome) {
	writeJSON(w, max(out.status, http.StatusOK), out.reply.data)
	out.reply.recycle()
}

func writeJSON(w http.ResponseWriter, status int, body []byte) {
	values := []string{"application/json", strconv.Itoa(len(body))}
	w.Header()["Content-Type"], w.Header()["Content-Length"] = values[:1:1], values[1:]
	if len(body) > socketBytes {
		defer boundWrite(w)()
	}
	w.WriteHeader(status)
	_, _ = w.Write(body) // There is nobody left to tell.
}

// boundWrite limits the wait for w's client until done is called, where w supports that.
func boundWrite(w http.ResponseWriter) (done func()) {
	control := http.NewResponseController(w)
	_ = control.SetWriteDeadline(time.Now().Add(writeTimeout))
	return func() {
		_ = control.Flush()
		_ = control.SetWriteDeadline(time.Time{})
	}
}
