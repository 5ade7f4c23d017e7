package googledrive

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
)

// withoutImages drops the pictures of a Doc's Markdown. Each is a line
// "[image1]: <data:…>" of base64, which is of no use to a model.
func withoutImages(markdown io.Reader) io.Reader {
	return &imageFilter{source: bufio.NewReaderSize(markdown, 64<<10)}
}

type imageFilter struct {
	source *bufio.Reader
	// pending is read and not yet passed on, and err follows it.
	pending []byte
	err     error
	inLine  bool
}

func (f *imageFilter) Read(p []byte) (n int, err error) {
	for n < len(p) {
		if len(f.pending) == 0 {
			if f.err != nil {
				return n, f.err
			}
			f.pending, f.err = f.next()
		}
		copied := copy(p[n:], f.pending)
		n, f.pending = n+copied, f.pending[copied:]
	}
	return n, nil
}

// next returns a line, or a stretch of a long one.
func (f *imageFilter) next() ([]byte, error) {
	line, err := f.source.ReadSlice('\n')
	starts := !f.inLine
	if f.inLine = errors.Is(err, bufio.ErrBufferFull); f.inLine {
		err = nil
	}
	number, labelled := bytes.CutPrefix(line, []byte("[image"))
	if !starts || !labelled {
		return line, err
	}
	link := bytes.TrimLeft(number, "0123456789")
	if !bytes.HasPrefix(link, []byte("]: <data:")) {
		return line, err
	}
	label := len(line) - len(link)
	if f.inLine {
		line = slices.Clone(line) // The next read overwrites it.
		var tail []byte
		tail, err = f.source.ReadBytes('\n')
		line, f.inLine = append(line, tail...), false
	}
	if _, after, closed := bytes.Cut(line, []byte(">")); closed {
		line = slices.Concat(line[:label], []byte("]: <image left out>"), after)
	}
	return line, err
}
