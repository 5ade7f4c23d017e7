package github

import (
	"context"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/connector/rest"
)

type repository struct {
	FullName      string   `json:"fullName" jsonschema_description:"The current owner/repo, which differs from the arguments after a rename."`
	Description   string   `json:"description,omitempty"`
	DefaultBranch string   `json:"defaultBranch"`
	Private       bool     `json:"private"`
	Archived      bool     `json:"archived"`
	Fork          bool     `json:"fork"`
	Language      string   `json:"language,omitempty"`
	License       string   `json:"license,omitempty"`
	Topics        []string `json:"topics,omitempty"`
	Stars         int      `json:"stars"`
	Forks         int      `json:"forks"`
	OpenItems     int      `json:"openIssuesAndPullRequests"`
	PushedAt      string   `json:"pushedAt,omitempty"`
	URL           string   `json:"url"`
}

type apiRepository struct {
	FullName                string `json:"full_name"`
	Description, Language   string
	DefaultBranch           string `json:"default_branch"`
	Private, Archived, Fork bool
	License                 struct{ Name string }
	Topics                  []string
	Stars                   int    `json:"stargazers_count"`
	Forks                   int    `json:"forks_count"`
	OpenItems               int    `json:"open_issues_count"`
	PushedAt                string `json:"pushed_at"`
	HTMLURL                 string `json:"html_url"`
}

func (s service) getRepo(ctx context.Context, call *connector.Call, in inRepo) (repository, error) {
	got, err := rest.Get[apiRepository](ctx, call, s.at(in, ""))
	return repository{
		FullName: got.FullName, Description: got.Description, DefaultBranch: got.DefaultBranch,
		Private: got.Private, Archived: got.Archived, Fork: got.Fork,
		Language: got.Language, License: got.License.Name, Topics: got.Topics,
		Stars: got.Stars, Forks: got.Forks, OpenItems: got.OpenItems, PushedAt: got.PushedAt, URL: got.HTMLURL,
	}, err
}
