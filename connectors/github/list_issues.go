package github

import (
	"context"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/connector/rest"
)

type issueList struct {
	Issues []issue `json:"issues"`
	rest.More
}

func (s service) listIssues(ctx context.Context, call *connector.Call, in byState) (out issueList, err error) {
	list := listing(call, s.at(in.inRepo, "/issues").Query("state", in.State), issue.id, func(page []apiIssue) (issues []issue) {
		for _, got := range page {
			if got.PullRequest == nil {
				issues = append(issues, got.issue())
			}
		}
		return issues
	})
	out.Issues, out.More, err = list.Page(ctx, in.Paging)
	return out, err
}
