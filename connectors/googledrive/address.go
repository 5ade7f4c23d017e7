package googledrive

import (
	"net/url"

	"github.com/mcp-connectors/mcp-connectors/connector/rest"
)

// address names a file.
type address struct {
	FileID string `json:"fileId" jsonschema:"minLength=1,maxLength=256" jsonschema_description:"The id of a file or folder. In a link it follows /d/ or /folders/."`
	keyed
}

type keyed struct {
	ResourceKey string `json:"resourceKey,omitempty" jsonschema:"maxLength=256" jsonschema_description:"Needed for some files and folders that are shared by link: the resourceKey of a result, or resourcekey in the link."`
}

func addressOf(id, resourceKey string) address { return address{id, keyed{resourceKey}} }

// unlock adds the file's resource key, if it has one, to a request that refers to the file.
func (a address) unlock(r rest.Request) rest.Request {
	if a.ResourceKey == "" {
		return r
	}
	// Real ids and keys need no escaping; any other must stay one pair of the header.
	return r.Header("X-Goog-Drive-Resource-Keys", url.PathEscape(a.FileID)+"/"+url.PathEscape(a.ResourceKey))
}

// at returns the request for a path below a file, in whichever drive it is.
func (s *service) at(a address, below string) rest.Request {
	return a.unlock(s.api.At("/files/{fileId}"+below, a.FileID)).Query("supportsAllDrives", true)
}

// files returns the request for the files of all drives.
func (s *service) files() rest.Request {
	return s.api.At("/files").Query("supportsAllDrives", true)
}
