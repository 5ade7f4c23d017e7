package harness

import (
	"os"
	"os/user"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// TempDir returns a folder, removed when the test ends, that a process run as
// [Command.User] owns. Other accounts cannot enter the folders of t.TempDir.
func TempDir(t testing.TB, username string) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "interop-")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(dir)) })
	if owner := account(t, username); owner != nil {
		require.NoError(t, os.Chown(dir, int(owner.Uid), int(owner.Gid)))
	}
	return dir
}

// account returns the ids to switch to, or nil to stay as we are. Only root
// has to switch, since some servers refuse to run as root.
func account(t testing.TB, username string) *syscall.Credential {
	t.Helper()
	if username == "" || os.Geteuid() != 0 {
		return nil
	}
	found, err := user.Lookup(username)
	require.NoError(t, err)
	uid, err := strconv.ParseUint(found.Uid, 10, 32)
	require.NoError(t, err)
	gid, err := strconv.ParseUint(found.Gid, 10, 32)
	require.NoError(t, err)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}
