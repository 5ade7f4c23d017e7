package lines

import (
	"io"
	"sync"
)

// Writer writes whole lines for many goroutines, several to a system call when
// they arrive together.
type Writer struct {
	out    io.Writer
	failed func(error)

	mu      sync.Mutex
	drained sync.Cond
	// pending gathers lines while held or writing is set; spare is its other buffer.
	pending, spare        []byte
	held, writing, closed bool
}

// NewWriter writes to out, and calls failed if that fails.
func NewWriter(out io.Writer, failed func(error)) *Writer {
	w := &Writer{out: out, failed: failed}
	w.drained.L = &w.mu
	return w
}

// Send writes line and a newline, or leaves them to a write that is under way.
// It blocks while the other side is not reading. line may be appended to, and
// is not kept.
func (w *Writer) Send(line []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for w.writing && !w.closed && len(w.pending)+len(line) > bufferBytes {
		w.drained.Wait()
	}
	switch {
	case w.closed:
	case len(line) > bufferBytes:
		w.flush(append(line, '\n'))
	default:
		w.pending = append(append(w.pending, line...), '\n')
		if !w.writing && (!w.held || len(w.pending) > bufferBytes) {
			w.flush(nil)
		}
	}
}

// Hold keeps back short lines until [Writer.Release].
func (w *Writer) Hold() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.held = true
}

// Release writes what was kept back, or leaves it to a write that is under way.
func (w *Writer) Release() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.held = false; !w.writing {
		w.flush(nil)
	}
}

// Drain returns once every line has been written.
func (w *Writer) Drain() {
	w.Release()
	w.mu.Lock()
	defer w.mu.Unlock()
	for w.writing && !w.closed {
		w.drained.Wait()
	}
}

// flush writes what is pending, then long, then what has gathered meanwhile.
func (w *Writer) flush(long []byte) {
	w.writing = true
	w.writePending()
	if long != nil {
		w.write(long)
	}
	for len(w.pending) > 0 && !w.closed {
		w.writePending()
	}
	w.writing = false
	w.drained.Broadcast()
}

func (w *Writer) writePending() {
	w.pending, w.spare = w.spare[:0], w.pending
	w.write(w.spare)
}

// write gives up the lock while it waits for the other side.
func (w *Writer) write(batch []byte) {
	if len(batch) == 0 || w.closed {
		return
	}
	w.drained.Broadcast()
	w.mu.Unlock()
	_, err := w.out.Write(batch)
	if err != nil {
		w.failed(err)
	}
	w.mu.Lock()
	w.closed = w.closed || err != nil
}

// Close drops every line that has not begun to be written.
func (w *Writer) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closed = true
	w.drained.Broadcast()
}
