package github_test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/mcptest"
)

// longText is as long as GitHub lets a body be, and much longer once encoded.
var longText = strings.Repeat("😭\"\r\n", 65536/4)

func TestListIssuesOverShortEmptyAndFilteredPages(t *testing.T) {
	pull := object{"number": 99, "pull_request": object{}}
	client := serve(t, routes{"GET /repos/o/r/issues": func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "open", r.FormValue("state"))
		assert.NotContains(t, r.Form, "labels", "only the position is taken from a link")
		inPages(
			[]object{{"number": 6}, pull, {"number": 5, "pull_request": nil}}, nil, []object{pull},
			[]object{{"number": 4}}, []object{{"number": 3}, {"number": 2}, {"number": 1}}, nil,
		)(w, r)
	}})
	for limit := 1; limit <= 7; limit++ {
		var numbers []int
		pages := follow[struct{ Issues []struct{ Number int } }](t, client, "list-issues", in(object{"limit": limit}))
		for _, page := range pages {
			for _, issue := range page.Issues {
				numbers = append(numbers, issue.Number)
			}
		}
		assert.Equal(t, []int{6, 5, 4, 3, 2, 1}, numbers)
		assert.Len(t, pages, (6+limit-1)/limit, "every page but the last is full")
	}

	cursor := mcptest.Call[object](client, "list-issues", in(object{"limit": 1}))["nextCursor"]
	assert.Equal(t, connector.InvalidInput, client.CallTool("list-issues", in(object{"cursor": cursor, "repo": "other"})).Code)
	assert.Equal(t, connector.InvalidInput, client.CallTool("list-issues", in(object{"cursor": cursor, "state": "all"})).Code)
	assert.Equal(t, connector.InvalidInput, client.CallTool("list-pull-requests", in(object{"cursor": cursor})).Code)
}

func TestLinks(t *testing.T) {
	for link, code := range map[string]connector.Code{
		`</repositories/1/pulls?after=Y3Vy%3D&page=2>; rel="next"`:                      "",
		`</x?before=z>; rel="prev",</elsewhere?state=all&after=Y3Vy%3D>; a=b; rel=next`: "",
		`</x?unknown=2>; rel="next"`:                                                    connector.Unavailable,
	} {
		client := serve(t, routes{"GET /repos/o/r/pulls": func(w http.ResponseWriter, r *http.Request) {
			assert.Equal(t, "closed", r.FormValue("state"))
			if r.FormValue("after") == "Y3Vy=" {
				fmt.Fprint(w, `[{"number":1}]`)
				return
			}
			answer(200, `[{"number":2}]`, "Link", link)(w, r)
		}})
		result := client.CallTool("list-pull-requests", in(object{"state": "closed"}))
		assert.Equal(t, code, result.Code, link)
		assert.Equal(t, code == "", strings.Count(result.Text(), `"number"`) == 2, link)
	}
}

func TestGetIssueAndPullRequest(t *testing.T) {
	const common = `"number":1,"title":"a < b","state":"open","body":null,"user":null,"milestone":null,"closed_at":null,"comments":2,
		"labels":["bug",{"name":"ui"}],"assignees":[{"login":"vale"}],"created_at":"c","updated_at":"u","html_url":"h"`
	const want = `"number":1,"title":"a < b","state":"open","body":"","comments":2,"hasMore":false,
		"labels":["bug","ui"],"assignees":["vale"],"createdAt":"c","updatedAt":"u","url":"h"`
	client := serve(t, routes{
		"GET /repos/o/r/issues/1": answer(200, `{`+common+`,"pull_request":{}}`),
		"GET /repos/o/r/pulls/1": answer(200, `{`+common+`,"head":{"label":"v:fix","sha":"abc"},"base":{"ref":"main"},
			"mergeable":null,"commits":3,"additions":4,"deletions":5,"changed_files":6}`),
		"GET /repos/o/r/pulls/2": answer(200, `{"mergeable":false}`),
	})
	assert.JSONEq(t, `{`+want+`,"isPullRequest":true}`, client.CallTool("get-issue", in(object{"number": 1})).Text())
	assert.JSONEq(t, `{`+want+`,"head":"v:fix","headSha":"abc","base":"main","draft":false,"merged":false,
		"commits":3,"additions":4,"deletions":5,"changedFiles":6}`, client.CallTool("get-pull-request", in(object{"number": 1})).Text())
	assert.Equal(t, false, mcptest.Call[object](client, "get-pull-request", in(object{"number": 2}))["mergeable"])
}

func TestLongBodiesComeInParts(t *testing.T) {
	client := serve(t, routes{"/": answer(200, object{"body": longText, "labels": slices.Repeat([]string{strings.Repeat("é", 50)}, 100)})})
	for _, tool := range []string{"get-issue", "get-pull-request"} {
		var body string
		for _, part := range follow[struct {
			Body   string
			Offset int
		}](t, client, tool, in(object{"number": 1})) {
			require.Len(t, body, part.Offset)
			body += part.Body
		}
		assert.Equal(t, longText, body)
	}
}

func TestLongCommentsAndPatchesComeInParts(t *testing.T) {
	client := serve(t, routes{
		"GET /repos/o/r/issues/1/comments": inPages([]object{{"id": 1, "body": "a"}, {"id": 2, "body": longText}}, []object{{"id": 3, "body": "z"}}),
		"GET /repos/o/r/pulls/1/files":     inPages([]object{{"filename": "1", "patch": "a"}, {"filename": "2", "patch": longText}}, []object{{"filename": "3", "patch": "z"}}),
	})
	type item struct {
		Body, Patch string
		Part, Parts int
	}
	for _, tool := range []string{"list-issue-comments", "list-pull-request-files"} {
		var items []item
		for _, page := range follow[struct{ Comments, Files []item }](t, client, tool, in(object{"number": 1})) {
			items = slices.Concat(items, page.Comments, page.Files)
		}
		var text string
		for i, got := range items {
			text += got.Body + got.Patch
			if i == 0 || i == len(items)-1 {
				assert.Zero(t, got.Parts)
			} else {
				assert.Equal(t, []int{i, len(items) - 2}, []int{got.Part, got.Parts})
			}
		}
		assert.Equal(t, "a"+longText+"z", text)
	}
}

func TestChangedFilesSayWhenGitHubCapsThem(t *testing.T) {
	for count, incomplete := range map[int]bool{2999: false, 3000: true} {
		var files []object
		for i := range count {
			files = append(files, object{"filename": fmt.Sprint(i)})
		}
		client := serve(t, routes{"/": inPages(slices.Collect(slices.Chunk(files, 100))...)})
		pages := follow[struct{ Incomplete bool }](t, client, "list-pull-request-files", in(object{"number": 1, "limit": 100}))
		assert.Equal(t, incomplete, pages[len(pages)-1].Incomplete)
	}
}

func TestSearch(t *testing.T) {
	const query = `"a&b" #1 100% is:issue`
	for counts, incomplete := range map[string]bool{
		`"total_count":2`: false, `"total_count":2,"incomplete_results":true`: true, `"total_count":1001`: true,
	} {
		client := serve(t, routes{"GET /search/issues": func(w http.ResponseWriter, r *http.Request) {
			assert.Equal(t, query, r.FormValue("q"))
			fmt.Fprint(w, `{`+counts+`,"items":[{"number":1,"repository_url":"/api/v3/repos/o/a"},{"number":1,"repository_url":"/repos/repos/b"}]}`)
		}})
		got := follow[struct {
			Matches    []struct{ Repository string }
			Incomplete bool
		}](t, client, "search-issues", object{"query": query})[0]
		assert.Equal(t, []struct{ Repository string }{{"o/a"}, {"repos/b"}}, got.Matches)
		assert.Equal(t, incomplete, got.Incomplete)
	}
}

func TestWrites(t *testing.T) {
	sent := make(chan string, 10)
	recorded := func(next http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			sent <- string(body)
			next(w, r)
		}
	}
	client := serve(t, routes{
		"POST /repos/o/r/issues":            recorded(answer(201, `{"number":7,"labels":[{"name":"bug"}]}`)),
		"POST /repos/o/r/issues/7/comments": recorded(answer(201, `{"id":7000000000000000003,"html_url":"h"}`)),
		"POST /repos/o/r/issues/8/comments": recorded(answer(502, `<html>`)),
	})
	created := mcptest.Call[object](client, "create-issue", in(object{"title": "T", "body": " b\r\n", "labels": []string{"Bug", "ui"}}))
	assert.JSONEq(t, `{"title":"T","body":" b\r\n","labels":["Bug","ui"]}`, <-sent)
	assert.Equal(t, []any{"bug"}, created["labels"])
	assert.Equal(t, []any{"ui"}, created["droppedLabels"])

	assert.Contains(t, client.CallTool("comment-on-issue", in(object{"number": 7, "body": "<b>"})).Text(), "7000000000000000003")
	assert.JSONEq(t, `{"body":"<b>"}`, <-sent)

	assert.Contains(t, client.CallTool("comment-on-issue", in(object{"number": 8, "body": "x"})).Reason, "may have taken effect")
	assert.Len(t, sent, 1, "the write was not repeated")
}
