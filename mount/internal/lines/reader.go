// Package lines carries one message to a line over a pair of streams.
package lines

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

const (
	bufferBytes = 64 << 10
	// endBytes is how much is kept of each end of a line that is too long.
	endBytes = 4 << 10
)

// TooLongError reports a line that was skipped. Reading may go on after it.
type TooLongError struct {
	// Head and Tail are the line's first and last bytes.
	Head, Tail []byte
}

func (*TooLongError) Error() string { return "line too long" }

// Reader reads lines of bounded length.
type Reader struct {
	in    *bufio.Reader
	limit int
}

// NewReader reads lines of at most limit bytes from in.
func NewReader(in io.Reader, limit int) *Reader {
	return &Reader{in: bufio.NewReaderSize(in, bufferBytes), limit: limit}
}

// Ready reports whether Next can return without waiting for the stream.
func (r *Reader) Ready() bool {
	buffered, _ := r.in.Peek(r.in.Buffered()) // That much is always there.
	return bytes.IndexByte(buffered, '\n') >= 0
}

// Next returns the next line, trimmed, which is the caller's to keep. The last
// line needs no newline.
func (r *Reader) Next() ([]byte, error) {
	line, err := r.read()
	// PowerShell begins what it pipes with a byte order mark.
	line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
	switch {
	case len(line) > r.limit:
		return nil, r.skip(line, line, nil)
	case len(line) > 0 && errors.Is(err, io.EOF):
		return line, nil
	}
	return line, err
}

func (r *Reader) read() ([]byte, error) {
	var parts [][]byte
	for size := 0; ; {
		chunk, err := r.in.ReadSlice('\n')
		if !errors.Is(err, bufio.ErrBufferFull) {
			return bytes.Join(append(parts, chunk), nil), err
		}
		if parts, size = append(parts, bytes.Clone(chunk)), size+len(chunk); size > r.limit+len("\ufeff\r") {
			return nil, r.skip(parts[0], chunk, err)
		}
	}
}

// skip discards the rest of a line, for as long as err says that there is more.
func (r *Reader) skip(start, latest []byte, err error) error {
	long := &TooLongError{Head: bytes.Clone(start[:min(len(start), endBytes)])}
	for chunk := latest; ; chunk, err = r.in.ReadSlice('\n') {
		long.Tail = append(long.Tail, chunk[max(0, len(chunk)-endBytes):]...)
		long.Tail = long.Tail[max(0, len(long.Tail)-endBytes):]
		if !errors.Is(err, bufio.ErrBufferFull) {
			return long
		}
	}
}
