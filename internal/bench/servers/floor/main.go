// Command floor answers with canned bytes, to show what a transport costs in Go
// before any library does anything. It reads no more of a request than its id.
package main

import (
	"bufio"
	"bytes"
	"flag"
	"io"
	"net/http"
	"os"
	"strconv"
	"sync"

	"github.com/mcp-connectors/mcp-connectors/internal/bench/launch"
)

func main() {
	path := flag.String("results", "", "a file with a result on each line, which are given in turn by request id")
	launch.Main(func(setup launch.Setup) error {
		data, err := os.ReadFile(*path)
		if err != nil {
			return err
		}
		results := canned(bytes.Split(data, []byte("\n")))
		if setup.Transport == launch.HTTP {
			return launch.ServeHTTP(results.handler())
		}
		return results.serveStdio()
	})
}

type canned [][]byte

// answer returns the two parts of the reply to request, without the closing brace.
func (c canned) answer(request []byte) (head, result []byte) {
	const opening = `{"jsonrpc":"2.0","id":`
	end := len(opening) + bytes.IndexByte(request[len(opening):], ',')
	id, _ := strconv.Atoi(string(request[len(opening):end])) // The benchmark checks the reply.
	return append(request[:end], `,"result":`...), c[id%len(c)]
}

func (c canned) serveStdio() error {
	in, out := bufio.NewReaderSize(os.Stdin, 1<<20), bufio.NewWriterSize(os.Stdout, 64<<10)
	for {
		request, err := in.ReadSlice('\n')
		if err != nil {
			return err
		}
		head, result := c.answer(request)
		_, _ = out.Write(head) // Flush reports any error.
		_, _ = out.Write(result)
		_, _ = out.WriteString("}\n")
		if waiting, _ := in.Peek(in.Buffered()); bytes.IndexByte(waiting, '\n') < 0 {
			if err := out.Flush(); err != nil {
				return err
			}
		}
	}
}

func (c canned) handler() http.HandlerFunc {
	buffers := sync.Pool{New: func() any { return new(bytes.Buffer) }}
	return func(w http.ResponseWriter, r *http.Request) {
		body := buffers.Get().(*bytes.Buffer)
		defer buffers.Put(body)
		body.Reset()
		if _, err := body.ReadFrom(r.Body); err != nil {
			return
		}
		head, result := c.answer(body.Bytes())
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Length", strconv.Itoa(len(head)+len(result)+1))
		_, _ = w.Write(head) // The benchmark notices a reply that is cut short.
		_, _ = w.Write(result)
		_, _ = io.WriteString(w, "}")
	}
}
