package mount

import (
	"bytes"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/mount/internal/front"
)

func (s *Server) newHTTPExchange(r *http.Request, m *front.Message) *exchange {
	x := s.newExchange(r.Context(), m, "http")
	x.header = r.Header
	if x.Protocol == "" {
		x.Protocol = r.Header.Get(mcp.HeaderProtocolVersion)
	}
	if x.Trace.Parent == "" && s.opts.Tracer != nil {
		x.Trace = connector.Trace{Parent: r.Header.Get("Traceparent"), State: r.Header.Get("Tracestate")}
	}
	return x
}

// serveCall answers with JSON, unless the handler reports progress first.
//
// A goroutine for each call would add a third to its cost, so the call runs on
// the request's own wherever the connection can be taken from a stuck handler.
func (s *Server) serveCall(w http.ResponseWriter, r *http.Request, x *exchange) {
	_, inline := w.(http.Hijacker)
	inline = inline && r.ProtoMajor == 1
	events := eventStream{w: w}
	if x.message.ProgressToken != nil && acceptsEvents(r) {
		x.onProgress = func(p connector.Progress) { events.send(x.message.ProgressJSON(p)) }
	}
	var out outcome
	var finished sync.WaitGroup
	finished.Add(1)
	x.onOutcome = func(ended outcome) {
		defer finished.Done()
		if out = ended; inline && out.stranded {
			replyAndClose(w, &events, out.reply.data)
		}
	}
	if inline {
		x.run()
	} else {
		x.start()
	}
	switch finished.Wait(); {
	case inline && out.stranded:
	case out.stepUp != nil && s.opts.Auth != nil:
		s.opts.Auth.Refuse(w, r, out.stepUp)
	case events.open:
		events.send(out.reply.data)
		out.reply.recycle()
	default:
		writeReply(w, out)
	}
}

// replyAndClose completes a response whose ServeHTTP may never return.
func replyAndClose(w http.ResponseWriter, events *eventStream, reply []byte) {
	if events.open {
		events.send(reply)
	}
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil { // A wrapper has promised what it cannot do. The length tells the client when to stop.
		if !events.open {
			w.Header().Set("Connection", "close")
			defer boundWrite(w)()
			writeJSON(w, http.StatusOK, reply)
		}
		return
	}
	defer conn.Close()
	// If these fail, there is nobody left to tell.
	_ = conn.SetWriteDeadline(time.Now().Add(writeTimeout))
	if events.open {
		_, _ = io.WriteString(conn, "0\r\n\r\n") // the last chunk
		return
	}
	header := w.Header().Clone()
	header.Set("Content-Type", "application/json")
	header.Del("Content-Encoding")
	_ = (&http.Response{
		StatusCode: http.StatusOK, ProtoMajor: 1, ProtoMinor: 1, Header: header, Close: true,
		ContentLength: int64(len(reply)), Body: io.NopCloser(bytes.NewReader(reply)),
	}).Write(conn)
}
