package github

import (
	"context"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/connector/rest"
)

type pullRequestDetail struct {
	pullRequest
	Merged       bool  `json:"merged"`
	Mergeable    *bool `json:"mergeable,omitempty" jsonschema_description:"Absent until GitHub has worked it out; ask again shortly."`
	Comments     int   `json:"comments"`
	Commits      int   `json:"commits"`
	Additions    int   `json:"additions"`
	Deletions    int   `json:"deletions"`
	ChangedFiles int   `json:"changedFiles"`
	bodyPart
}

type apiPullRequestDetail struct {
	apiPullRequest
	Merged                                  bool
	Mergeable                               *bool
	Comments, Commits, Additions, Deletions int
	ChangedFiles                            int `json:"changed_files"`
}

func (s service) getPullRequest(ctx context.Context, call *connector.Call, in numberedText) (out pullRequestDetail, err error) {
	r := s.at(in.inRepo, "/pulls/{number}", in.Number)
	got, err := rest.Get[apiPullRequestDetail](ctx, call, r)
	if err != nil {
		return out, err
	}
	out = pullRequestDetail{
		pullRequest: got.pullRequest(), Merged: got.Merged, Mergeable: got.Mergeable, Comments: got.Comments,
		Commits: got.Commits, Additions: got.Additions, Deletions: got.Deletions, ChangedFiles: got.ChangedFiles,
	}
	out.bodyPart, err = cutBody(r, out, got.Body, in.Cursor)
	return out, err
}
