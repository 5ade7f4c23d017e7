package github_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/connector/rest"
	"github.com/mcp-connectors/mcp-connectors/connectors/github"
	"github.com/mcp-connectors/mcp-connectors/credential"
	"github.com/mcp-connectors/mcp-connectors/mcptest"
	"github.com/mcp-connectors/mcp-connectors/mount"
)

type (
	object = map[string]any
	routes = map[string]http.HandlerFunc
)

// serve mounts the connector on a loopback fake of an Enterprise Server, whose
// base URL has a path. Results are indented, which is when they are largest.
func serve(t *testing.T, handlers routes, edits ...func(*mount.Options)) *mcptest.Client {
	mux := http.NewServeMux()
	for pattern, handler := range handlers {
		mux.Handle(pattern, handler)
	}
	server := httptest.NewServer(http.StripPrefix("/api/v3", mux))
	t.Cleanup(server.Close)
	c, err := github.New(&github.Options{BaseURL: server.URL + "/api/v3"})
	require.NoError(t, err)
	opts := &mount.Options{NoPrefix: true, Indent: true,
		Credentials: func(context.Context, string, credential.Request) (credential.Credential, error) {
			return credential.Credential{Token: credential.NewSecret(mcptest.Token)}, nil
		}}
	for _, edit := range edits {
		edit(opts)
	}
	srv, err := mount.Compose([]*connector.Connector{c}, opts)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, srv.Close()) })
	return mcptest.NewClient(t, srv)
}

// in returns arguments for the repository o/r.
func in(others object) object {
	arguments := object{"owner": "o", "repo": "r"}
	maps.Copy(arguments, others)
	return arguments
}

// answer takes JSON text, or a value to encode.
func answer(status int, body any, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		w.WriteHeader(status)
		if text, ok := body.(string); ok {
			fmt.Fprint(w, text)
		} else {
			_ = json.NewEncoder(w).Encode(body)
		}
	}
}

// inPages answers with numbered pages, linked as GitHub links them.
func inPages(pages ...[]object) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		n, _ := strconv.Atoi(cmp.Or(r.FormValue("page"), "1"))
		link := fmt.Sprintf(`<http://%s/api/v3/repositories/1/x?page=1>; rel="first"`, r.Host)
		if n < len(pages) {
			link += fmt.Sprintf(`, <http://%s/api/v3/repositories/1/x?labels=a,b&page=%d>; rel="next"`, r.Host, n+1)
		}
		answer(200, append([]object{}, pages[n-1]...), "Link", link)(w, r)
	}
}

// follow calls a tool until nothing more follows, and returns each result.
func follow[T any](t *testing.T, client *mcptest.Client, tool string, arguments object) (results []T) {
	t.Helper()
	for arguments = maps.Clone(arguments); ; {
		result := client.CallTool(tool, arguments)
		require.Empty(t, result.Code, result.Reason)
		require.LessOrEqual(t, len(result.Text()), 64_000)
		var value T
		var more rest.More
		require.NoError(t, json.Unmarshal(result.Structured, &value))
		require.NoError(t, json.Unmarshal(result.Structured, &more))
		if results = append(results, value); !more.HasMore {
			return results
		}
		arguments["cursor"] = more.NextCursor
	}
}

func TestContract(t *testing.T) {
	c, err := github.New(&github.Options{BaseURL: "http://127.0.0.1:1"}) // The kit answers in its place.
	require.NoError(t, err)
	mcptest.Check(t, c, nil)
}

func TestDefinition(t *testing.T) {
	c, err := github.New(nil)
	require.NoError(t, err)
	def := c.Definition()
	assert.Equal(t, "github", def.ID)
	assert.Equal(t, "GITHUB_TOKEN", def.Auth.Env)
	assert.Equal(t, []string{"https://api.github.com"}, def.Origins)
	assert.Len(t, def.Tools, 11)
	for _, tool := range def.Tools {
		writes := tool.Name == "create-issue" || tool.Name == "comment-on-issue"
		assert.Equal(t, !writes, tool.ReadOnly, tool.Name)
		assert.Equal(t, !writes, tool.Idempotent, tool.Name)
		assert.Equal(t, writes, tool.Destructive != nil && !*tool.Destructive, tool.Name)
	}
	_, err = github.New(&github.Options{BaseURL: "http://ghe.example.com/api/v3"})
	assert.ErrorContains(t, err, "github: the base URL must use https")
}

func TestRenamedRepository(t *testing.T) {
	client := serve(t, routes{
		"GET /repos/o/r":                    answer(301, `{}`, "Location", "/api/v3/repositories/1"),
		"POST /repos/o/r/issues":            answer(307, `{}`, "Location", "/api/v3/repositories/1/issues"),
		"POST /repos/o/r/issues/1/comments": answer(301, `{}`, "Location", "/api/v3/repositories/1"),
		"GET /repositories/1": func(w http.ResponseWriter, r *http.Request) {
			assert.Equal(t, "Bearer "+mcptest.Token, r.Header.Get("Authorization"))
			assert.Equal(t, "2022-11-28", r.Header.Get("X-GitHub-Api-Version"))
			assert.Equal(t, "application/vnd.github+json", r.Header.Get("Accept"))
			assert.Equal(t, "mcp-connectors", r.UserAgent())
			fmt.Fprint(w, `{"full_name":"o/new","license":null}`)
		},
		"POST /repositories/1/issues": func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) },
	})
	assert.Equal(t, "o/new", mcptest.Call[object](client, "get-repo", in(nil))["fullName"])
	assert.Equal(t, "Crash", mcptest.Call[object](client, "create-issue", in(object{"title": "Crash"}))["title"])
	assert.Equal(t, connector.Conflict, client.CallTool("comment-on-issue", in(object{"number": 1, "body": "Hi"})).Code)
}

func TestFailures(t *testing.T) {
	reset := strconv.FormatInt(time.Now().Add(time.Hour).Unix(), 10)
	for name, c := range map[string]struct {
		answer http.HandlerFunc
		code   connector.Code
		reason string
	}{
		"primary limit":   {answer(403, `{}`, "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", reset), connector.RateLimited, `in 3\d\d\d seconds`},
		"secondary limit": {answer(403, `{"message":"You have exceeded a secondary rate limit"}`, "X-RateLimit-Remaining", "9"), connector.RateLimited, "in 60 seconds"},
		"Retry-After":     {answer(403, `{}`, "Retry-After", "30", "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", reset), connector.RateLimited, "in 30 seconds"},
		"missing right":   {answer(403, `{"message":"Resource not accessible"}`, "X-Accepted-GitHub-Permissions", "issues=read"), connector.Forbidden, "not accessible.*issues=read"},
		"too large":       {answer(403, `{"message":"Too big","errors":[{"field":"data","code":"too_large"}]}`), connector.TooLarge, "clone"},
		"bad token":       {answer(401, `{"message":"Bad credentials"}`), connector.Unauthenticated, "Bad credentials"},
		"hidden":          {answer(404, `{"message":"Not Found"}`), connector.NotFound, "private"},
		"deleted":         {answer(410, `{}`), connector.NotFound, "deleted"},
		"invalid":         {answer(422, `{"message":"Failed","errors":["one",{"message":"two"},{"field":"q","code":"missing"}]}`), connector.InvalidInput, "one; two; q is missing"},
		"a proxy's page":  {answer(502, `<html>Bad gateway</html>`), connector.Unavailable, "502"},
		"a login page":    {answer(200, `<html>Sign in</html>`), connector.Unavailable, "not with the JSON"},
		"cut off":         {answer(200, `{"number":`, "Content-Length", "500"), connector.Unavailable, "broke off"},
	} {
		t.Run(name, func(t *testing.T) {
			result := serve(t, routes{"/": c.answer}).CallTool("get-issue", in(object{"number": 1}))
			assert.Equal(t, c.code, result.Code)
			assert.Regexp(t, c.reason, result.Reason)
			assert.NotContains(t, result.Reason, "<")
		})
	}
}

func TestHangingUpstream(t *testing.T) {
	client := serve(t, routes{"/": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }},
		func(opts *mount.Options) { opts.Limits.CallTimeout = 100 * time.Millisecond })
	assert.Equal(t, connector.Timeout, client.CallTool("get-repo", in(nil)).Code)
}

func TestShortRateLimitIsWaitedOut(t *testing.T) {
	var limited atomic.Bool
	client := serve(t, routes{"/": func(w http.ResponseWriter, r *http.Request) {
		if !limited.Swap(true) {
			answer(403, `{}`, "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", strconv.FormatInt(time.Now().Unix(), 10))(w, r)
			return
		}
		fmt.Fprint(w, `{"full_name":"o/r"}`)
	}})
	assert.Equal(t, "o/r", mcptest.Call[object](client, "get-repo", in(nil))["fullName"])
}
