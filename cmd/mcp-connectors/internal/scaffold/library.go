package scaffold

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
)

const (
	// Library is the module that connectors are built on.
	Library = "github.com/mcp-connectors/mcp-connectors"
	// Unreleased is the version that stands for a checkout.
	Unreleased = "v0.0.0"
)

var libraryModule = regexp.MustCompile(`(?m)^module ` + regexp.QuoteMeta(Library) + `\s*$`)

// locateLibrary returns the release that this command was installed from, or
// else a checkout: the one given, the one it runs in or from, or the one it was built in.
func locateLibrary(given string) (version, checkout string, err error) {
	if given != "" {
		if checkout, err = filepath.Abs(given); err == nil && !isCheckout(checkout) {
			err = fmt.Errorf("--replace must be a folder with the go.mod of %s", Library)
		}
		return Unreleased, checkout, err
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Path == Library && build.Main.Sum != "" {
		return build.Main.Version, "", nil
	}
	// Any of these may be unknown, and is then not absolute.
	current, _ := os.Getwd()
	executable, _ := os.Executable()
	_, source, _, _ := runtime.Caller(0)
	for _, dir := range []string{current, executable, source} {
		for ; filepath.IsAbs(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if isCheckout(dir) {
				return Unreleased, dir, nil
			}
		}
	}
	return Unreleased, "", nil
}

func isCheckout(dir string) bool {
	text, err := os.ReadFile(filepath.Join(dir, "go.mod"))
	return err == nil && libraryModule.Match(text)
}
