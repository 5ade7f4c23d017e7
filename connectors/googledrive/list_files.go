package googledrive

import (
	"context"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/connector/rest"
)

type listFiles struct {
	filters
	OrderBy string `json:"orderBy,omitempty" jsonschema:"enum=name,enum=modified" jsonschema_description:"name puts folders first; modified puts the latest change first. The default is name in a folder, and modified otherwise."`
	rest.Paging
}

func (s *service) listFiles(ctx context.Context, call *connector.Call, in listFiles) (fileList, error) {
	r, err := s.find(ctx, call, in.filters, "")
	if err != nil {
		return fileList{}, err
	}
	order := "modifiedTime desc"
	if in.OrderBy == "name" || in.OrderBy == "" && in.FolderID != "" {
		order = "folder,name"
	}
	return pageOfFiles(ctx, call, r.Query("orderBy", order), in.Paging)
}
