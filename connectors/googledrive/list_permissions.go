package googledrive

import (
	"context"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/connector/rest"
)

type listPermissions struct {
	address
	rest.Paging
}

type permissionList struct {
	FileID      string       `json:"fileId" jsonschema_description:"Whose permissions these are, which for a shortcut is its target."`
	Permissions []permission `json:"permissions"`
	rest.More
}

type apiPermissionList struct {
	Permissions   []apiPermission
	NextPageToken string
}

func (s *service) listPermissions(ctx context.Context, call *connector.Call, in listPermissions) (out permissionList, err error) {
	got, err := s.resolve(ctx, call, in.address)
	if err != nil {
		return out, err
	}
	r := s.at(got.address, "/permissions")
	fetch := func(ctx context.Context, token string) (permissions []permission, next string, err error) {
		page, err := getPage[apiPermissionList](ctx, call, r, "permissions("+permissionFields+")", token)
		for _, got := range page.Permissions {
			permissions = append(permissions, got.permission())
		}
		return permissions, page.NextPageToken, err
	}
	out.FileID = got.ID
	out.Permissions, out.More, err = rest.Listing[permission]{Of: r, Fetch: fetch, ID: func(p permission) string { return p.ID }}.Page(ctx, in.Paging)
	return out, err
}
