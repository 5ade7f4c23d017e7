package main_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDemo(t *testing.T) {
	t.Parallel()
	u := newUser(t, "")
	assert.Regexp(t, `(?m)^library_get-book +read-only, open-world +none +Fetch one book`, u.gets("list"))
	assert.Regexp(t, `(?m)^id +string +yes +An id`, u.gets("list", "library_get-book"))
	assert.JSONEq(t, `{"id":"b1","title":"Frankenstein","author":"Mary Shelley"}`, u.gets("call", "library_get-book", "id=b1"))

	assert.Contains(t, u.fails(1, "call", "library_get-book", "id=42"), "not_found: no book 42")
	assert.Contains(t, u.fails(2, "call", "library_get-book"), "invalid_input: id: required")
	assert.Contains(t, u.fails(2, "call", "get-book"), "did you mean library_get-book?")
	assert.Contains(t, u.fails(3, "call", readItem, "item_id=CO-ITEM-101"), "forbidden")
	assert.Contains(t, u.fails(2, "check"), "--config FILE")
	assert.Contains(t, u.fails(2, "serve", "--config", ""), "--config is empty")
}

func TestHelpVersionAndCompletion(t *testing.T) {
	t.Parallel()
	u := newUser(t, "")
	assert.Contains(t, u.gets("call", "--help"), "Examples:")
	assert.Regexp(t, `^mcp-connectors version \S+\n$`, u.gets("--version"))
	assert.Contains(t, u.fails(2, "lisst"), "Did you mean this?\n\tlist")
	assert.Contains(t, u.gets("completion", "bash"), "__complete")
	assert.Contains(t, u.gets("__complete", "call", "library_get-book", ""), "id=\t")
	offers := newUser(t, upstream(t)+"  - {use: northstar, profile: lab}").gets("__complete", "call", "")
	assert.Contains(t, offers, readItem)
	assert.NotContains(t, offers, "up_echo", "completion starts no program")
}

func TestValuesTakeTheSchemasTypes(t *testing.T) {
	t.Parallel()
	u := newUser(t, upstream(t))
	assert.JSONEq(t, `{"id":"42","count":42,"on":true,"any":"1","sizes":[1,2],"filter":{"a":"b=c"}}`,
		u.gets("call", "up_echo", "id=42", "count=42", "on=true", "any=1", "sizes=1", "sizes=2", `filter={"a":"b=c"}`))
	u.stdin = "\ufeff{\"on\": false}\r\n"
	assert.JSONEq(t, `{"on":false,"id":"","any":[1],"sizes":[3]}`, u.gets("call", "up_echo", "--args", "-", "id=", "any:=[1]", "sizes=[3]"))

	assert.Contains(t, u.fails(2, "call", "up_echo", "count=many"), "count")
	assert.Contains(t, u.fails(2, "call", "up_echo", "id=1", "id=2"), "id is given twice")
	assert.Contains(t, u.fails(2, "call", "up_echo", "id"), "must be key=value")
}

func TestResultsOfEveryKind(t *testing.T) {
	t.Parallel()
	u := newUser(t, upstream(t))
	stdout, stderr := u.run(0, "call", "up_draw")
	assert.Equal(t, "A dot.\n", stdout)
	assert.Contains(t, stderr, "only --json prints: image")
	assert.JSONEq(t, `{"content":[{"type":"text","text":"A dot."},{"type":"image","data":"AAAA","mimeType":"image/png"}]}`, u.gets("call", "up_draw", "--json"))
	assert.Equal(t, "the tool failed: out of \\u001b[31mink\n", u.fails(1, "call", "up_fail"))
}

func TestProgressTimeoutAndInterrupt(t *testing.T) {
	t.Parallel()
	p := newUser(t, upstream(t)).start("call", "up_hang")
	p.says("progress: 1/4 begun")
	require.NoError(t, p.cmd.Process.Signal(os.Interrupt))
	p.exits(130)
	assert.Contains(t, newUser(t, upstream(t)+"limits: {callTimeout: 50ms}").fails(4, "call", "up_hang"), "timeout")
}

func TestChildGetsWhatTheFileSays(t *testing.T) {
	t.Parallel()
	u := newUser(t, upstream(t)+"    env: {MODE: 0123}\n    credential: {env: HOST_VAR, as: API_KEY}\n", "HOST_VAR=k")
	assert.Equal(t, "mode=0123 key=k host=\n", u.gets("call", "up_settings"))
}

func TestListCannotDriveTheTerminal(t *testing.T) {
	t.Parallel()
	const trick = "\x1b]0;title\a\u009b2J\u202e\r\nup_fake\tread-only"
	u := newUser(t, upstream(t)+"    tools: [echo]\n  - {use: remote, id: dead, command: [./missing]}\n")
	u.write("description", trick) // The child finds it only if it starts in the file's folder.

	table, stderr := u.run(0, "list")
	assert.Contains(t, table, `Echo.\u001b]0;title\u0007\u009b2J\u202e up_fake read-only`)
	assert.Equal(t, 2, strings.Count(table, "\n"))
	assert.Contains(t, stderr, `not served: connector "dead"`)
	assert.Contains(t, u.fails(4, "call", "dead_any"), "cannot be started")

	listing := u.gets("list", "--json")
	assert.False(t, strings.ContainsAny(listing+u.gets("list", "up_echo"), "\x1b\a\u009b\u202e\r"))
	var list struct {
		Tools []struct{ Description string }
	}
	require.NoError(t, json.Unmarshal([]byte(listing), &list))
	assert.Equal(t, "Echo."+trick, list.Tools[0].Description)
}

func TestShapingAndTokens(t *testing.T) {
	t.Parallel()
	api := fakeGitHub(t, func(token string) any { return token })
	u := newUser(t, `
connectors:
  - {use: github, id: work, baseURL: "`+api+`", bind: {owner: acme}, readOnly: true, descriptions: {get-repo: Ours.}, credential: {file: token}}
  - {use: github, baseURL: "`+api+`", tools: [get-repo]}
`, "GITHUB_TOKEN=hint")
	u.write("token", "\ufefffiled\r\n")

	list := u.gets("list")
	assert.Regexp(t, `work_get-repo .* Ours\.`, list)
	assert.NotRegexp(t, "work_create-issue|work_search-issues|github_get-file", list)
	assert.Contains(t, u.gets("call", "work_get-repo", "repo=42"), `"fullName":"/repos/acme/42","description":"as filed"`)
	assert.Contains(t, u.fails(2, "call", "work_get-repo", "repo=web", "owner=other"), "owner is fixed")
	assert.Contains(t, u.fails(3, "call", "github_get-repo", "owner=a", "repo=b"), "add `credential: {env: GITHUB_TOKEN}` to the connector on line 4")
}

func TestConfigurationFiles(t *testing.T) {
	t.Parallel()
	u := newUser(t, "")
	want := u.gets("list", "-c", u.write("clean.yaml", lab))
	assert.Contains(t, want, readItem)
	assert.Equal(t, want, u.gets("list", "-c", u.write("windows.yaml", "\ufeff"+strings.ReplaceAll(lab, "\n", "\r\n"))))
	assert.Equal(t, want, u.gets("list", "-c", u.write("a.json", "\ufeff{\r\n\t\"connectors\": [{\"use\":\"northstar\",\"profile\":\"lab\"}]\r\n}")))

	assert.Contains(t, u.fails(2, "serve", "-c", u.write("slip.yaml", lab+"readonly: true\n")), `slip.yaml:3: unknown key "readonly"; did you mean "readOnly"?`)
	both := u.fails(2, "list", "-c", u.write("names.yaml", "connectors:\n- {use: northstar, profile: lab, tools: [raed]}\n- {use: northstar, id: b, profile: lab, toolScopes: {x: [y]}}"))
	assert.Contains(t, both, `names.yaml:2: connector "northstar": there is no tool "raed"`)
	assert.Contains(t, both, `names.yaml:3: toolScopes names "x"`)
}

func TestABadBoundValueIsToldOnceAndSparesOtherConnectorsCalls(t *testing.T) {
	t.Parallel()
	u := newUser(t, lab+"  - {use: github, baseURL: 'http://127.0.0.1:1', bind: {repo: 2048, owner: acme}}\n  - {use: github, id: b, baseURL: 'http://127.0.0.1:1', bind: {repo: true}}\n")
	assert.Regexp(t, `^[^\n]*:3: .*bind: repo: .*quote it\n.*:4: .*quote it\n$`, u.fails(2, "list"))
	assert.Contains(t, u.gets("call", readItem, "item_id=LAB-ITEM-104"), `"ok":true`)
}
