package github

import (
	"encoding/json"
	"strconv"

	"github.com/mcp-connectors/mcp-connectors/connector/rest"
)

// summary is what issues and pull requests have in common.
type summary struct {
	Number    int      `json:"number"`
	Title     string   `json:"title"`
	State     string   `json:"state"`
	Author    string   `json:"author,omitempty"`
	Labels    []string `json:"labels,omitempty"`
	Assignees []string `json:"assignees,omitempty"`
	Milestone string   `json:"milestone,omitempty"`
	CreatedAt string   `json:"createdAt"`
	UpdatedAt string   `json:"updatedAt"`
	ClosedAt  string   `json:"closedAt,omitempty"`
	URL       string   `json:"url"`
}

func (s summary) id() string { return strconv.Itoa(s.Number) }

type issue struct {
	summary
	StateReason   string `json:"stateReason,omitempty"`
	Comments      int    `json:"comments"`
	IsPullRequest bool   `json:"isPullRequest,omitempty"`
}

// bodyPart is a body, or one part of a long one.
type bodyPart struct {
	Body   string `json:"body"`
	Offset int64  `json:"offset,omitempty" jsonschema_description:"How many bytes of the body come before this part."`
	rest.More
}

func cutBody(of rest.Request, beside any, body, cursor string) (bodyPart, error) {
	part, err := rest.Document{Of: of, Beside: beside}.Cut(body, cursor)
	return bodyPart{part.Text, part.Offset, part.More}, err
}

// The api types are GitHub's forms. A null leaves a field zero.

type apiUser struct{ Login string }

type apiSummary struct {
	Number    int
	Title     string
	State     string
	Body      string
	User      apiUser
	Labels    []apiLabel
	Assignees []apiUser
	Milestone struct{ Title string }
	CreatedAt string `json:"created_at"`
	UpdatedAt string `json:"updated_at"`
	ClosedAt  string `json:"closed_at"`
	HTMLURL   string `json:"html_url"`
}

func (a apiSummary) summary() summary {
	s := summary{Number: a.Number, Title: a.Title, State: a.State, Author: a.User.Login, Milestone: a.Milestone.Title,
		CreatedAt: a.CreatedAt, UpdatedAt: a.UpdatedAt, ClosedAt: a.ClosedAt, URL: a.HTMLURL}
	for _, label := range a.Labels {
		s.Labels = append(s.Labels, label.Name)
	}
	for _, user := range a.Assignees {
		s.Assignees = append(s.Assignees, user.Login)
	}
	return s
}

type apiIssue struct {
	apiSummary
	StateReason   string `json:"state_reason"`
	Comments      int
	PullRequest   *struct{} `json:"pull_request"`
	RepositoryURL string    `json:"repository_url"`
}

func (a apiIssue) issue() issue {
	return issue{a.summary(), a.StateReason, a.Comments, a.PullRequest != nil}
}

// apiLabel is sent as an object or as its bare name.
type apiLabel struct{ Name string }

func (l *apiLabel) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &l.Name)
	}
	return json.Unmarshal(data, (*struct{ Name string })(l))
}
