package mount

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/mcp-connectors/mcp-connectors/mount/internal/lines"
)

// ServeStdio serves one client on standard input and output, as
// [Server.ServeStreams] does, and also stops on SIGINT or SIGTERM. While it
// runs, whatever else the process prints to standard output goes to standard error.
func (s *Server) ServeStdio(ctx context.Context) error {
	out, restore, err := claimStdout()
	if err != nil {
		return fmt.Errorf("taking over standard output: %w", err)
	}
	defer restore()
	ctx, stop := untilSignal(ctx)
	defer stop()
	return s.ServeStreams(ctx, os.Stdin, out)
}

// ServeStreams serves one client, a message to a line. When in or ctx ends, it
// gives calls in flight Limits.ShutdownTimeout to finish and returns nil. A read
// from in may outlast it, until in is closed.
func (s *Server) ServeStreams(ctx context.Context, in io.Reader, out io.Writer) error {
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	c := newConnection(context.WithoutCancel(ctx), s)
	c.out = lines.NewWriter(out, func(err error) {
		stop(streamError{err})
		go c.abort() // Nobody is left to answer.
	})
	reader := lines.NewReader(in, s.opts.Limits.MessageBytes)
	read := func() {
		if err := c.read(reader); err != nil {
			stop(streamError{err})
		}
	}
	c.baton = lines.NewBaton(read)
	go read()
	<-running.Done()

	drained := make(chan struct{})
	go func() {
		c.drain()
		close(drained)
	}()
	select {
	case <-drained:
	case <-time.After(s.opts.Limits.ShutdownTimeout):
		s.opts.Logger.Warn("abandoning calls that were still running at shutdown")
		go c.abort()
		select {
		case <-drained:
		case <-time.After(lastWords): // The client is not reading.
		}
	}
	c.out.Close()

	failure, _ := errors.AsType[streamError](context.Cause(running))
	for _, hangUp := range []error{io.EOF, io.ErrClosedPipe, syscall.EPIPE, syscall.ECONNRESET} {
		if errors.Is(failure.error, hangUp) {
			return nil
		}
	}
	return failure.error
}

// streamError tells a stream's end from the end of the host's context.
type streamError struct{ error }
