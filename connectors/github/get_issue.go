package github

import (
	"context"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/connector/rest"
)

type issueDetail struct {
	issue
	bodyPart
}

func (s service) getIssue(ctx context.Context, call *connector.Call, in numberedText) (out issueDetail, err error) {
	r := s.at(in.inRepo, "/issues/{number}", in.Number)
	got, err := rest.Get[apiIssue](ctx, call, r)
	if err != nil {
		return out, err
	}
	out.issue = got.issue()
	out.bodyPart, err = cutBody(r, out, got.Body, in.Cursor)
	return out, err
}
