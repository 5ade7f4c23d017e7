// Package greeter is a third party's connector.
package greeter

import (
	"context"

	"github.com/mcp-connectors/mcp-connectors/connector"
)

type person struct {
	Name string `json:"name" jsonschema:"minLength=1"`
}

// Greeting is the result of the greet tool.
type Greeting struct {
	Text string `json:"text"`
}

// Connector greets people.
var Connector = connector.MustDefine(connector.Definition{
	ID: "greeter",
	Tools: []connector.Tool{{
		Name: "greet", Description: "Greet a person.", ReadOnly: true,
		Handler: connector.Func(func(_ context.Context, _ *connector.Call, in person) (Greeting, error) {
			return Greeting{"Hello, " + in.Name}, nil
		}),
	}},
})
