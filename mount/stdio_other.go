//go:build !unix

package mount

import "os"

// claimStdout returns the real standard output and, until restore is called,
// points os.Stdout at standard error.
func claimStdout() (out *os.File, restore func(), err error) {
	out, os.Stdout = os.Stdout, os.Stderr
	return out, func() { os.Stdout = out }, nil
}
