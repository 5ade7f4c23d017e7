package connector

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// screen returns resp as a handler may see it: bounded, and with no token in it.
func (x *exchange) screen(resp *http.Response) *http.Response {
	echoes := x.call.echoes()
	seen := *resp
	seen.Request, seen.Trailer = x.req, nil
	seen.Status = string(echoes.mask([]byte(resp.Status)))
	seen.Header = x.scrubHeader(resp.Header)
	seen.Body = &screenedBody{exchange: x, source: cmp.Or[io.ReadCloser](resp.Body, http.NoBody), echoes: echoes}
	return &seen
}

func (x *exchange) scrubHeader(header http.Header) http.Header {
	echoes, scrubbed := x.call.echoes(), make(http.Header, len(header))
	for name, values := range header {
		for _, value := range values {
			scrubbed[name] = append(scrubbed[name], string(echoes.mask([]byte(value))))
		}
	}
	return scrubbed
}

// echoes are the forms in which an upstream may repeat a call's tokens, longest first.
type echoes [][]byte

// echoes leaves out a credential's extra fields, such as an account id, which
// an upstream's answers have good reason to hold.
func (c *Call) echoes() (found echoes) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, held := range c.resolved {
		if token := held.Token.Reveal(); len(token) >= minRedactedLength {
			for _, form := range slices.Compact([]string{token, url.QueryEscape(token), strings.ReplaceAll(token, "/", `\/`)}) {
				found = append(found, []byte(form))
			}
		}
	}
	slices.SortFunc(found, func(a, b []byte) int { return len(b) - len(a) })
	return found
}

// mask overwrites each echo in data. The length stays, so that Content-Length
// and the offsets of ranges still hold.
func (e echoes) mask(data []byte) []byte {
	const label = "[redacted]"
	for _, echo := range e {
		for rest := data; ; {
			at := bytes.Index(rest, echo)
			if at < 0 {
				break
			}
			copy(rest[at:], bytes.Repeat([]byte("*"), len(echo)))
			if len(echo) >= len(label) {
				copy(rest[at:], label)
			}
			rest = rest[at+len(echo):]
		}
	}
	return data
}

// begun returns the length of the longest end of data that may be the start of an echo.
func (e echoes) begun(data []byte) (longest int) {
	for _, echo := range e {
		for n := min(len(echo)-1, len(data)); n > longest; n-- {
			if bytes.HasPrefix(echo, data[len(data)-n:]) {
				longest = n
			}
		}
	}
	return longest
}

// screenedBody holds back only what may be the start of an echo, so a stream
// of events is not delayed.
type screenedBody struct {
	exchange *exchange
	source   io.ReadCloser
	echoes   echoes

	pending bytes.Buffer
	held    int // of pending, at its end
	total   int64
	err     error
}

func (b *screenedBody) Read(p []byte) (int, error) {
	for b.pending.Len() == b.held && len(p) > 0 {
		if b.err != nil {
			return 0, b.err
		}
		b.fill(p)
	}
	return copy(p, b.pending.Next(min(len(p), b.pending.Len()-b.held))), nil
}

func (b *screenedBody) fill(scratch []byte) {
	n, err := b.source.Read(scratch)
	limit := cmp.Or(b.exchange.opts.MaxResponseBytes, defaultMaxResponseBytes)
	allowed := int(max(0, min(int64(n), limit-b.total)))
	b.total += int64(allowed)
	b.pending.Write(scratch[:allowed])
	clear(scratch[:n]) // It is the handler's own buffer.
	b.held = b.echoes.begun(b.echoes.mask(b.pending.Bytes()))
	switch {
	case allowed < n:
		b.err = b.exchange.failure(TooLarge, nil, "answered with more than %d bytes; ask for less", limit)
	case err == io.EOF:
		b.err, b.held = err, 0
	case err != nil:
		b.err = b.exchange.unanswered(err)
	}
}

func (b *screenedBody) Close() error {
	defer b.exchange.end()
	return b.source.Close()
}
