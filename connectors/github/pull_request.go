package github

type pullRequest struct {
	summary
	Draft    bool   `json:"draft"`
	Head     string `json:"head" jsonschema_description:"The branch with the changes, as owner:branch."`
	HeadSHA  string `json:"headSha" jsonschema_description:"Its newest commit, which get-file accepts as ref."`
	Base     string `json:"base" jsonschema_description:"The branch that the changes are for."`
	MergedAt string `json:"mergedAt,omitempty"`
}

type apiPullRequest struct {
	apiSummary
	Draft      bool
	Head, Base struct{ Label, Ref, SHA string }
	MergedAt   string `json:"merged_at"`
}

func (a apiPullRequest) pullRequest() pullRequest {
	return pullRequest{a.summary(), a.Draft, a.Head.Label, a.Head.SHA, a.Base.Ref, a.MergedAt}
}
