// Command mcpgo serves the benchmark's tools with mcp-go, with input validation on.
package main

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/mcp-connectors/mcp-connectors/internal/bench/launch"
	"github.com/mcp-connectors/mcp-connectors/internal/bench/tools"
)

func main() { launch.Main(serve) }

func serve(setup launch.Setup) error {
	srv := server.NewMCPServer("bench", "1.0.0", server.WithToolCapabilities(false), server.WithInputSchemaValidation())
	srv.AddTools(toolsOf(setup.Searches)...)
	switch setup.Transport {
	case launch.Stdio:
		return server.ServeStdio(srv)
	case launch.HTTP:
		// One reused session is the cheaper way to serve the era that has sessions.
		return launch.ServeHTTP(server.NewStreamableHTTPServer(srv, server.WithStateful(true)))
	}
	// HandleMessage costs less than the in-process client, which encodes and decodes around it.
	return launch.ServeInProcess(func(call launch.Call) func() (launch.Answer, error) {
		request := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, call.Name, call.Arguments)
		return func() (launch.Answer, error) {
			reply := srv.HandleMessage(context.Background(), request)
			response, _ := reply.(mcp.JSONRPCResponse)
			result, ok := response.Result.(*mcp.CallToolResult)
			if !ok {
				return launch.Answer{}, fmt.Errorf("the reply is %#v", reply)
			}
			return launch.Answer{Text: result.Content[0].(mcp.TextContent).Text, IsError: result.IsError}, nil
		}
	})
}

func toolsOf(searches int) (all []server.ServerTool) {
	for _, search := range tools.Searches(searches) {
		tool := declare(search.Tool)
		tool.RawOutputSchema = json.RawMessage(search.Output)
		all = append(all, server.ServerTool{Tool: tool, Handler: structuredHandler(search.Run)})
	}
	if searches > 0 {
		return all
	}
	return []server.ServerTool{
		structured(tools.ReadItem()), structured(tools.ListItems()), structured(tools.PlaceOrders()),
		structured(tools.CountLines()), structured(tools.EchoText()),
		unstructured(tools.ReadText(), func(text string) mcp.Content { return mcp.NewTextContent(text) }),
		unstructured(tools.ReadImage(), func(data []byte) mcp.Content {
			return mcp.NewImageContent(base64.StdEncoding.EncodeToString(data), tools.ImageType)
		}),
	}
}

func declare(tool tools.Tool) mcp.Tool {
	declared := mcp.NewToolWithRawSchema(tool.Name, tool.Description, json.RawMessage(tool.Input))
	declared.Annotations.ReadOnlyHint = new(true)
	return declared
}

func structured[In, Out any](tool tools.Typed[In, Out]) server.ServerTool {
	declared := declare(tool.Tool)
	mcp.WithOutputSchema[Out]()(&declared)
	return server.ServerTool{Tool: declared, Handler: structuredHandler(tool.Run)}
}

func structuredHandler[In, Out any](run func(In) (Out, error)) server.ToolHandlerFunc {
	return mcp.NewStructuredToolHandler(func(_ context.Context, _ mcp.CallToolRequest, in In) (Out, error) { return run(in) })
}

func unstructured[Out any](tool tools.Typed[tools.Nothing, Out], content func(Out) mcp.Content) server.ServerTool {
	return server.ServerTool{Tool: declare(tool.Tool), Handler: func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		out, err := tool.Run(tools.Nothing{})
		return &mcp.CallToolResult{Content: []mcp.Content{content(out)}}, err
	}}
}
