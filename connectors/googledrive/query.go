package googledrive

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/connector/rest"
)

// filters narrow a list or a search. A model never writes Drive's query language.
type filters struct {
	FolderID string `json:"folderId,omitempty" jsonschema:"maxLength=256" jsonschema_description:"Only what is directly in this folder. It may be root for the top of My Drive, a shared drive's id, or a shortcut to a folder."`
	keyed
	DriveID        string    `json:"driveId,omitempty" jsonschema:"maxLength=256" jsonschema_description:"Only what is in this shared drive, at any depth."`
	Name           string    `json:"name,omitempty" jsonschema:"maxLength=1000" jsonschema_description:"The whole name."`
	NameContains   string    `json:"nameContains,omitempty" jsonschema:"maxLength=1000" jsonschema_description:"The start of the name or of a word in it: Bud finds Budget, but get does not."`
	MIMEType       string    `json:"mimeType,omitempty" jsonschema:"maxLength=256" jsonschema_description:"Such as application/pdf, or application/vnd.google-apps. followed by folder, document, spreadsheet or presentation."`
	Owner          string    `json:"owner,omitempty" jsonschema:"maxLength=256" jsonschema_description:"The owner's email address, or me."`
	ModifiedAfter  time.Time `json:"modifiedAfter,omitzero" jsonschema_description:"Such as 2026-01-31T00:00:00Z."`
	ModifiedBefore time.Time `json:"modifiedBefore,omitzero" jsonschema_description:"Such as 2026-02-28T00:00:00Z."`
	StarredOnly    bool      `json:"starredOnly,omitempty" jsonschema_description:"Only what the user has starred."`
	IncludeTrashed bool      `json:"includeTrashed,omitempty" jsonschema_description:"Also what is in the trash."`
}

// find returns the request for the files that match f, and hold text if that is given.
func (s *service) find(ctx context.Context, call *connector.Call, f filters, text string) (rest.Request, error) {
	folder, err := s.folder(ctx, call, "folderId", address{f.FolderID, f.keyed})
	if err != nil {
		return rest.Request{}, err
	}
	if folder.Trashed && !f.IncludeTrashed {
		return rest.Request{}, connector.Errorf(connector.Conflict, "the folder is in the trash; set includeTrashed to see what it holds")
	}
	f.FolderID = folder.address.FileID
	r := folder.address.unlock(s.files()).Query("includeItemsFromAllDrives", true).Query("q", f.query(text))
	switch {
	// Someone who was given one folder of a shared drive cannot name that drive.
	case f.DriveID != "" || folder.Capabilities.CanReadDrive:
		r = r.Query("corpora", "drive").Query("driveId", cmp.Or(f.DriveID, folder.DriveID))
	case f.FolderID == "" || folder.DriveID != "":
		r = r.Query("corpora", "allDrives")
	}
	return r, nil
}

func (f filters) query(text string) string {
	var terms []string
	escaper := strings.NewReplacer(`\`, `\\`, `'`, `\'`)
	add := func(format, value string) {
		if value != "" {
			terms = append(terms, fmt.Sprintf(format, escaper.Replace(value)))
		}
	}
	add("fullText contains '%s'", text)
	add("'%s' in parents", f.FolderID)
	add("name = '%s'", f.Name)
	add("name contains '%s'", f.NameContains)
	add("mimeType = '%s'", f.MIMEType)
	add("'%s' in owners", f.Owner)
	add("modifiedTime > '%s'", timestamp(f.ModifiedAfter))
	add("modifiedTime < '%s'", timestamp(f.ModifiedBefore))
	if f.StarredOnly {
		terms = append(terms, "starred = true")
	}
	if !f.IncludeTrashed {
		terms = append(terms, "trashed = false")
	}
	return strings.Join(terms, " and ")
}

func timestamp(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.UTC().Format(time.RFC3339Nano)
}
