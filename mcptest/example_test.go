package mcptest_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/connector/rest"
	"github.com/mcp-connectors/mcp-connectors/mcptest"
)

func ExampleUpstream() {
	api := &rest.API{BaseURL: "https://weather.example.com"}
	weather := connector.MustDefine(connector.Definition{
		ID:      "weather",
		Origins: []string{api.BaseURL},
		Tools: []connector.Tool{{
			Name: "now", Description: "Say what the weather is like.", ReadOnly: true,
			Handler: connector.Func(func(ctx context.Context, call *connector.Call, _ struct{}) (string, error) {
				return rest.Get[string](ctx, call, api.At("/now"))
			}),
		}},
	})
	upstream := mcptest.NewUpstream(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `"drizzle"`)
	}))

	// In a test: mcptest.Mount(t, weather, upstream).CallTool("now", nil).
	result, err := weather.Call(context.Background(), "now", nil, &connector.CallOptions{Transport: upstream})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Text(), "from", upstream.Requests()[0].URL)
	// Output: drizzle from https://weather.example.com/now
}
