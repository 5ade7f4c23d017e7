package telemetry_test

import (
	"context"
	"fmt"
	"log"

	"go.opentelemetry.io/otel"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/mount"
	"github.com/mcp-connectors/mcp-connectors/mount/telemetry"
)

func Example() {
	spans := tracetest.NewSpanRecorder() // A host has an exporter here.
	otel.SetTracerProvider(sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans)))
	connectors := []*connector.Connector{connector.MustDefine(connector.Definition{ID: "clock", Tools: []connector.Tool{{
		Name: "now", Description: "Tell the time.",
		Handler: connector.Func(func(context.Context, *connector.Call, struct{}) (string, error) { return "noon", nil }),
	}}})}

	srv, err := mount.Compose(connectors, &mount.Options{Tracer: telemetry.New(nil)})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := srv.Call(context.Background(), "clock_now", nil, nil); err != nil {
		log.Fatal(err)
	}
	fmt.Println(spans.Ended()[0].Name())
	// Output: tools/call clock_now
}
