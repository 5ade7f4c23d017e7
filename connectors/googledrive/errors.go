package googledrive

import (
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/connector/rest"
)

// problem is an entry of an answer's errors.
type problem struct{ Reason, Location string }

func problemsIn(body []byte) []problem {
	var answer struct{ Error struct{ Errors []problem } }
	_ = json.Unmarshal(body, &answer) // Any other body has no details to give.
	return answer.Error.Errors
}

// rateLimit knows the 403s that a short wait cures. The longer limits are left to explain.
func rateLimit(_ http.Header, body []byte) (wait time.Duration, limited bool) {
	return 0, slices.ContainsFunc(problemsIn(body), func(p problem) bool {
		return p.Reason == "rateLimitExceeded" || p.Reason == "userRateLimitExceeded"
	})
}

func explain(f *rest.Failure) {
	if f.Status == http.StatusNotFound {
		f.Advice = "Pass the id alone, not a name or a link, with its resourceKey if it has one. Drive gives this answer for files that the credential cannot see, too"
	}
	for _, p := range problemsIn(f.Body) {
		if code, advice := p.remedy(); code != "" {
			f.Code, f.Advice = code, advice
			return
		}
	}
}

// remedy returns no code for a problem that its status explains well enough.
func (p problem) remedy() (code connector.Code, advice string) {
	if p.Location == "pageToken" {
		return connector.InvalidInput, "The cursor has expired; start again without it"
	}
	switch p.Reason {
	case "dailyLimitExceeded":
		return connector.RateLimited, "The app's quota for the day is used up; try again tomorrow, or ask its administrator to raise the quota"
	case "sharingRateLimitExceeded":
		return connector.RateLimited, "The user has shared too much in a short time; try again in some hours, and share with a group instead of many people"
	case "downloadQuotaExceeded":
		return connector.RateLimited, "The file has been downloaded too often; try again tomorrow"
	case "exportSizeLimitExceeded":
		return connector.TooLarge, "Drive exports at most 10 MB. For a Google Doc try plainText; otherwise ask the user to split the file, or to download it in a browser"
	case "insufficientPermissions":
		return connector.Forbidden, "The token lacks a scope; ask the user to connect again and grant access to Drive"
	case "insufficientFilePermissions", "insufficientParentPermissions":
		return connector.Forbidden, "The user's role does not allow this; ask the owner to do it, or for a higher role"
	case "appNotAuthorizedToFile":
		return connector.Forbidden, "The token reaches only files that were used with this app; ask the user to open the file with it, or to grant the drive scope"
	case "cannotDownloadFile", "cannotExportFile", "cannotDownloadAbusiveFile":
		return connector.Forbidden, "Downloads of this file are blocked; ask the user to open it in a browser"
	case "accessNotConfigured", "domainPolicy":
		return connector.Forbidden, "Ask an administrator to enable the Drive API for this app"
	case "storageQuotaExceeded", "teamDriveFileLimitExceeded", "numChildrenInNonRootLimitExceeded":
		return connector.Forbidden, "There is no room left; choose another folder or drive, or ask the user to clear some out"
	case "invalidSharingRequest":
		return connector.InvalidInput, "Check list-permissions before you try again: Drive also says this when access was given and only its email failed"
	}
	return "", ""
}
