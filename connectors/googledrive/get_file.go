package googledrive

import (
	"context"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/connector/rest"
)

type fileDetail struct {
	file
	CreatedAt  string `json:"createdAt,omitempty"`
	ModifiedBy string `json:"modifiedBy,omitempty"`
	Starred    bool   `json:"starred,omitempty"`
	Shared     bool   `json:"shared,omitempty" jsonschema_description:"Never set in a shared drive; list-permissions says who has access."`
}

type apiFileDetail struct {
	apiFile
	CreatedTime       string
	LastModifyingUser apiUser
	Starred, Shared   bool
}

func (s *service) getFile(ctx context.Context, call *connector.Call, in address) (fileDetail, error) {
	const fields = fileFields + ",createdTime,lastModifyingUser(displayName,emailAddress),starred,shared"
	got, err := rest.Get[apiFileDetail](ctx, call, s.at(in, "").Query("fields", fields))
	return fileDetail{got.file(), got.CreatedTime, got.LastModifyingUser.label(), got.Starred, got.Shared}, err
}
