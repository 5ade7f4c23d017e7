package googledrive

import (
	"context"
	"net/http"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/connector/rest"
)

func (s *service) trashFile(ctx context.Context, call *connector.Call, in address) (file, error) {
	got, err := rest.Send[apiFile](ctx, call, http.MethodPatch, s.at(in, "").Query("fields", fileFields), map[string]bool{"trashed": true})
	if err == nil && !got.Trashed {
		err = connector.Errorf(connector.Unavailable, "Drive did not confirm that the file is in the trash; check with get-file")
	}
	return got.file(), err
}
