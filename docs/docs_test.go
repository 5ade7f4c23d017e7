// Package docs_test keeps the manual true to the code.
package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	goBlock = regexp.MustCompile("(?s)(?:<!-- from: (\\S+) -->\n)?```go\n(.*?)```")
	code    = regexp.MustCompile("(?s)```.*?```|`[^`\n]*`")
	link    = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	heading = regexp.MustCompile(`(?m)^#+ (.*)$`)
)

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func pages(t *testing.T) []string {
	manual, err := filepath.Glob("*.md")
	require.NoError(t, err)
	require.NotEmpty(t, manual)
	return append(manual, "../README.md")
}

func withoutLayout(code string) string { return strings.Join(strings.Fields(code), " ") }

// A Go block names the compiled file that it is an excerpt of. A line "// …"
// stands for lines that are left out.
func TestEveryGoBlockIsCompiled(t *testing.T) {
	for _, page := range pages(t) {
		for _, block := range goBlock.FindAllStringSubmatch(read(t, page), -1) {
			require.NotEmpty(t, block[1], "%s: put <!-- from: FILE --> above\n%s", page, block[2])
			rest := withoutLayout(read(t, filepath.Join("..", block[1])))
			for part := range strings.SplitSeq(block[2], "// …") {
				var found bool
				_, rest, found = strings.Cut(rest, withoutLayout(part))
				require.True(t, found, "%s: this is not in %s\n%s", page, block[1], part)
			}
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	punctuation := regexp.MustCompile(`[^a-z0-9 _-]`)
	for _, page := range pages(t) {
		for _, found := range link.FindAllStringSubmatch(code.ReplaceAllString(read(t, page), ""), -1) {
			target := page
			if found[1] != "" {
				target = filepath.Join(filepath.Dir(page), found[1])
			}
			if _, err := os.Stat(target); !assert.NoError(t, err, page) || found[2] == "" {
				continue
			}
			var anchors []string
			for _, title := range heading.FindAllStringSubmatch(read(t, target), -1) {
				anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-"))
			}
			assert.Contains(t, anchors, found[2], "%s links to %s", page, target)
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	readme := read(t, "../README.md")
	for _, page := range pages(t) {
		if filepath.Dir(page) == "." {
			assert.Contains(t, readme, "(docs/"+page+")")
		}
	}
}
