package front

import (
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// backslashed has, for each byte, what follows the backslash in its short
// escape, 'u' if it has only a long one, or 0 if it needs none.
var backslashed = func() (table [256]byte) {
	for c := range ' ' {
		table[c] = 'u'
	}
	table['"'], table['\\'], table['\b'], table['\f'], table['\n'], table['\r'], table['\t'] = '"', '\\', 'b', 'f', 'n', 'r', 't'
	return table
}()

// appendString gives the same bytes as [jsontext.AppendQuote], and leaves to it
// any text with a rare byte. Most results are JSON quoted once more, and the
// library's cost for each escape made that a third of a large call.
func appendString(dst []byte, text string) []byte {
	if utf8.ValidString(text) {
		if quoted, ok := appendCommon(append(dst, '"'), text); ok {
			return append(quoted, '"')
		}
	}
	dst, _ = jsontext.AppendQuote(dst, text) // What is not UTF-8 becomes U+FFFD.
	return dst
}

func appendCommon(dst []byte, text string) (_ []byte, ok bool) {
	const chunkBytes = 4 << 10
	for dst = slices.Grow(dst, len(text)); text != ""; {
		chunk := text[:min(len(text), chunkBytes)]
		text, dst = text[len(chunk):], slices.Grow(dst, 2*len(chunk))
		room, n := dst[len(dst):cap(dst)], 0
		for i := range len(chunk) {
			c := chunk[i]
			if escape := backslashed[c]; escape == 'u' {
				return nil, false
			} else if escape != 0 {
				room[n], c = '\\', escape
				n++
			}
			room[n] = c
			n++
		}
		dst = dst[:len(dst)+n]
	}
	return dst, true
}
