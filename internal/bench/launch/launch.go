// Package launch is what the benchmark and its Go servers agree on: the command
// line, the socket, and the exchange for calls in process.
package launch

import (
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"strconv"
)

// Transport is how calls reach a server.
type Transport string

// The transports.
const (
	Stdio     Transport = "stdio"
	HTTP      Transport = "http"
	InProcess Transport = "inprocess"
)

// Era is a protocol revision.
type Era string

// The last revision with a handshake, and the first without one.
const (
	Legacy Era = "2025-11-25"
	Modern Era = "2026-07-28"
)

// Setup is what every server is told.
type Setup struct {
	Transport Transport
	Era       Era
	// Searches is how many small tools to serve in place of the typed ones.
	Searches int
}

// Args returns the command line that [Main] reads.
func (s Setup) Args() []string {
	return []string{"--transport", string(s.Transport), "--era", string(s.Era), "--searches", strconv.Itoa(s.Searches)}
}

// Main parses the command line, with any flags that the server has added, and runs serve.
func Main(serve func(Setup) error) {
	transport := flag.String("transport", string(Stdio), "stdio, http or inprocess")
	era := flag.String("era", string(Modern), "the revision that the client will speak")
	searches := flag.Int("searches", 0, "how many small tools to serve in place of the typed ones")
	flag.Parse()
	if err := serve(Setup{Transport(*transport), Era(*era), *searches}); err != nil {
		log.Fatal(err)
	}
}

// Listener returns the loopback socket that an HTTP server inherits. The
// benchmark binds it, so it can send a request without polling for the start.
func Listener() (net.Listener, error) {
	inherited := os.NewFile(3, "listener")
	defer inherited.Close()
	listener, err := net.FileListener(inherited)
	if err != nil {
		return nil, fmt.Errorf("descriptor 3 must be a listening socket: %w", err)
	}
	return listener, nil
}

// ServeHTTP serves handler on [Listener] until the process is ended.
func ServeHTTP(handler http.Handler) error {
	listener, err := Listener()
	if err != nil {
		return err
	}
	return http.Serve(listener, handler)
}
