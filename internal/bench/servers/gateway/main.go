// Command gateway is this library with what a team's server turns on: a remote
// connector, token checks, or upstream credentials.
package main

import (
	"context"
	"flag"
	"log/slog"
	"net/http"
	"os"
	"slices"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/connectors/remote"
	"github.com/mcp-connectors/mcp-connectors/credential"
	"github.com/mcp-connectors/mcp-connectors/internal/bench/launch"
	"github.com/mcp-connectors/mcp-connectors/internal/bench/ourtools"
	"github.com/mcp-connectors/mcp-connectors/mount"
	"github.com/mcp-connectors/mcp-connectors/mount/oauth"
)

type gateway struct {
	upstream, issuer, origin, credential string
}

func main() {
	var g gateway
	flag.StringVar(&g.upstream, "upstream", "", "relay to this program on stdio, or to this URL over HTTP")
	flag.StringVar(&g.issuer, "issuer", "", "the authorization server; over HTTP, callers need its tokens")
	flag.StringVar(&g.origin, "origin", "", "where this server is reached over HTTP")
	flag.StringVar(&g.credential, "credential", "", "give the tools a credential: fixed or grant")
	ourtools.Main(g.serve)
}

func (g *gateway) serve(setup launch.Setup) error {
	tools, err := g.connector(setup.Transport)
	if err != nil {
		return err
	}
	opts, mux := &mount.Options{NoPrefix: true}, http.NewServeMux()
	if g.issuer != "" && setup.Transport == launch.HTTP {
		if err := g.guard(opts); err != nil {
			return err
		}
	}
	switch g.credential {
	case "fixed":
		opts.Credentials = credential.Fixed(map[string]string{ourtools.ID: "a-fixed-token"})
	case "grant":
		accounts, err := g.accounts(setup.Transport)
		if err != nil {
			return err
		}
		opts.Credentials = accounts.Resolve
		mux.Handle("/connect/", accounts)
	}
	srv, err := mount.Compose([]*connector.Connector{tools}, opts)
	if err != nil {
		return err
	}
	mux.Handle("/mcp", srv)
	return ourtools.Serve(setup.Transport, srv, mux)
}

func (g *gateway) connector(transport launch.Transport) (*connector.Connector, error) {
	switch {
	case g.upstream != "" && transport == launch.HTTP:
		return remote.New(remote.Options{ID: ourtools.ID, URL: g.upstream})
	case g.upstream != "":
		return remote.New(remote.Options{ID: ourtools.ID, Command: []string{g.upstream}})
	}
	def := ourtools.Definition(0)
	if g.credential != "" {
		def.Auth = connector.Auth{Type: connector.AuthPAT}
	}
	return connector.Define(def)
}

// guard turns on token checks, scopes, policy and the audit trail.
func (g *gateway) guard(opts *mount.Options) error {
	auth, err := oauth.New(oauth.Config{URL: g.origin + "/mcp", Issuer: g.issuer})
	if err != nil {
		return err
	}
	trail, err := os.Create("audit.jsonl")
	if err != nil {
		return err
	}
	opts.Auth, opts.Audit = auth, mount.LogAudit(slog.New(slog.NewJSONHandler(trail, nil)))
	opts.Scopes = map[string]mount.Scopes{ourtools.ID: {All: []string{"inventory"}}}
	opts.Policy = func(_ context.Context, caller credential.Caller, tool mount.Tool) bool {
		groups, _ := caller.Claims["groups"].([]any)
		return tool.ReadOnly && slices.Contains(groups, "staff")
	}
	// The limiter still runs on every call, but lets a load generator through.
	opts.Limits.CallerRate = 1e6
	return nil
}
