package command_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcp-connectors/mcp-connectors/internal/interop/harness"
)

// TestScaffoldOutsideTheCheckout does as the new module's README says, with Go as it is set up on this machine.
func TestScaffoldOutsideTheCheckout(t *testing.T) {
	command := harness.Build(t, "cmd/mcp-connectors")
	for _, id := range []string{"acme-crm", "func"} {
		t.Run(id, func(t *testing.T) {
			parent := t.TempDir()
			harness.Run(t, harness.Command{Args: []string{command, "new", id}, Dir: parent})
			dir := filepath.Join(parent, id)
			run := func(stdin, program string, args ...string) string {
				step := exec.CommandContext(t.Context(), harness.Program(t, program), args...)
				step.Dir, step.Stdin = dir, strings.NewReader(stdin)
				output, err := step.CombinedOutput()
				require.NoError(t, err, "%s", output)
				return string(output)
			}

			run("", "go", "mod", "tidy")
			assert.Contains(t, run("", "go", "test", "-v", "./..."), "--- PASS: TestContract")

			readme, err := os.ReadFile(filepath.Join(dir, "README.md"))
			require.NoError(t, err)
			require.NoError(t, os.MkdirAll(filepath.Join(dir, "cmd/serve"), 0o700))
			require.NoError(t, os.WriteFile(filepath.Join(dir, "cmd/serve/main.go"), regexp.MustCompile("(?s)```go\n(.*?)```").FindSubmatch(readme)[1], 0o600))
			assert.Contains(t, run(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`+"\n", "go", "run", "./cmd/serve"), id+"_get-item")
			assert.Empty(t, run("", "gofmt", "-l", "."))
		})
	}
}
