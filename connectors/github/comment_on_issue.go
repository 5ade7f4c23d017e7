package github

import (
	"context"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/connector/rest"
)

type commentOnIssue struct {
	numbered
	Body string `json:"body" jsonschema:"minLength=1,maxLength=65536" jsonschema_description:"The comment, in Markdown."`
}

func (s service) commentOnIssue(ctx context.Context, call *connector.Call, in commentOnIssue) (commentSummary, error) {
	got, err := rest.Post[apiComment](ctx, call, s.at(in.inRepo, "/issues/{number}/comments", in.Number), map[string]string{"body": in.Body})
	return got.summary(), err
}
