package github

import (
	"context"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/connector/rest"
)

type pullRequestList struct {
	PullRequests []pullRequest `json:"pullRequests"`
	rest.More
}

func (s service) listPullRequests(ctx context.Context, call *connector.Call, in byState) (out pullRequestList, err error) {
	list := listing(call, s.at(in.inRepo, "/pulls").Query("state", in.State), pullRequest.id, func(page []apiPullRequest) (pulls []pullRequest) {
		for _, got := range page {
			pulls = append(pulls, got.pullRequest())
		}
		return pulls
	})
	out.PullRequests, out.More, err = list.Page(ctx, in.Paging)
	return out, err
}
