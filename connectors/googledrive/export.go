package googledrive

import (
	"context"
	"regexp"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/connector/rest"
)

const markdownType = "text/markdown"

// embeddedImage is how a Doc's Markdown carries a picture: as base64, which is of no use to a model.
var embeddedImage = regexp.MustCompile(`(?m)^(\[image\d+\]): <data:[^>\n]*>`)

// exportOf returns the text form of one of Google's own types, and what it leaves out.
func exportOf(mimeType string, plainText bool) (as, note string, err error) {
	switch mimeType {
	case nativePrefix + "document":
		if plainText {
			return "text/plain", "", nil
		}
		return markdownType, "", nil
	case nativePrefix + "spreadsheet":
		return "text/csv", "This is the first sheet only: Drive exports no others as text.", nil
	case nativePrefix + "presentation":
		return "text/plain", "", nil
	case folderType:
		return "", "", connector.Errorf(connector.InvalidInput, "this is a folder, which has no content; pass its id to list-files as folderId")
	}
	return "", "", connector.Errorf(connector.InvalidInput,
		"a file of type %s cannot be read as text, as only Docs, Sheets and Slides can; get-file has a link that the user can open", mimeType)
}

// export returns one part of the text for the result out. It fetches all of the
// text, since an export has no ranges, and no checksum to show that it has changed.
func (s *service) export(ctx context.Context, call *connector.Call, at address, out fileContent, cursor string) (rest.Part, error) {
	r := at.unlock(s.api.At("/files/{fileId}/export", at.FileID)).Query("mimeType", out.ExportedAs).Header("Accept", "*/*")
	text, err := rest.Get[[]byte](ctx, call, r)
	if err != nil {
		return rest.Part{}, err
	}
	if !rest.IsText(text) {
		return rest.Part{Binary: true}, nil
	}
	if out.ExportedAs == markdownType {
		text = embeddedImage.ReplaceAll(text, []byte("$1: <image left out>"))
	}
	return rest.Document{Of: r, Beside: out}.Cut(string(text), cursor)
}
