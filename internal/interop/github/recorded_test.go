package github_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/connector/rest"
	"github.com/mcp-connectors/mcp-connectors/mcptest"
)

// recording is one exchange with GitHub.
type recording struct {
	Method, Path string
	Status       int
	Headers      object
	Response     json.RawMessage
}

func scenario(t *testing.T, name string) (recordings []recording) {
	readJSON(t, "@octokit/fixtures/scenarios/api.github.com/"+name+"/normalized-fixture.json", &recordings)
	return recordings
}

// ServeHTTP gives the recorded answer, with GitHub's address replaced by the server's.
func (rec recording) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for name, value := range rec.Headers {
		if name != "content-length" && name != "transfer-encoding" && name != "content-encoding" {
			w.Header().Set(name, strings.ReplaceAll(fmt.Sprint(value), "https://api.github.com", "http://"+r.Host))
		}
	}
	w.WriteHeader(rec.Status)
	var text string
	if json.Unmarshal(rec.Response, &text) != nil {
		text = string(rec.Response)
	}
	fmt.Fprint(w, text)
}

// replay answers with the recording of the same method, path, page and search.
// The page size is not compared: to the connector, the recorded pages are short ones.
func replay(t *testing.T, recordings []recording) http.HandlerFunc {
	key := func(method string, u *url.URL) string {
		return fmt.Sprint(strings.ToUpper(method), u.Path, u.Query()["page"], u.Query()["q"])
	}
	byKey := map[string]recording{}
	for _, rec := range recordings {
		u, err := url.Parse(rec.Path)
		require.NoError(t, err)
		u.Path = strings.TrimSuffix(u.Path, "/")
		byKey[key(rec.Method, u)] = rec
	}
	return func(w http.ResponseWriter, r *http.Request) {
		if rec, ok := byKey[key(r.Method, r.URL)]; assert.True(t, ok, "%s %s was not recorded", r.Method, r.URL) {
			rec.ServeHTTP(w, r)
		}
	}
}

func TestRecordedTraffic(t *testing.T) {
	d := describe(t)
	const owner = "octokit-fixture-org"
	call := func(t *testing.T, recordings []recording, tool string, arguments object) object {
		return mcptest.Call[object](d.serve(t, replay(t, recordings)), tool, arguments)
	}

	t.Run("get-repository", func(t *testing.T) {
		got := call(t, scenario(t, "get-repository"), "get-repo", object{"owner": owner, "repo": "hello-world"})
		assert.Subset(t, got, object{"fullName": owner + "/hello-world", "defaultBranch": "master", "topics": []any{"fixtures", "hello", "hello-world"}})
	})

	t.Run("get-content", func(t *testing.T) {
		recordings := scenario(t, "get-content")
		got := call(t, recordings, "get-file", object{"owner": owner, "repo": "hello-world"})
		assert.JSONEq(t, `[{"name":"README.md","type":"file","size":13}]`, encode(t, got["entries"]))

		// Only the file's raw form was recorded. Its entry in the directory describes it.
		var entries []json.RawMessage
		require.NoError(t, json.Unmarshal(recordings[0].Response, &entries))
		client := d.serve(t, func(w http.ResponseWriter, r *http.Request) {
			if strings.Contains(r.Header.Get("Accept"), ".raw") {
				replay(t, recordings)(w, r)
			} else {
				_, _ = w.Write(entries[0])
			}
		})
		got = mcptest.Call[object](client, "get-file", object{"owner": owner, "repo": "hello-world", "path": "README.md"})
		assert.Subset(t, got, object{"content": "# hello-world", "hasMore": false})
	})

	t.Run("paginate-issues", func(t *testing.T) {
		recordings := scenario(t, "paginate-issues")
		for i := range recordings { // The connector takes only the position from a link.
			recordings[i].Path = strings.Replace(recordings[i].Path, "/repositories/1000", "/repos/"+owner+"/paginate-issues", 1)
		}
		client := d.serve(t, replay(t, recordings))
		for _, limit := range []int{1, 3, 5, 100} {
			var numbers []int
			for cursor, more := "", true; more; {
				page := mcptest.Call[struct {
					Issues []struct {
						Number int `json:"number"`
					} `json:"issues"`
					rest.More
				}](client, "list-issues", object{"owner": owner, "repo": "paginate-issues", "limit": limit, "cursor": cursor})
				for _, issue := range page.Issues {
					numbers = append(numbers, issue.Number)
				}
				cursor, more = page.NextCursor, page.HasMore
			}
			assert.Equal(t, []int{13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1}, numbers)
		}
	})

	t.Run("search-issues", func(t *testing.T) {
		got := call(t, scenario(t, "search-issues"), "search-issues", object{"query": "sesame repo:" + owner + "/search-issues"})
		require.Len(t, got["matches"], 2)
		assert.Contains(t, encode(t, got["matches"]), "Sesame seeds split without a pop!")
		assert.Subset(t, got, object{"incomplete": false, "hasMore": false})
	})

	t.Run("rename-repository", func(t *testing.T) {
		got := call(t, scenario(t, "rename-repository"), "get-repo", object{"owner": owner, "repo": "rename-repository"})
		assert.Equal(t, owner+"/rename-repository-newname", got["fullName"])
	})

	t.Run("add-labels-to-issue", func(t *testing.T) {
		got := call(t, scenario(t, "add-labels-to-issue"), "create-issue", object{"owner": owner, "repo": "add-labels-to-issue", "title": "Issue without a label"})
		assert.Subset(t, got, object{"title": "Issue without a label", "state": "open", "author": "octokit-fixture-user-a"})
	})

	// The refusal was recorded for creating a label, which no tool does. Its form is the same.
	t.Run("errors", func(t *testing.T) {
		result := d.serve(t, scenario(t, "errors")[0].ServeHTTP).CallTool("create-issue", object{"owner": owner, "repo": "errors", "title": "t"})
		assert.Equal(t, connector.InvalidInput, result.Code)
		assert.Contains(t, result.Reason, "Validation Failed; color is invalid")
	})
}

func encode(t *testing.T, value any) string {
	data, err := json.Marshal(value)
	require.NoError(t, err)
	return string(data)
}
