package gotype

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// checkPattern accepts what Go and JavaScript (with the u flag, as validators
// use it) both compile, and read alike.
func checkPattern(pattern string) error {
	if _, err := syntax.Parse(pattern, syntax.Perl); err != nil {
		return fmt.Errorf("the pattern does not compile (Go has no lookaround or backreferences): %w", err)
	}
	if strings.Contains(pattern, "\b") {
		return errors.New(`the pattern has a backspace: in a tag, a word boundary is \\b`)
	}
	var groups []string
	for rest := pattern; rest != ""; {
		length, fix := 1, ""
		switch c := rest[0]; c {
		case '\\':
			length, fix = escape(rest, false)
		case '[':
			length, fix = class(rest)
		case '{':
			if length = len(repeatCount.FindString(rest)); length == 0 {
				fix = `write a count such as {1,3}, or escape the brace`
			}
		case '}', ']':
			fix = "escape the bracket"
		case '(':
			if name := groupName.FindString(rest); name != "" && !slices.Contains(groups, name) {
				groups = append(groups, name)
			} else if strings.HasPrefix(rest, "(?") && !strings.HasPrefix(rest, "(?:") {
				fix = "use plain groups and no flags; for either case write [aA]"
			}
		}
		isAnchor := slices.Contains([]string{"^", "$", `\b`, `\B`}, rest[:length])
		if isAnchor && strings.IndexAny(rest[length:], "*+?{") == 0 {
			fix = "do not repeat an anchor"
		}
		if fix != "" {
			return fmt.Errorf("JavaScript clients would reject or misread the pattern at `%s`: %s", clip(rest), fix)
		}
		rest = rest[length:]
	}
	return nil
}

var (
	repeatCount = regexp.MustCompile(`^\{(0|[1-9][0-9]*)(,(0|[1-9][0-9]*)?)?\}`)
	groupName   = regexp.MustCompile(`^\(\?<[A-Za-z_]\w*>`)
)

// escape measures the escape with which a pattern that Go compiles goes on,
// and says how to mend one that JavaScript lacks.
func escape(rest string, inClass bool) (length int, fix string) {
	switch c := rest[1]; {
	case strings.IndexByte(`dDwWsSbBfnrtv^$\.*+?()[]{}|/`, c) >= 0, c == '-' && inClass:
		return 2, ""
	case c == 'x' && rest[2] != '{':
		return 4, ""
	case c == 'p' || c == 'P':
		name, _, _ := strings.Cut(rest[2:], "}")
		if category, braced := strings.CutPrefix(name, "{"); braced && unicode.Categories[category] != nil {
			return len(name) + 3, ""
		}
		return 2, `use a general category in braces, such as \p{L}`
	case c == 'A' || c == 'z':
		return 2, "use ^ and $"
	case unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c)):
		return 2, "write the characters themselves"
	}
	return 2, "remove that backslash"
}

// class is like escape, for a character class.
func class(rest string) (length int, fix string) {
	i := 1
	if rest[i] == '^' {
		i++
	}
	if rest[i] == ']' {
		return i, "escape a ] inside a class"
	}
	for rest[i] != ']' {
		low, fix := classMember(rest[i:])
		i += len(low)
		if fix == "" && rest[i] == '-' && rest[i+1] != ']' {
			var high string
			high, fix = classMember(rest[i+1:])
			if i += 1 + len(high); isSet(low) || isSet(high) {
				fix = "put the - last in the class"
			}
		}
		if fix != "" {
			return i, fix
		}
	}
	return i + 1, ""
}

func classMember(rest string) (member, fix string) {
	switch {
	case rest[0] == '\\':
		length, fix := escape(rest, true)
		return rest[:length], fix
	case strings.HasPrefix(rest, "[:") && strings.Contains(rest[2:], ":]"):
		return rest[:1], "write the ranges out, as in [a-z]"
	}
	_, length := utf8.DecodeRuneInString(rest)
	return rest[:length], ""
}

// isSet reports whether a member of a class stands for many characters, as \w does.
func isSet(member string) bool {
	return member[0] == '\\' && strings.IndexByte("dDwWsSpP", member[1]) >= 0
}
