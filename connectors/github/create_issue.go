package github

import (
	"context"
	"slices"
	"strings"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/connector/rest"
)

type createIssue struct {
	inRepo
	newIssue
}

type newIssue struct {
	Title  string   `json:"title" jsonschema:"minLength=1,maxLength=256" jsonschema_description:"One line."`
	Body   string   `json:"body,omitempty" jsonschema:"maxLength=65536" jsonschema_description:"The description, in Markdown."`
	Labels []string `json:"labels,omitempty" jsonschema:"maxItems=100,maxLength=50" jsonschema_description:"Names of labels. Setting them needs push access."`
}

type createdIssue struct {
	summary
	DroppedLabels []string `json:"droppedLabels,omitempty" jsonschema_description:"Labels that GitHub did not set, as the token lacks push access. The issue was created without them."`
}

func (s service) createIssue(ctx context.Context, call *connector.Call, in createIssue) (createdIssue, error) {
	got, err := rest.Post[apiIssue](ctx, call, s.at(in.inRepo, "/issues"), in.newIssue)
	return createdIssue{got.summary(), slices.DeleteFunc(in.Labels, func(name string) bool {
		return slices.ContainsFunc(got.Labels, func(set apiLabel) bool { return strings.EqualFold(set.Name, name) })
	})}, err
}
