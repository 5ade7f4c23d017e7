package clients_test

import (
	"context"
	"encoding/json"
	"os/exec"
	"sync"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/mcp-connectors/mcp-connectors/internal/interop/harness"
)

func goSDK(revision string) func(*testing.T, server, []call) report {
	return func(t *testing.T, to server, calls []call) (seen report) {
		var running sync.Map // of progress token to its handler
		session := connectGoSDK(t, to, revision, func(p *mcp.ProgressNotificationParams) {
			if onProgress, ok := running.Load(p.ProgressToken); ok {
				onProgress.(func(*mcp.ProgressNotificationParams))(p)
			}
		})

		// The SDK's client leaves results unchecked, so use the validator of its server.
		outputs := map[string]*jsonschema.Resolved{}
		for tool, err := range session.Tools(t.Context(), nil) {
			require.NoError(t, err)
			seen.Tools = append(seen.Tools, tool.Name)
			resolve(t, tool.InputSchema)
			if tool.OutputSchema != nil {
				outputs[tool.Name] = resolve(t, tool.OutputSchema)
			}
		}

		for i, c := range calls {
			ctx, cancel := context.WithCancel(t.Context())
			params := &mcp.CallToolParams{Name: c.Name}
			if c.Arguments != nil {
				params.Arguments = c.Arguments
			}
			params.SetProgressToken(i)
			progress := make(chan float64, 100)
			running.Store(float64(i), func(p *mcp.ProgressNotificationParams) {
				progress <- p.Progress
				if c.Cancel && p.Progress == p.Total {
					cancel()
				}
			})
			answer, err := session.CallTool(ctx, params)
			cancel()
			if schema := outputs[c.Name]; err == nil && schema != nil && !answer.IsError {
				err = schema.Validate(answer.StructuredContent)
			}
			var r result
			if err != nil {
				r.Thrown = err.Error()
			} else {
				convert(t, answer, &r)
			}
			for len(progress) > 0 {
				r.Progress = append(r.Progress, <-progress)
			}
			seen.Results = append(seen.Results, r)
		}
		return seen
	}
}

func connectGoSDK(t *testing.T, to server, revision string, onProgress func(*mcp.ProgressNotificationParams)) *mcp.ClientSession {
	var transport mcp.Transport = &mcp.StreamableClientTransport{Endpoint: to.URL}
	if to.Command != "" {
		command := exec.Command(to.Command)
		command.Env = harness.Env(t.TempDir())
		for key, value := range to.Env {
			command.Env = append(command.Env, key+"="+value)
		}
		transport = &mcp.CommandTransport{Command: command}
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "interop", Version: "1.0.0"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, req *mcp.ProgressNotificationClientRequest) { onProgress(req.Params) },
	})
	session, err := client.Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, session.Close(), "a stdio server exits with 0 when its input ends") })
	require.Equal(t, revision, session.InitializeResult().ProtocolVersion)
	return session
}

func resolve(t *testing.T, published any) *jsonschema.Resolved {
	var schema jsonschema.Schema
	convert(t, published, &schema)
	resolved, err := schema.Resolve(&jsonschema.ResolveOptions{ValidateDefaults: true})
	require.NoError(t, err)
	return resolved
}

func convert(t *testing.T, from, to any) {
	data, err := json.Marshal(from)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, to))
}
