package lines

import (
	"io"
	"runtime"
	"sync"
)

// Writer writes whole lines for many goroutines, several to a system call when
// they arrive together.
type Writer struct {
	out    io.Writer
	failed func(error)

	mu      sync.Mutex
	drained sync.Cond
	// pending gathers lines while writing is set; spare is its other buffer.
	pending, spare []byte
	writing        bool
	closed         bool
}

// NewWriter writes to out, and calls failed if that fails.
func NewWriter(out io.Writer, failed func(error)) *Writer {
	w := &Writer{out: out, failed: failed}
	w.drained.L = &w.mu
	return w
}

// Send writes line and a newline, or leaves them to a Send that is under way.
// It blocks while the other side is not reading. more says that other lines are
// likely to follow at once. line may be appended to, and is not kept.
func (w *Writer) Send(line []byte, more bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for w.writing && !w.closed && len(w.pending)+len(line) > bufferBytes {
		w.drained.Wait()
	}
	if w.closed {
		return
	}
	if w.writing {
		w.pending = append(append(w.pending, line...), '\n')
		return
	}
	w.writing = true
	if len(line) > bufferBytes {
		w.write(append(line, '\n'))
	} else if w.pending = append(append(w.pending, line...), '\n'); more {
		w.mu.Unlock()
		runtime.Gosched()
		w.mu.Lock()
	}
	for len(w.pending) > 0 && !w.closed {
		w.pending, w.spare = w.spare[:0], w.pending
		w.write(w.spare)
	}
	w.writing = false
	w.drained.Broadcast()
}

// write gives up the lock while it waits for the other side.
func (w *Writer) write(batch []byte) {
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
