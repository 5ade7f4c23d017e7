package rest_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/connector/rest"
)

type Book struct {
	ID string `json:"id"`
}

type listArguments struct {
	Author string `json:"author,omitempty"`
	rest.Paging
}

type bookList struct {
	Books []Book `json:"books"`
	rest.More
}

func ExampleListing() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("page") == "" {
			fmt.Fprint(w, `{"items":[{"id":"b1"}],"next":"2"}`)
		} else {
			fmt.Fprint(w, `{"items":[{"id":"b2"}]}`)
		}
	}))
	defer server.Close()
	api := &rest.API{BaseURL: server.URL}

	listBooks := func(ctx context.Context, call *connector.Call, in listArguments) (out bookList, err error) {
		books := api.At("/books").Query("author", in.Author)
		out.Books, out.More, err = rest.Listing[Book]{
			Of: books,
			ID: func(book Book) string { return book.ID },
			Fetch: func(ctx context.Context, token string) ([]Book, string, error) {
				page, err := rest.Get[struct {
					Items []Book
					Next  string
				}](ctx, call, books.Query("page", token))
				return page.Items, page.Next, err
			},
		}.Page(ctx, in.Paging)
		return out, err
	}

	result, err := connector.MustDefine(connector.Definition{
		ID: "books", Origins: []string{server.URL},
		Tools: []connector.Tool{{Name: "list-books", ReadOnly: true, Handler: connector.Func(listBooks)}},
	}).Call(context.Background(), "list-books", nil, nil)
	if err != nil {
		panic(err)
	}
	fmt.Println(result.Text())
	// Output: {"books":[{"id":"b1"},{"id":"b2"}],"hasMore":false}
}
