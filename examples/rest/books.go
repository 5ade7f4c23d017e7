// Package books shows a connector for somebody else's REST API.
package books

import (
	"context"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/connector/rest"
)

var api = &rest.API{BaseURL: "https://books.example.com/v1"}

// Connector reads a catalogue of books.
var Connector = connector.MustDefine(connector.Definition{
	ID:      "books",
	Auth:    connector.Auth{Type: connector.AuthPAT, Env: "BOOKS_TOKEN"},
	Origins: []string{"https://books.example.com"},
	Tools:   []connector.Tool{{Name: "get-book", Description: "Fetch one book.", ReadOnly: true, Handler: connector.Func(getBook)}},
})

type bookID struct {
	ID string `json:"id" jsonschema_description:"The book's id, such as b1."`
}

// Book has the fields that a model needs. The API's others are left out.
type Book struct {
	Title  string `json:"title"`
	Author string `json:"author"`
}

func getBook(ctx context.Context, call *connector.Call, in bookID) (Book, error) {
	return rest.Get[Book](ctx, call, api.At("/books/{id}", in.ID))
}
