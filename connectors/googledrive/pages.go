package googledrive

import (
	"context"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/connector/rest"
)

// pageSize is the largest limit, and Drive's largest page of permissions. It never
// follows the limit, since a cursor finds its place by reading its page again.
const pageSize = 100

// getPage fetches the page of the list at r that token names.
func getPage[Page any](ctx context.Context, call *connector.Call, r rest.Request, fields, token string) (Page, error) {
	return rest.Get[Page](ctx, call, r.Query("fields", "nextPageToken,"+fields).Query("pageSize", pageSize).Query("pageToken", token))
}

type fileList struct {
	Files      []file `json:"files"`
	Incomplete bool   `json:"incomplete,omitempty" jsonschema_description:"Drive did not search every drive, so files may be missing. Narrow the call with driveId or folderId."`
	rest.More
}

type apiFileList struct {
	Files            []apiFile
	NextPageToken    string
	IncompleteSearch bool
}

func pageOfFiles(ctx context.Context, call *connector.Call, r rest.Request, in rest.Paging) (out fileList, err error) {
	fetch := func(ctx context.Context, token string) (files []file, next string, err error) {
		page, err := getPage[apiFileList](ctx, call, r, "incompleteSearch,files("+fileFields+")", token)
		out.Incomplete = out.Incomplete || page.IncompleteSearch
		for _, got := range page.Files {
			files = append(files, got.file())
		}
		return files, page.NextPageToken, err
	}
	out.Files, out.More, err = rest.Listing[file]{Of: r, Fetch: fetch, ID: func(f file) string { return f.ID }}.Page(ctx, in)
	return out, err
}
