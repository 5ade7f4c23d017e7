package schema

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A path leads into a value. Each step is a key (string) or an index (int).
type path []any

const (
	maxKeyBytes  = 64
	maxPathBytes = 160
)

// String gives a form such as books[2].title, with the middle of a long path
// left out.
func (p path) String() string {
	var b strings.Builder
	for i, step := range p {
		switch step := step.(type) {
		case int:
			b.WriteString("[" + strconv.Itoa(step) + "]")
		case string:
			if i > 0 {
				b.WriteByte('.')
			}
			b.WriteString(keyName(step))
		}
	}
	s := b.String()
	if len(s) > maxPathBytes {
		return clip(s, maxPathBytes/2) + strings.ToValidUTF8(s[len(s)-maxPathBytes/2:], "")
	}
	return s
}

// label puts the path, unless it is the root, before text.
func (p path) label(text string) string {
	if len(p) == 0 {
		return text
	}
	return p.String() + ": " + text
}

func (p path) compare(q path) int {
	return slices.CompareFunc(p, q, func(a, b any) int {
		i, _ := a.(int)
		j, _ := b.(int)
		k, _ := a.(string)
		l, _ := b.(string)
		return cmp.Or(cmp.Compare(i, j), cmp.Compare(k, l))
	})
}

// keyName leaves an ordinary key bare, and quotes any other.
func keyName(key string) string {
	odd := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("_-$*", r)
	}
	if key == "" || len(key) > maxKeyBytes || strings.ContainsFunc(key, odd) {
		return quote(key)
	}
	return key
}

// quote shows the start of any text in a short, printable form.
func quote(text string) string {
	return clip(strconv.Quote(clip(text, maxKeyBytes)), 2*maxKeyBytes)
}

// clip cuts text to at most limit bytes, between characters, and marks the cut.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit] + "…"
}
