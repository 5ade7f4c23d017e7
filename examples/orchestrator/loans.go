package main

import (
	"context"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/connector/rest"
)

type bookID struct {
	Book string `json:"book" jsonschema:"minLength=1" jsonschema_description:"The book's id, such as b1."`
}

type loan struct {
	Book string `json:"book"`
	Due  string `json:"due"`
}

// newLoans defines a pat connector. Its handler never touches the token:
// rest.Get goes through call.HTTP, which attaches it for the declared origin only.
func newLoans(origin string) (*connector.Connector, error) {
	api := &rest.API{BaseURL: origin}
	return connector.Define(connector.Definition{
		ID:      "loans",
		Auth:    connector.Auth{Type: connector.AuthPAT, Description: "A token of the loans service."},
		Origins: []string{origin},
		Tools: []connector.Tool{{
			Name: "get-loan", Description: "Say when a book that is on loan is due back.", ReadOnly: true,
			Handler: connector.Func(func(ctx context.Context, call *connector.Call, in bookID) (loan, error) {
				return rest.Get[loan](ctx, call, api.At("/loans/{book}", in.Book))
			}),
		}},
	})
}
