// Command northstar serves the fictional Northstar inventory over stdio.
//
//	CONNECTOR_PROFILE=lab northstar   serve, as the lab or the company
//	northstar verify                  check the connector's boundary
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/connectors/northstar"
	"github.com/mcp-connectors/mcp-connectors/mount"
)

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	verifying := slices.Equal(args, []string{"verify"})
	profile := northstar.Profile(os.Getenv("CONNECTOR_PROFILE"))
	if verifying {
		profile = northstar.Lab
	} else if len(args) > 0 {
		return errors.New("usage: CONNECTOR_PROFILE=lab|company northstar, or northstar verify")
	}
	inventory, err := northstar.New(profile)
	if err != nil {
		return errors.New("Set CONNECTOR_PROFILE to lab or company") //nolint:staticcheck // A sentence for a person.
	}
	srv, err := serverOf(inventory)
	if err != nil {
		return err
	}
	if verifying {
		return verify(ctx, srv, os.Stdout)
	}
	return srv.ServeStdio(ctx)
}

func serverOf(inventory *connector.Connector) (*mount.Server, error) {
	return mount.Compose([]*connector.Connector{inventory}, &mount.Options{
		Name: "northstar-inventory", Version: "1.0.0", NoPrefix: true, UnknownToolAsResult: true,
	})
}
