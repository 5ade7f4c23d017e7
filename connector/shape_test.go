package connector_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/credential"
)

type repoRef struct {
	Owner string `json:"owner" jsonschema:"pattern=^[a-z]+$"`
	Repo  string `json:"repo"`
	Depth int    `json:"depth" jsonschema:"default=1"`
}

func forgeTools() []connector.Tool {
	return []connector.Tool{
		{Name: "get", ReadOnly: true, Description: "Get.", Handler: mirror[repoRef]()},
		{Name: "delete", Handler: rawMirror(`{"type":"object","properties":{"owner":{"type":"string"}},"required":["owner"]}`)},
		{Name: "search", ReadOnly: true, Handler: rawMirror(`{"type":"object","properties":{"query":{"type":"string"}}}`)},
		{Name: "whoami", ReadOnly: true, Handler: answering(func(call *connector.Call) (string, error) { return call.ConnectorID, nil })},
	}
}

func shapedForge(t *testing.T, shape connector.Shape) *connector.Connector {
	t.Helper()
	forge := connector.MustDefine(connector.Definition{ID: "forge", Tools: forgeTools()})
	shaped, err := forge.Shape(shape)
	require.NoError(t, err)
	require.Equal(t, []string{"get", "delete", "search", "whoami"}, toolNames(forge), "the original is unchanged")
	return shaped
}

func TestShapeNarrows(t *testing.T) {
	work := shapedForge(t, connector.Shape{
		ID: "work", Tools: []string{"get", "delete", "whoami"}, ReadOnly: true, Descriptions: map[string]string{"get": "Ours."},
	})
	assert.Equal(t, []string{"get", "whoami"}, toolNames(work))
	assert.Equal(t, "work", work.Definition().Name)
	assert.Equal(t, "Ours.", work.Definition().Tools[0].Description)
	result, err := work.Call(t.Context(), "whoami", nil, nil)
	require.NoError(t, err)
	assert.Equal(t, "work", result.Text())
	_, err = work.Call(t.Context(), "delete", `{"owner":"a"}`, nil)
	assert.Equal(t, connector.ToolUnavailable, connector.CodeOf(err))
}

func TestBoundArguments(t *testing.T) {
	acme := shapedForge(t, connector.Shape{Bind: map[string]any{"owner": "acme"}, Unbound: []string{"whoami"}})
	require.Equal(t, []string{"get", "delete", "whoami"}, toolNames(acme))
	assert.ErrorContains(t, errors.Join(acme.Withheld()...), `tool "search": it has no argument owner`)
	for _, tool := range acme.Definition().Tools {
		assert.NotContains(t, string(tool.Handler.Schemas().Input), "owner")
	}

	result, err := acme.Call(t.Context(), "get", `{"repo":"site"}`, nil)
	require.NoError(t, err)
	assert.JSONEq(t, `{"owner":"acme","repo":"site","depth":1}`, result.Text())

	refused, _ := failure(t, acme, "get", `{"rpo":"site"}`, connector.CallOptions{})
	assert.NotContains(t, refused.Reason, "owner", "a bound key is not offered as a valid one")

	for _, tool := range []string{"get", "delete", "whoami"} {
		for _, arguments := range []string{
			`{"owner":"acme"}`, `{"OWNER":"other"}`, `{"\u006fwner":"other"}`, `{"owner":null}`,
			`"{\"Owner\":\"other\"}"`, `{"owner":"a","owner":"b"}`,
		} {
			refused, _ := failure(t, acme, tool, arguments, connector.CallOptions{})
			assert.Equal(t, connector.InvalidInput, refused.Code, "%s %s", tool, arguments)
		}
	}
}

func TestShapesStack(t *testing.T) {
	site, err := shapedForge(t, connector.Shape{Bind: map[string]any{"owner": "acme"}}).
		Shape(connector.Shape{Bind: map[string]any{"repo": "site", "depth": "3"}})
	require.NoError(t, err)
	result, err := site.Call(t.Context(), "get", nil, nil)
	require.NoError(t, err)
	assert.JSONEq(t, `{"owner":"acme","repo":"site","depth":3}`, result.Text())
}

func TestShapeRefusesMistakes(t *testing.T) {
	forge := connector.MustDefine(connector.Definition{ID: "forge", Tools: forgeTools()})
	owner := func(value any) map[string]any { return map[string]any{"owner": value} }
	for want, shape := range map[string]connector.Shape{
		"the id must match":                       {ID: "Work"},
		`no tool "gte"; the tools are get,`:       {Tools: []string{"gte"}},
		`no tool "serch"`:                         {Descriptions: map[string]string{"serch": ""}},
		`no tool "who"`:                           {Unbound: []string{"who"}},
		"leaves no tool":                          {Tools: []string{}},
		`no tool has an argument "onwer"`:         {Bind: map[string]any{"onwer": "acme"}},
		`tool "get": bind:`:                       {Bind: owner("NOT LOWER CASE")},
		"a Secret cannot be bound":                {Bind: owner(credential.NewSecret("acme"))},
		"bind: depth:":                            {Bind: map[string]any{"depth": 1e30}},
		"other than null":                         {Bind: owner(nil)},
		`tool "search": it has no argument owner`: {Bind: owner("acme"), Tools: []string{"get", "search"}},
	} {
		_, err := forge.Shape(shape)
		assert.ErrorContains(t, err, want)
	}
}
