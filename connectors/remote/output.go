package remote

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	maxLoggedLine = 4 << 10
	tailLines     = 10
	// oversizeCode is the error that stands in for a response past the limit.
	oversizeCode = -1 << 30
)

// output reads what a child prints. As a reader it gives mcp-go the messages on
// stdout, each within the limit. Everything else goes to the log.
type output struct {
	session                  *session
	stdout                   *bufio.Reader
	unread                   []byte
	stdoutEnded, stderrEnded chan struct{}
	err                      error
}

func newOutput(s *session, child *process) *output {
	o := &output{session: s, stdout: bufio.NewReaderSize(child.stdout, 64<<10), stdoutEnded: make(chan struct{}), stderrEnded: make(chan struct{})}
	go func() {
		defer close(o.stderrEnded)
		for stderr := bufio.NewReader(child.stderr); ; {
			line, rest, err := readLine(stderr, maxLoggedLine)
			if o.log("stderr", line, rest != nil); err != nil {
				return
			}
		}
	}()
	return o
}

func (o *output) Read(p []byte) (int, error) {
	for len(o.unread) == 0 {
		if o.err != nil {
			close(o.stdoutEnded)
			return 0, io.EOF
		}
		o.unread = o.nextMessage()
	}
	n := copy(p, o.unread)
	o.unread = o.unread[n:]
	return n, nil
}

// nextMessage reads a line, and returns nil unless it is for mcp-go.
func (o *output) nextMessage() []byte {
	var line, end []byte
	line, end, o.err = readLine(o.stdout, o.session.opts.MaxMessageBytes)
	line = bytes.TrimLeft(line, "\ufeff \t\r")
	isObject := bytes.HasPrefix(line, []byte("{"))
	if isObject && end == nil && bytes.Contains(line, []byte(`"jsonrpc"`)) {
		return line
	}
	if id := responseID(line, end); isObject && id != nil {
		return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d}}`+"\n", id, oversizeCode)
	}
	o.log("stdout", line[:min(len(line), maxLoggedLine)], end != nil || len(line) > maxLoggedLine)
	return nil
}

// The SDKs write a response's id either before its result or last of all.
var (
	leadingID  = regexp.MustCompile(`^\{\s*(?:"jsonrpc":\s*"2.0",\s*)?"id":\s*(\d+),\s*(?:"jsonrpc":\s*"2.0",\s*)?"(?:result|error)"`)
	trailingID = regexp.MustCompile(`"id":\s*(\d+)\s*(?:,\s*"jsonrpc":\s*"2.0"\s*)?\}\s*$`)
)

// responseID finds the id of a response of which only the two ends were kept.
func responseID(start, end []byte) []byte {
	if end == nil {
		return nil
	}
	if found := leadingID.FindSubmatch(start); found != nil {
		return found[1]
	}
	if found := trailingID.FindSubmatch(end); found != nil && !bytes.HasPrefix(start, []byte(`{"method"`)) {
		return found[1]
	}
	return nil
}

// readLine returns the next line, valid until the next read. Of one that is
// longer than limit it keeps only that much, and its last bytes as end.
func readLine(r *bufio.Reader, limit int) (line, end []byte, err error) {
	const kept = 128
	for {
		var chunk []byte
		chunk, err = r.ReadSlice('\n')
		more := errors.Is(err, bufio.ErrBufferFull)
		if line == nil && !more && len(chunk) <= limit {
			return chunk, nil, err
		}
		fits := min(len(chunk), limit-len(line))
		line = append(line, chunk[:fits]...)
		if fits < len(chunk) {
			if end == nil {
				end = line
			}
			end = slices.Concat(last(end, kept), last(chunk[fits:], kept))
			end = last(end, kept)
		}
		if !more {
			return line, end, err
		}
	}
}

func last[S ~[]E, E any](s S, n int) S { return s[max(0, len(s)-n):] }

func (o *output) log(stream string, line []byte, cut bool) {
	text := o.session.redact.text(string(line))
	if cut {
		text = o.session.redact.head(string(line)) + "…"
	}
	if text = strings.TrimSpace(strings.ToValidUTF8(text, "\ufffd")); text != "" {
		o.session.output.add(text)
		o.session.opts.Logger.Info("upstream output", stream, text)
	}
}

// tail holds a child's latest lines.
type tail struct {
	mu    sync.Mutex
	lines []string
}

func (t *tail) add(line string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lines = last(append(t.lines, line), tailLines)
}

// explain adds the lines to err, quoted so that they stay one line of plain text.
func (t *tail) explain(err error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.lines) == 0 {
		return err
	}
	return fmt.Errorf("%w; its last output was %q", err, strings.Join(t.lines, " | "))
}
