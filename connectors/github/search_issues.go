package github

import (
	"context"
	"strings"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/connector/rest"
)

// maxSearchResults is how many matches GitHub lets a search page through.
const maxSearchResults = 1000

type searchIssues struct {
	Query string `json:"query" jsonschema:"minLength=1" jsonschema_description:"GitHub's search syntax, such as: crash repo:golang/go is:issue is:open label:bug. Include is:issue or is:pull-request, which some tokens require."`
	rest.Paging
}

type matchList struct {
	Matches    []match `json:"matches"`
	Total      int     `json:"total"`
	Incomplete bool    `json:"incomplete" jsonschema_description:"GitHub ran out of time, or found more than the 1000 matches it will list. Narrow the query."`
	rest.More
}

type match struct {
	Repository string `json:"repository" jsonschema_description:"As owner/repo."`
	issue
}

func (m match) id() string { return m.Repository + "#" + m.issue.id() }

type apiMatches struct {
	Items      []apiIssue
	Total      int  `json:"total_count"`
	Incomplete bool `json:"incomplete_results"`
}

func (s service) searchIssues(ctx context.Context, call *connector.Call, in searchIssues) (out matchList, err error) {
	list := listing(call, s.api.At("/search/issues").Query("q", in.Query), match.id, func(page apiMatches) (matches []match) {
		out.Total = page.Total
		out.Incomplete = out.Incomplete || page.Incomplete || page.Total > maxSearchResults
		for _, got := range page.Items {
			_, repository, _ := strings.Cut(got.RepositoryURL, "/repos/")
			matches = append(matches, match{repository, got.issue()})
		}
		return matches
	})
	out.Matches, out.More, err = list.Page(ctx, in.Paging)
	return out, err
}
