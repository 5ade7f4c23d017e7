package googledrive

import (
	"context"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/connector/rest"
)

type createFolder struct {
	Name     string `json:"name" jsonschema:"minLength=1,maxLength=1000" jsonschema_description:"The folder's name. A slash in it makes no subfolder."`
	ParentID string `json:"parentId,omitempty" jsonschema:"maxLength=256" jsonschema_description:"A folder, a shared drive, or a shortcut to a folder. Leave it out for the top of My Drive."`
	keyed
}

func (s *service) createFolder(ctx context.Context, call *connector.Call, in createFolder) (file, error) {
	parent, err := s.folder(ctx, call, "parentId", address{in.ParentID, in.keyed})
	if err != nil {
		return file{}, err
	}
	if parent.Trashed {
		return file{}, connector.Errorf(connector.Conflict, "the parent is in the trash, and would take the new folder with it; choose another")
	}
	body := map[string]any{"name": in.Name, "mimeType": folderType}
	if in.ParentID != "" {
		body["parents"] = []string{parent.address.FileID}
	}
	got, err := rest.Post[apiFile](ctx, call, parent.address.unlock(s.files()).Query("fields", fileFields), body)
	return got.file(), err
}
