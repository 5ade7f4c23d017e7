// Package visible shows the characters that a reader would not see or that a
// terminal would obey, so that text from an upstream can be reviewed and printed.
package visible

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
)

// Text replaces each such character, except for line feeds and tabs, by its
// JSON escape. JSON without carriage returns therefore keeps its meaning.
func Text(text string) string {
	var out strings.Builder
	for _, r := range text {
		if !hidden(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

// Line is [Text] on one line, with single spaces between its words.
func Line(text string) string { return Text(strings.Join(strings.Fields(text), " ")) }

func hidden(r rune) bool {
	const blankBraille = '\u2800'
	if r == '\n' || r == '\t' {
		return false
	}
	return !unicode.IsPrint(r) || r == blankBraille ||
		(r > unicode.MaxASCII && unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point))
}
