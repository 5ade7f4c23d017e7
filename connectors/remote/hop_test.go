package remote_test

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/stretchr/testify/require"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/connectors/remote"
	"github.com/mcp-connectors/mcp-connectors/mount"
)

const echoCall = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"echo","arguments":{"text":"hello"},"_meta":` +
	`{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{},` +
	`"io.modelcontextprotocol/clientInfo":{"name":"benchmark","version":"1.0.0"}}}}` + "\n"

func echoServer() *server.MCPServer {
	srv := server.NewMCPServer("echo", "1")
	srv.AddTool(mcp.NewTool("echo", mcp.WithString("text", mcp.Required())), func(_ context.Context, req mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return mcp.NewToolResultText(req.GetString("text", "")), nil
	})
	return srv
}

func hop(opts remote.Options) (*mount.Server, error) {
	opts.ID = "up"
	c, err := remote.New(opts)
	if err != nil {
		return nil, err
	}
	return mount.Compose([]*connector.Connector{c}, &mount.Options{NoPrefix: true})
}

// BenchmarkHop calls an mcp-go server directly and through a server that mounts
// it, by turns, and reports the medians. Over stdio each is a process of its own.
func BenchmarkHop(b *testing.B) {
	b.Run("stdio", func(b *testing.B) { compare(b, stdioCaller(b, echoRole), stdioCaller(b, hopRole)) })
	b.Run("http", func(b *testing.B) {
		upstream := httptest.NewServer(server.NewStreamableHTTPServer(echoServer()))
		defer upstream.Close()
		srv, err := hop(remote.Options{URL: upstream.URL})
		require.NoError(b, err)
		defer srv.Close()
		front := httptest.NewServer(srv)
		defer front.Close()
		compare(b, httpCaller(b, upstream), httpCaller(b, front))
	})
}

func compare(b *testing.B, direct, through func() string) {
	var times [2][]time.Duration
	for b.Loop() {
		for i, call := range []func() string{direct, through} {
			began := time.Now()
			answer := call()
			times[i] = append(times[i], time.Since(began))
			require.Contains(b, answer, `"text":"hello"`)
		}
	}
	median := func(times []time.Duration) float64 {
		slices.Sort(times)
		return float64(times[len(times)/2]) / float64(time.Microsecond)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(times[0]), "direct-µs")
	b.ReportMetric(median(times[1]), "through-µs")
	b.ReportMetric(median(times[1])-median(times[0]), "added-µs")
}

func stdioCaller(b *testing.B, role string) func() string {
	cmd := exec.Command(os.Args[0], role)
	stdin, err := cmd.StdinPipe()
	require.NoError(b, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(b, err)
	require.NoError(b, cmd.Start())
	b.Cleanup(func() { _, _ = stdin.Close(), cmd.Wait() })
	answers := bufio.NewReader(stdout)
	return func() string {
		_, _ = io.WriteString(stdin, echoCall)
		answer, _ := answers.ReadString('\n')
		return answer
	}
}

func httpCaller(b *testing.B, web *httptest.Server) func() string {
	return func() string {
		req, err := http.NewRequest(http.MethodPost, web.URL, strings.NewReader(echoCall))
		require.NoError(b, err)
		req.Header = http.Header{
			"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
			mcp.HeaderProtocolVersion: {"2026-07-28"}, mcp.HeaderMethod: {"tools/call"}, mcp.HeaderName: {"echo"},
		}
		resp, err := web.Client().Do(req)
		require.NoError(b, err)
		defer resp.Body.Close()
		answer, _ := io.ReadAll(resp.Body)
		return string(answer)
	}
}
