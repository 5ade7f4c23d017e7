// Command gosdk serves the benchmark's tools with the official Go SDK.
package main

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcp-connectors/mcp-connectors/internal/bench/launch"
	"github.com/mcp-connectors/mcp-connectors/internal/bench/tools"
)

func main() { launch.Main(serve) }

func serve(setup launch.Setup) error {
	ctx, identity := context.Background(), &mcp.Implementation{Name: "bench", Version: "1.0.0"}
	srv := mcp.NewServer(identity, nil)
	addTools(srv, setup.Searches)
	switch setup.Transport {
	case launch.Stdio:
		return srv.Run(ctx, &mcp.StdioTransport{})
	case launch.HTTP:
		// One reused session is the cheaper way to serve the era that has sessions.
		opts := &mcp.StreamableHTTPOptions{JSONResponse: true, Stateless: setup.Era == launch.Modern}
		return launch.ServeHTTP(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return srv }, opts))
	}
	near, far := mcp.NewInMemoryTransports()
	if _, err := srv.Connect(ctx, far, nil); err != nil {
		return err
	}
	session, err := mcp.NewClient(identity, nil).Connect(ctx, near, nil)
	if err != nil {
		return err
	}
	return launch.ServeInProcess(func(call launch.Call) func() (launch.Answer, error) {
		return func() (launch.Answer, error) {
			result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: call.Name, Arguments: call.Arguments})
			if err != nil {
				return launch.Answer{}, err
			}
			return launch.Answer{Text: result.Content[0].(*mcp.TextContent).Text, IsError: result.IsError}, nil
		}
	})
}

func addTools(srv *mcp.Server, searches int) {
	for _, search := range tools.Searches(searches) {
		tool := declare(search.Tool)
		tool.OutputSchema = json.RawMessage(search.Output)
		mcp.AddTool(srv, tool, handler(search.Run))
	}
	if searches > 0 {
		return
	}
	addStructured(srv, tools.ReadItem())
	addStructured(srv, tools.ListItems())
	addStructured(srv, tools.PlaceOrders())
	addStructured(srv, tools.CountLines())
	addStructured(srv, tools.EchoText())
	addUnstructured(srv, tools.ReadText(), func(text string) mcp.Content { return &mcp.TextContent{Text: text} })
	addUnstructured(srv, tools.ReadImage(), func(data []byte) mcp.Content { return &mcp.ImageContent{Data: data, MIMEType: tools.ImageType} })
}

func declare(tool tools.Tool) *mcp.Tool {
	return &mcp.Tool{
		Name: tool.Name, Description: tool.Description, InputSchema: json.RawMessage(tool.Input),
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true},
	}
}

func handler[In, Out any](run func(In) (Out, error)) mcp.ToolHandlerFor[In, Out] {
	return func(_ context.Context, _ *mcp.CallToolRequest, in In) (*mcp.CallToolResult, Out, error) {
		out, err := run(in)
		return nil, out, err
	}
}

func addStructured[In, Out any](srv *mcp.Server, tool tools.Typed[In, Out]) {
	mcp.AddTool(srv, declare(tool.Tool), handler(tool.Run))
}

func addUnstructured[Out any](srv *mcp.Server, tool tools.Typed[tools.Nothing, Out], content func(Out) mcp.Content) {
	mcp.AddTool(srv, declare(tool.Tool), func(_ context.Context, _ *mcp.CallToolRequest, in tools.Nothing) (*mcp.CallToolResult, any, error) {
		out, err := tool.Run(in)
		return &mcp.CallToolResult{Content: []mcp.Content{content(out)}}, nil, err
	})
}
