package connector

import (
	"bytes"
	"encoding/json"
	"slices"
)

// Definition declares a connector.
type Definition struct {
	// ID prefixes the published tool names. It matches ^[a-z][a-z0-9-]*$.
	ID string
	// Name is for people. It defaults to ID.
	Name string
	// Version defaults to 1.0.0.
	Version string
	// Instructions tell a model how the tools fit together.
	Instructions string
	Auth         Auth
	// Origins are where [Call.HTTP] may go, such as "https://api.example.com".
	// Plain http is accepted for loopback only.
	Origins []string
	Tools   []Tool
	// Source takes the place of Tools in a connector whose tools come and go.
	Source Source
}

// AuthType is the kind of credential that a connector needs.
type AuthType string

// The kinds of credential.
const (
	AuthNone  AuthType = "none"  // No credential. This is the default.
	AuthPAT   AuthType = "pat"   // A personal access token or an API key.
	AuthOAuth AuthType = "oauth" // An OAuth access token.
)

// Auth says what credential a connector needs. The host decides where it comes from.
type Auth struct {
	Type AuthType
	// Description tells a person how to get the credential.
	Description string
	// Env suggests an environment variable, for AuthPAT. It is read only if the
	// host opts in.
	Env string
	// Scopes are the upstream scopes that the tools need, for AuthOAuth.
	Scopes []string
	// AuthorizationServers are the issuers of the token, for AuthOAuth.
	AuthorizationServers []string
	// Header is where [Call.HTTP] puts the bare token, such as "X-Api-Key". By
	// default it sends "Authorization: Bearer TOKEN".
	Header string
}

// Tool declares one tool. A hint that is left out never makes the tool look
// safer than the protocol's default.
type Tool struct {
	// Name matches ^[a-z][a-z0-9_-]*$.
	Name string
	// Title is for people.
	Title string
	// Description tells a model what the tool does and when to use it.
	Description string
	// ReadOnly promises that the tool changes nothing. [Call.HTTP] then refuses writes.
	ReadOnly bool
	// PostReads lets a ReadOnly tool send POST, for searches and GraphQL queries.
	PostReads bool
	// Idempotent promises that repeating a call has no further effect.
	Idempotent bool
	// Destructive says whether a write can destroy data. Clients take nil as true.
	Destructive *bool
	// OpenWorld says whether the tool reaches outside systems. Clients take nil as true.
	OpenWorld *bool
	// Icons (an array) and Meta (an object) are published as the protocol's
	// icons and _meta.
	Icons, Meta json.RawMessage
	Handler     Handler
}

func (d Definition) clone() Definition {
	d.Auth.Scopes = slices.Clone(d.Auth.Scopes)
	d.Auth.AuthorizationServers = slices.Clone(d.Auth.AuthorizationServers)
	d.Origins = slices.Clone(d.Origins)
	d.Tools = slices.Clone(d.Tools)
	for i, tool := range d.Tools {
		d.Tools[i] = tool.clone()
	}
	return d
}

func (t Tool) clone() Tool {
	if t.Destructive != nil {
		t.Destructive = new(*t.Destructive)
	}
	if t.OpenWorld != nil {
		t.OpenWorld = new(*t.OpenWorld)
	}
	t.Icons, t.Meta = bytes.Clone(t.Icons), bytes.Clone(t.Meta)
	return t
}
