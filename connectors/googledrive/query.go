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

// find returns a page of the files that match f, and hold text if that is given.
// It lists first, and looks the folder up only if the answer leaves a doubt: Drive
// lists a shortcut, a file or a wrong id as an empty folder.
func (s *service) find(ctx context.Context, call *connector.Call, f filters, text, order string, in rest.Paging) (fileList, error) {
	list := func(folder target, anyDrive bool) (fileList, error) {
		return pageOfFiles(ctx, call, s.matching(f, text, folder, anyDrive).Query("orderBy", order), in)
	}
	given := address{f.FolderID, f.keyed}
	out, err := list(target{address: given}, f.FolderID != "root")
	doubtful := in.Cursor == "" && err == nil && (len(out.Files) == 0 || out.Incomplete)
	// The cursor of a list that needed the lookup does not fit the first attempt.
	unfit := in.Cursor != "" && connector.CodeOf(err) == connector.InvalidInput
	if f.FolderID == "" || f.FolderID == "root" || (!doubtful && !unfit) {
		return out, err
	}
	folder, err := s.folder(ctx, call, "folderId", given)
	switch {
	case err != nil:
		return fileList{}, err
	case folder.Trashed && !f.IncludeTrashed:
		return fileList{}, connector.Errorf(connector.Conflict, "the folder is in the trash; set includeTrashed to see what it holds")
	case doubtful && !out.Incomplete && folder.address == given && folder.DriveID == "":
		return out, nil
	}
	return list(folder, folder.DriveID != "")
}

// matching returns the request for a list. anyDrive says that folder may be in a shared drive.
func (s *service) matching(f filters, text string, folder target, anyDrive bool) rest.Request {
	f.FolderID = folder.address.FileID
	r := folder.address.unlock(s.files()).Query("includeItemsFromAllDrives", true).Query("q", f.query(text))
	switch {
	// Someone who was given one folder of a shared drive cannot name that drive.
	case f.DriveID != "" || folder.Capabilities.CanReadDrive:
		r = r.Query("corpora", "drive").Query("driveId", cmp.Or(f.DriveID, folder.DriveID))
	case anyDrive:
		r = r.Query("corpora", "allDrives")
	}
	return r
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
