package github

import "github.com/mcp-connectors/mcp-connectors/connector/rest"

type inRepo struct {
	Owner string `json:"owner" jsonschema:"minLength=1" jsonschema_description:"The user or organization, such as golang in golang/go."`
	Repo  string `json:"repo" jsonschema:"minLength=1" jsonschema_description:"The repository's name alone, such as go in golang/go."`
}

type numbered struct {
	inRepo
	Number int `json:"number" jsonschema:"minimum=1" jsonschema_description:"The number of the issue or pull request."`
}

// continued is for a tool whose text comes in parts.
type continued struct {
	Cursor string `json:"cursor,omitempty" jsonschema_description:"The nextCursor of the previous result, to go on from there."`
}

type byState struct {
	inRepo
	State string `json:"state,omitempty" jsonschema:"enum=open,enum=closed,enum=all,default=open" jsonschema_description:"Which ones to list."`
	rest.Paging
}

type numberedText struct {
	numbered
	continued
}

type numberedList struct {
	numbered
	rest.Paging
}

// at returns the request for a path below a repository.
func (s service) at(in inRepo, template string, values ...any) rest.Request {
	return s.api.At("/repos/{owner}/{repo}"+template, append([]any{in.Owner, in.Repo}, values...)...)
}
