package googledrive

import (
	"context"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/connector/rest"
)

type listFiles struct {
	filters
	OrderBy string `json:"orderBy,omitempty" jsonschema:"enum=name,enum=modified,default=name" jsonschema_description:"name puts folders first. modified puts the latest change first, so later pages miss a file that is edited meanwhile."`
	rest.Paging
}

func (s *service) listFiles(ctx context.Context, call *connector.Call, in listFiles) (fileList, error) {
	order := "folder,name"
	if in.OrderBy == "modified" {
		order = "modifiedTime desc"
	}
	return s.find(ctx, call, in.filters, "", order, in.Paging)
}
