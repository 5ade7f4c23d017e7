package googledrive

import (
	"context"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/connector/rest"
)

type searchFiles struct {
	Text string `json:"text" jsonschema:"minLength=1,maxLength=1000" jsonschema_description:"Whole words to look for. Put a phrase in double quotes. There are no other operators."`
	filters
	rest.Paging
}

// searchFiles sends no order, as Drive refuses one for a search of the text.
func (s *service) searchFiles(ctx context.Context, call *connector.Call, in searchFiles) (fileList, error) {
	return s.find(ctx, call, in.filters, in.Text, "", in.Paging)
}
