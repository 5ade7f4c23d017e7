// Package command_test runs the built mcp-connectors command between servers
// and clients that others wrote, and builds the module that it scaffolds.
package command_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcp-connectors/mcp-connectors/internal/interop/harness"
)

// server is an entry of a client's configuration.
type server struct {
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	URL     string            `json:"url,omitempty"`
	Type    string            `json:"type,omitempty"`
}

// client is what a client saw, as JSON.
type client interface {
	tools() (descriptions map[string]string)
	call(name, arguments string) result
}

type result struct {
	Content           []map[string]any
	StructuredContent any
	IsError           bool
}

// world has the reference servers twice: to be used directly, and in a configuration.
type world struct {
	direct map[string]server
	files  string
	// ours serves the configuration over stdio.
	ours server
}

func newWorld(t *testing.T) world {
	gitHub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/repos/acme/web" || r.Header.Get("Authorization") != "Bearer test-token" {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, `{"full_name":"acme/web","default_branch":"main"}`)
	}))
	t.Cleanup(gitHub.Close)

	files, dir := t.TempDir(), t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(files, "note.txt"), []byte("één\r\nx < 3 😀"), 0o600))
	bin := func(name string) string { return harness.NodeModule(t, ".bin/mcp-server-"+name) }
	config := filepath.Join(dir, "tools.yaml")
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil, `
connectors:
  - {use: northstar, profile: lab}
  - {use: github, baseURL: %q, bind: {owner: acme}, credential: {env: GITHUB_TOKEN}}
  - {use: remote, id: memory, startTimeout: 1m, command: [%q], env: {MEMORY_FILE_PATH: %q}}
  - {use: remote, id: filesystem, startTimeout: 1m, command: [%q, %q]}
  - {use: remote, id: everything, startTimeout: 1m, command: [%q, stdio]}
`, gitHub.URL, bin("memory"), filepath.Join(dir, "memory.jsonl"), bin("filesystem"), files, bin("everything")), 0o600))

	return world{
		files: files,
		ours:  server{Command: harness.Build(t, "cmd/mcp-connectors"), Args: []string{"serve", "--config", config}, Env: map[string]string{"GITHUB_TOKEN": "test-token"}},
		direct: map[string]server{
			"memory":     {Command: bin("memory"), Env: map[string]string{"MEMORY_FILE_PATH": filepath.Join(t.TempDir(), "memory.jsonl")}},
			"filesystem": {Command: bin("filesystem"), Args: []string{files}},
			"everything": {Command: bin("everything"), Args: []string{"stdio"}},
		},
	}
}

func (s server) environment() (env []string) {
	for name, value := range s.Env {
		env = append(env, name+"="+value)
	}
	return env
}

// overHTTP locks the configuration first, so that the real servers' tools must also pass the lock.
func (w world) overHTTP(t *testing.T) server {
	for _, command := range []string{"lock", "check"} {
		harness.Run(t, harness.Command{Args: slices.Concat([]string{w.ours.Command, command}, w.ours.Args[1:]), Env: w.ours.environment()})
	}
	address := harness.FreeAddress(t)
	harness.Start(t, harness.Command{Args: slices.Concat([]string{w.ours.Command}, w.ours.Args, []string{"--listen", address}), Env: w.ours.environment()}).WaitForPort(address)
	return server{Type: "streamable-http", URL: "http://" + address + "/mcp"}
}

func TestGoSDKOverStdio(t *testing.T) {
	w := newWorld(t)
	w.compare(t, goSDK, w.ours)
}

func TestInspectorOverHTTP(t *testing.T) {
	w := newWorld(t)
	w.compare(t, inspector, w.overHTTP(t))
}

func (w world) compare(t *testing.T, connect func(*testing.T, server) client, ours server) {
	through := connect(t, ours)
	published := through.tools()
	for id, calls := range map[string][][2]string{
		"memory": {
			{"create_entities", `{"entities":[{"name":"Ada <é>","entityType":"person","observations":["a & b"]}]}`},
			{"read_graph", `{}`},
		},
		"filesystem": {
			{"read_text_file", fmt.Sprintf(`{"path":%q}`, filepath.Join(w.files, "note.txt"))},
			{"read_text_file", fmt.Sprintf(`{"path":%q}`, filepath.Join(w.files, "missing.txt"))},
		},
		"everything": {
			{"get-annotated-message", `{"messageType":"error","includeImage":true}`},
			{"get-structured-content", `{"location":"Chicago"}`},
		},
	} {
		upstream := connect(t, w.direct[id])
		tools := upstream.tools()
		require.GreaterOrEqual(t, len(tools), 9)
		for name, description := range tools {
			// One runs only as a task, and the other is offered only to a client with roots.
			if name != "simulate-research-query" && name != "get-roots-list" {
				assert.Equal(t, description, published[id+"_"+name], name)
			}
		}
		for _, c := range calls {
			direct := upstream.call(c[0], c[1])
			require.NotEmpty(t, direct.Content)
			fails := strings.Contains(c[1], "missing")
			assert.Equal(t, fails, direct.IsError)
			assert.Equal(t, direct, through.call(id+"_"+c[0], c[1]), c[0])
		}
	}
	assert.Subset(t, through.call("northstar_read_inventory_item", `{"item_id":"LAB-ITEM-104"}`).StructuredContent, map[string]any{"ok": true})
	assert.Subset(t, through.call("github_get-repo", `{"repo":"web"}`).StructuredContent, map[string]any{"fullName": "acme/web"})
}

type sdkClient struct {
	t       *testing.T
	session *sdk.ClientSession
}

func goSDK(t *testing.T, to server) client {
	command := exec.Command(to.Command, to.Args...)
	command.Env = append(harness.Env(t.TempDir()), to.environment()...)
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, &sdk.ClientOptions{Capabilities: &sdk.ClientCapabilities{}}).
		Connect(t.Context(), &sdk.CommandTransport{Command: command}, nil)
	require.NoError(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return sdkClient{t, session}
}

func (c sdkClient) tools() map[string]string {
	descriptions := map[string]string{}
	for tool, err := range c.session.Tools(c.t.Context(), nil) {
		require.NoError(c.t, err)
		descriptions[tool.Name] = tool.Description
	}
	return descriptions
}

func (c sdkClient) call(name, arguments string) (seen result) {
	answer, err := c.session.CallTool(c.t.Context(), &sdk.CallToolParams{Name: name, Arguments: json.RawMessage(arguments)})
	require.NoError(c.t, err)
	text, err := json.Marshal(answer)
	require.NoError(c.t, err)
	require.NoError(c.t, json.Unmarshal(text, &seen))
	return seen
}

// inspectorClient runs the Inspector's command line once for each request.
type inspectorClient struct {
	t      *testing.T
	config string
}

func inspector(t *testing.T, to server) client {
	text, err := json.Marshal(map[string]any{"mcpServers": map[string]server{"it": to}})
	require.NoError(t, err)
	config := filepath.Join(t.TempDir(), "mcp.json")
	require.NoError(t, os.WriteFile(config, text, 0o600))
	return inspectorClient{t, config}
}

func (c inspectorClient) run(into any, args ...string) {
	p := harness.Start(c.t, harness.Command{Args: append([]string{
		harness.NodeModule(c.t, ".bin/mcp-inspector"), "--cli", "--config", c.config, "--server", "it", "--method",
	}, args...)})
	p.Wait() // An isError result has a status of its own.
	require.NoError(c.t, json.Unmarshal([]byte(p.Stdout()), into), p.Output())
}

func (c inspectorClient) tools() map[string]string {
	var list struct {
		Tools []struct{ Name, Description string }
	}
	c.run(&list, "tools/list")
	descriptions := map[string]string{}
	for _, tool := range list.Tools {
		descriptions[tool.Name] = tool.Description
	}
	return descriptions
}

func (c inspectorClient) call(name, arguments string) (seen result) {
	c.run(&seen, "tools/call", "--tool-name", name, "--tool-args-json", arguments)
	return seen
}
