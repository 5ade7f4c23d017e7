// Command orchestrator serves two connectors over HTTP, one of which needs a token.
//
//	LOANS_TOKEN=demo go run ./examples/orchestrator
package main

import (
	"context"
	"flag"
	"log"
	"net/http/httptest"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/credential"
	"github.com/mcp-connectors/mcp-connectors/examples/library"
	"github.com/mcp-connectors/mcp-connectors/mount"
)

func main() {
	address := flag.String("listen", "localhost:8080", "the address to serve on")
	flag.Parse()

	service := httptest.NewServer(loansService("demo")) // So that the example needs no account.
	srv, err := compose(service.URL)
	if err != nil {
		log.Fatal(err)
	}
	log.Printf("serving on http://%s/mcp", *address)
	if err := srv.ListenAndServe(context.Background(), *address); err != nil {
		log.Fatal(err)
	}
}

func compose(loansOrigin string) (*mount.Server, error) {
	loans, err := newLoans(loansOrigin)
	if err != nil {
		return nil, err
	}
	return mount.Compose([]*connector.Connector{library.Connector, loans}, &mount.Options{
		Name:         "reading-room",
		Instructions: "Find a book in the library, then ask whether it is on loan.",
		// The host, and not the connector, decides where the token comes from.
		Credentials: credential.Env(map[string]string{"loans": "LOANS_TOKEN"}),
	})
}
