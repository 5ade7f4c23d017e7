package github

import (
	"context"
	"strconv"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/connector/rest"
)

type commentList struct {
	Comments []comment `json:"comments"`
	rest.More
}

type comment struct {
	commentSummary
	Body string `json:"body"`
	piece
}

func (c comment) id() string { return strconv.FormatInt(c.ID, 10) + c.piece.id() }

type commentSummary struct {
	ID        int64  `json:"id"`
	Author    string `json:"author,omitempty"`
	CreatedAt string `json:"createdAt"`
	URL       string `json:"url"`
}

type apiComment struct {
	ID        int64
	User      apiUser
	Body      string
	CreatedAt string `json:"created_at"`
	HTMLURL   string `json:"html_url"`
}

func (a apiComment) summary() commentSummary {
	return commentSummary{a.ID, a.User.Login, a.CreatedAt, a.HTMLURL}
}

func (s service) listIssueComments(ctx context.Context, call *connector.Call, in numberedList) (out commentList, err error) {
	list := listing(call, s.at(in.inRepo, "/issues/{number}/comments", in.Number), comment.id, func(page []apiComment) (comments []comment) {
		for _, got := range page {
			for mark, body := range pieces(got.Body) {
				comments = append(comments, comment{got.summary(), body, mark})
			}
		}
		return comments
	})
	out.Comments, out.More, err = list.Page(ctx, in.Paging)
	return out, err
}
