package harness

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Build returns the executable of one of our main packages, named by its
// folder from the repository's root: "cmd/northstar". Executables are kept in
// .cache/bin, where Go links one again only when its sources have changed.
func Build(t testing.TB, folder string) string {
	t.Helper()
	executable := Root(".cache/bin", folder, filepath.Base(folder))
	build := exec.Command(Program(t, "go"), "build", "-buildvcs=false", "-o", executable, ".")
	build.Dir = Root(folder)
	output, err := build.CombinedOutput()
	require.NoError(t, err, "building %s:\n%s", folder, output)
	return executable
}
