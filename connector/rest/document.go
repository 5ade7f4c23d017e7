package rest

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net/http"
	"unicode/utf8"

	"github.com/mcp-connectors/mcp-connectors/connector"
)

const (
	// margin is fetched on both sides of a part, so that the guarded client sees
	// the whole of a token that lies across the part's edge.
	margin = 4 << 10
	// pieceBudget lets several pieces share a page of a list.
	pieceBudget = 24_000
	// maxOffset is far past any file, and leaves room to add to an offset.
	maxOffset = 1 << 60
)

// Document is a text that may be too long for one result.
type Document struct {
	// Of is the request that gives the text. A cursor works for this request only.
	Of Request
	// Version changes whenever the text does, as a checksum or a revision does.
	// A cursor of another version fails with a conflict. Only Download needs it.
	Version string
	// Beside is the rest of the result, for which each part leaves room.
	Beside any
}

// Part is a stretch of a [Document]. The parts, joined, are the text unchanged.
type Part struct {
	Text string
	// Offset counts the bytes before Text.
	Offset int64
	// Binary says that what starts at Offset is not UTF-8 text. Text is then empty.
	Binary bool
	More
}

// Cut returns the part of text that cursor names, or the first for "".
func (d Document) Cut(text, cursor string) (Part, error) {
	d.Version = text
	offset, room, err := d.locate(cursor)
	if err != nil {
		return Part{}, err
	}
	if offset > int64(len(text)) || (offset < int64(len(text)) && !utf8.RuneStart(text[offset])) {
		return Part{}, changed()
	}
	rest := text[offset:]
	n := fit(rest, room)
	return d.part(rest[:n], offset, n < len(rest)), nil
}

// Download fetches the part that cursor names, or the first for "". It asks for
// a range, and skips ahead if the service ignores that, so it never holds more
// than a part.
func (d Document) Download(ctx context.Context, call *connector.Call, cursor string) (Part, error) {
	offset, room, err := d.locate(cursor)
	if err != nil {
		return Part{}, err
	}
	window, more, err := d.window(ctx, call, offset, int64(room)+utf8.UTFMax)
	if err != nil {
		return Part{}, err
	}
	n := fit(string(window), room)
	if !IsText(window[:n]) {
		return Part{Offset: offset, Binary: true}, nil
	}
	return d.part(string(window[:n]), offset, more || n < len(window)), nil
}

// window returns up to size bytes from offset on. more says that the service
// sent a shorter range than it has.
func (d Document) window(ctx context.Context, call *connector.Call, offset, size int64) (data []byte, more bool, err error) {
	r, end := d.Of, offset+size+margin
	if offset > 0 { // An empty file has no range to ask for.
		r = r.Header("Range", fmt.Sprintf("bytes=%d-%d", max(0, offset-margin), end-1))
	}
	resp, err := r.open(ctx, call, http.MethodGet, nil, end)
	if err != nil {
		return nil, false, err
	}
	defer resp.Body.Close()
	var first, last, total int64 // A total of "*" is unknown, and stays 0.
	if resp.StatusCode == http.StatusPartialContent {
		if n, _ := fmt.Sscanf(resp.Header.Get("Content-Range"), "bytes %d-%d/%d", &first, &last, &total); n < 2 || first > offset {
			return nil, false, connector.Errorf(connector.Unavailable, "%s sent another range than was asked for", r.host)
		}
	}
	if _, err := io.Copy(io.Discard, io.LimitReader(resp.Body, offset-first)); err != nil {
		return nil, false, err
	}
	if data, err = io.ReadAll(io.LimitReader(resp.Body, size)); err != nil {
		return nil, false, err
	}
	if more = offset+int64(len(data)) < total; more {
		data = wholeRunes(data)
	}
	if len(data) == 0 && (offset > 0 || more) { // A cursor never stands at the end.
		return nil, false, changed()
	}
	return data, more, nil
}

// wholeRunes drops a last character that the end of a range has cut through.
func wholeRunes(data []byte) []byte {
	for start := max(0, len(data)-utf8.UTFMax+1); start < len(data); start++ {
		if !utf8.FullRune(data[start:]) {
			return data[:start]
		}
	}
	return data
}

// locate returns where cursor stands, and how many encoded bytes a part may take.
func (d Document) locate(cursor string) (offset int64, room int, err error) {
	beside, err := encodedSize(d.Beside)
	if room = resultBudget - beside; err == nil && room < margin {
		err = connector.Errorf(connector.TooLarge, "the other fields of the result leave no room for its text")
	}
	if err != nil || cursor == "" {
		return 0, room, err
	}
	raw, err := d.Of.position(cursor, markSize+1)
	if err != nil {
		return 0, 0, err
	}
	at, _ := binary.Uvarint(raw[markSize:])
	if mark(raw) != markOf(d.Version) || at > maxOffset {
		return 0, 0, changed()
	}
	return int64(at), room, nil
}

func (d Document) part(text string, offset int64, more bool) Part {
	part := Part{Text: text, Offset: offset}
	if more {
		version := markOf(d.Version)
		part.More = d.Of.continued(binary.AppendUvarint(version[:], uint64(offset)+uint64(len(text))))
	}
	return part
}

func changed() error {
	return connector.Errorf(connector.Conflict, "the text has changed since the cursor was made; start again without it")
}

// IsText reports whether data is UTF-8 with no NUL in it.
func IsText(data []byte) bool { return utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 }

// Split cuts text into pieces that each fit an item of a [Listing]. It returns
// at least one.
func Split(text string) (pieces []string) {
	for {
		n := fit(text, pieceBudget)
		if pieces, text = append(pieces, text[:n]), text[n:]; text == "" {
			return pieces
		}
	}
}

// fit returns the length of the longest start of text, in whole characters,
// that takes at most room bytes inside a JSON string.
func fit(text string, room int) int {
	for i, r := range text {
		switch {
		case r == '"' || r == '\\' || r == '\n' || r == '\r' || r == '\t':
			room -= len(`\n`)
		case r < ' ' || r == '\u2028' || r == '\u2029':
			room -= len(`\u0000`)
		default:
			room -= utf8.RuneLen(r)
		}
		if room < 0 {
			return i
		}
	}
	return len(text)
}
