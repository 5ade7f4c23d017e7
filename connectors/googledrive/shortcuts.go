package googledrive

import (
	"context"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/connector/rest"
)

// maxShortcuts bounds a chain of shortcuts, which may be a loop.
const maxShortcuts = 5

// target is a file that is no shortcut.
type target struct {
	apiFile
	MD5Checksum  string
	Capabilities struct{ CanReadDrive bool }

	address address
}

const targetFields = fileFields + ",md5Checksum,capabilities(canReadDrive)"

// resolve follows shortcuts. It asks for each target, since what a shortcut says of it may be stale.
func (s *service) resolve(ctx context.Context, call *connector.Call, at address) (target, error) {
	for followed := range maxShortcuts + 1 {
		got, err := rest.Get[target](ctx, call, s.at(at, "").Query("fields", targetFields))
		switch {
		case followed > 0 && connector.CodeOf(err) == connector.NotFound:
			return got, connector.Errorf(connector.NotFound,
				"this is a shortcut to %s, which is deleted or hidden from this credential; ask its owner for access", at.FileID)
		case err != nil || got.MIMEType != shortcutType:
			got.address = at
			return got, err
		case got.ShortcutDetails == nil:
			return got, connector.Errorf(connector.NotFound, "the shortcut %s has no target; search for the file by its name", at.FileID)
		}
		at = addressOf(got.ShortcutDetails.TargetID, got.ShortcutDetails.TargetResourceKey)
	}
	return target{}, connector.Errorf(connector.Conflict,
		"this shortcut leads through more than %d shortcuts, or in a circle; search for the file by its name", maxShortcuts)
}

// folder resolves the argument of that name.
func (s *service) folder(ctx context.Context, call *connector.Call, argument string, at address) (target, error) {
	if at.FileID == "" || at.FileID == "root" { // The drive.file scope can use the root, but not read it.
		return target{address: at}, nil
	}
	got, err := s.resolve(ctx, call, at)
	if err == nil && got.MIMEType != folderType {
		err = connector.Errorf(connector.InvalidInput, "%s must be a folder, but is a file of type %s", argument, got.MIMEType)
	}
	return got, err
}
