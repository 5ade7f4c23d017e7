// Package github_test checks the GitHub connector against GitHub's OpenAPI
// description and against the traffic that Octokit has recorded.
package github_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/connectors/github"
	"github.com/mcp-connectors/mcp-connectors/credential"
	"github.com/mcp-connectors/mcp-connectors/internal/interop/harness"
	"github.com/mcp-connectors/mcp-connectors/mcptest"
	"github.com/mcp-connectors/mcp-connectors/mount"
)

type object = map[string]any

// description is the part of GitHub's that is about repositories and search.
type description struct {
	spec     *openapi3.T
	examples map[string]struct{ Value json.RawMessage }
}

func readJSON(t *testing.T, name string, into any) {
	data, err := os.ReadFile(harness.NodeModule(t, name))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, into))
}

func describe(t *testing.T) description {
	var whole struct {
		OpenAPI    string
		Paths      map[string]map[string]object
		Components struct {
			Parameters, Schemas object
			Examples            map[string]struct{ Value json.RawMessage }
		}
	}
	readJSON(t, "@octokit/openapi/generated/api.github.com.json", &whole)
	paths := object{}
	for _, path := range []string{"", "/issues", "/issues/{issue_number}", "/issues/{issue_number}/comments", "/pulls",
		"/pulls/{pull_number}", "/pulls/{pull_number}/files", "/contents/{path}"} {
		paths["/repos/{owner}/{repo}"+path] = requestsOnly(whole.Paths["/repos/{owner}/{repo}"+path])
	}
	paths["/search/issues"] = requestsOnly(whole.Paths["/search/issues"])
	pruned, err := json.Marshal(object{"openapi": whole.OpenAPI, "paths": paths,
		"components": object{"parameters": whole.Components.Parameters, "schemas": whole.Components.Schemas}})
	require.NoError(t, err)
	spec, err := openapi3.NewLoader().LoadFromData(pruned)
	require.NoError(t, err)
	return description{spec, whole.Components.Examples}
}

func requestsOnly(operations map[string]object) map[string]object {
	for _, operation := range operations {
		delete(operation, "responses")
	}
	return operations
}

// check says how r departs from the description. Unlike the validator, it also
// refuses names that the description does not have.
func (d description) check(r *http.Request) error {
	err := fmt.Errorf("no operation has the path %s", r.URL.Path)
	mux := http.NewServeMux()
	for path, item := range d.spec.Paths.Map() {
		for method, operation := range item.Operations() {
			validate := func(_ http.ResponseWriter, r *http.Request) {
				err = fits(r, &routers.Route{Spec: d.spec, Path: path, PathItem: item, Method: method, Operation: operation})
			}
			mux.HandleFunc(method+" "+strings.Replace(path, "{path}", "{path...}", 1), validate)
			if top, ok := strings.CutSuffix(path, "/{path}"); ok { // The description's text lets it be left out.
				mux.HandleFunc(method+" "+top, validate)
			}
		}
	}
	mux.ServeHTTP(httptest.NewRecorder(), r)
	return err
}

func fits(r *http.Request, route *routers.Route) error {
	for name := range r.URL.Query() {
		if route.Operation.Parameters.GetByInAndName("query", name) == nil {
			return fmt.Errorf("unknown query parameter %s", name)
		}
	}
	if body := route.Operation.RequestBody; body != nil {
		body.Value.Content.Get("application/json").Schema.Value.WithoutAdditionalProperties()
	}
	inPath := map[string]string{}
	for _, parameter := range route.Operation.Parameters {
		if parameter.Value.In == "path" {
			inPath[parameter.Value.Name] = cmp.Or(r.PathValue(parameter.Value.Name), "/")
		}
	}
	return openapi3filter.ValidateRequest(r.Context(), &openapi3filter.RequestValidationInput{
		Request: r, PathParams: inPath, Route: route, Options: &openapi3filter.Options{SkipSettingDefaults: true},
	})
}

// serve mounts the connector on a loopback server that checks each request
// before handler answers it.
func (d description) serve(t *testing.T, handler http.HandlerFunc) *mcptest.Client {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.URL.Path, "/repositories/") { // GitHub redirects there, and does not describe it.
			assert.NoError(t, d.check(r), "%s %s", r.Method, r.URL)
		}
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	c, err := github.New(&github.Options{BaseURL: server.URL})
	require.NoError(t, err)
	srv, err := mount.Compose([]*connector.Connector{c}, &mount.Options{NoPrefix: true,
		Credentials: func(context.Context, string, credential.Request) (credential.Credential, error) {
			return credential.Credential{Token: credential.NewSecret(mcptest.Token)}, nil
		}})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, srv.Close()) })
	return mcptest.NewClient(t, srv)
}

func TestTheCheckRefusesBadRequests(t *testing.T) {
	d := describe(t)
	for _, c := range [][3]string{
		{"GET", "/repos/o/r/issue"},
		{"GET", "/repos/o/r/issues?limit=3"},
		{"GET", "/repos/o/r/issues?state=merged"},
		{"GET", "/repos/o/r/pulls/x"},
		{"GET", "/search/issues"},
		{"POST", "/repos/o/r/issues", `{"body":"b"}`},
		{"POST", "/repos/o/r/issues", `{"title":"t","owner":"o"}`},
	} {
		r := httptest.NewRequest(c[0], c[1], strings.NewReader(c[2]))
		r.Header.Set("Content-Type", "application/json")
		assert.Error(t, d.check(r), c)
	}
}

// Each tool is answered with one of the description's own examples.
func TestEveryToolFitsTheDescription(t *testing.T) {
	d := describe(t)
	const repo = `"owner":"octocat","repo":"Hello-World"`
	untried := map[string]bool{}
	for _, name := range d.serve(t, nil).ToolNames() {
		untried[name] = true
	}
	for _, c := range []struct{ tool, arguments, example, want string }{
		{"get-repo", repo, "full-repository-default-response", `"fullName":"octocat/Hello-World"`},
		{"list-issues", repo + `,"state":"all","limit":5`, "issue-items", `"issues":[]`}, // The example is a pull request.
		{"list-pull-requests", repo + `,"state":"closed"`, "pull-request-simple-items", `"head":"octocat:new-topic"`},
		{"get-issue", repo + `,"number":1347`, "issue", `"labels":["bug"],"assignees":["octocat"],"milestone":"v1.0"`},
		{"get-pull-request", repo + `,"number":1347`, "pull-request", `"mergeable":true,"comments":10,"commits":3,"additions":100,"deletions":3,"changedFiles":5`},
		{"list-issue-comments", repo + `,"number":1347`, "issue-comment-items", `"body":"Me too"`},
		{"list-pull-request-files", repo + `,"number":1347`, "diff-entry-items", `"path":"file1.txt","status":"added","additions":103,"deletions":21,"patch":"@@`},
		{"get-file", repo + `,"path":"docs/a #1.md","ref":"v1"`, "content-file-response-if-content-is-a-file", `"size":5362,"content":"raw text `},
		{"get-file", repo + `,"path":"lib"`, "content-file-response-if-content-is-a-directory-object", `"entries":[{"name":`},
		{"get-file", repo + `,"path":"bin/some-symlink"`, "content-file-response-if-content-is-a-symlink", `"target":"/path/to/symlink/target"`},
		{"get-file", repo + `,"path":"test/qunit"`, "content-file-response-if-content-is-a-submodule", `"target":"git://github.com/jquery/qunit.git"`},
		{"search-issues", `"query":"windows is:issue"`, "issue-search-result-item-paginated", `"repository":"batterseapower/pinyin-toolkit","number":132`},
		{"comment-on-issue", repo + `,"number":1347,"body":"Me too"`, "issue-comment", `#issuecomment-1"`},
		{"create-issue", repo + `,"title":"Found a bug","body":"b","labels":["bug"]`, "issue", `"number":1347`},
	} {
		delete(untried, c.tool)
		t.Run(c.tool, func(t *testing.T) {
			require.NotEmpty(t, d.examples[c.example].Value, c.example)
			client := d.serve(t, func(w http.ResponseWriter, r *http.Request) {
				if strings.Contains(r.Header.Get("Accept"), ".raw") { // The example file's base64 is broken, so it is downloaded.
					fmt.Fprintf(w, "%-5362s", "raw text")
				} else {
					_, _ = w.Write(d.examples[c.example].Value)
				}
			})
			assert.Contains(t, client.CallTool(c.tool, "{"+c.arguments+"}").Text(), c.want)
		})
	}
	assert.Empty(t, untried)
}
