// Command quickstart mounts two connectors as one server, and calls it.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/connectors/northstar"
	"github.com/mcp-connectors/mcp-connectors/examples/library"
	"github.com/mcp-connectors/mcp-connectors/mount"
)

func main() {
	inventory, err := northstar.New(northstar.Lab)
	if err != nil {
		log.Fatal(err)
	}
	srv, err := mount.Compose([]*connector.Connector{library.Connector, inventory}, nil)
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()

	fmt.Println("Tools:")
	for _, tool := range srv.Tools(ctx) {
		fmt.Println(" ", tool.Name)
	}

	// A real host calls srv.ServeStdio(ctx) here, or uses srv as an http.Handler.
	for _, call := range []struct{ tool, arguments string }{
		{"library_get-book", `{"id":"b1"}`},
		{"northstar_read_inventory_item", `{"item_id":"LAB-ITEM-104"}`},
		{"northstar_read_inventory_item", `{"item_id":"CO-ITEM-317"}`},
	} {
		fmt.Println(call.tool, call.arguments)
		if result, err := srv.Call(ctx, call.tool, call.arguments, nil); err != nil {
			fmt.Println(" ", err)
		} else {
			fmt.Println(" ", result.Text())
		}
	}
}
