package command_test

import (
	"encoding/base64"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcp-connectors/mcp-connectors/internal/interop/harness"
)

func TestStoreInPostgreSQL(t *testing.T) {
	command, data, address := harness.Build(t, "cmd/mcp-connectors"), harness.TempDir(t, "postgres"), harness.FreeAddress(t)
	host, port, err := net.SplitHostPort(address)
	require.NoError(t, err)
	dir := t.TempDir()
	logout := func(store string) *harness.Process {
		config := "store: {keyEnv: KEY, " + store + "}\nconnectors: [{use: github, baseURL: 'http://" + address + "', credential: {connect: {clientID: a}}}]"
		require.NoError(t, os.WriteFile(filepath.Join(dir, "tools.yaml"), []byte(config), 0o600))
		return harness.Start(t, harness.Command{Args: []string{command, "logout", "github", "--config", "tools.yaml"}, Dir: dir, Env: []string{
			"KEY=" + base64.StdEncoding.EncodeToString(make([]byte, 32)), "DATABASE=postgres://tools:hunter2@" + address + "/postgres",
		}})
	}

	down := logout("urlEnv: DATABASE")
	assert.Equal(t, 1, down.Wait())
	assert.Contains(t, down.Output(), "see that the database can be reached")
	assert.NotContains(t, down.Output(), "hunter2")

	harness.Run(t, harness.Command{Args: []string{"initdb", "-D", data, "-U", "tools", "-A", "trust", "--no-sync"}, User: "postgres"})
	server := harness.Start(t, harness.Command{Args: []string{"postgres", "-D", data, "-h", host, "-p", port, "-k", ""}, User: "postgres"})
	require.Eventually(t, func() bool { return strings.Contains(server.Output(), "ready to accept") }, time.Minute, 50*time.Millisecond)
	assert.Zero(t, logout("urlEnv: DATABASE").Wait())
	assert.Zero(t, logout("url: 'postgresql://tools@"+address+"/postgres'").Wait())
	assert.NoFileExists(t, filepath.Join(dir, "grants.db"))
}
