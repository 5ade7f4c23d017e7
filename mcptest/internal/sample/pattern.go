package sample

import (
	"regexp/syntax"
	"strings"
)

// matching proposes a text for a pattern, with each repetition as close to
// repeats as it may be. It gives "" for a pattern that Go cannot read.
func matching(pattern string, repeats int) string {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return ""
	}
	var text strings.Builder
	write(&text, parsed, repeats)
	return text.String()
}

func write(text *strings.Builder, re *syntax.Regexp, repeats int) {
	count := 1
	switch re.Op {
	case syntax.OpLiteral:
		text.WriteString(string(re.Rune))
	case syntax.OpCharClass:
		text.WriteRune(memberOf(re.Rune))
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		text.WriteByte('a')
	case syntax.OpAlternate:
		write(text, re.Sub[0], repeats)
		return
	case syntax.OpQuest:
		count = 0
	case syntax.OpStar:
		count = repeats
	case syntax.OpPlus:
		count = max(1, repeats)
	case syntax.OpRepeat:
		if count = max(re.Min, repeats); re.Max >= 0 {
			count = min(count, re.Max)
		}
	}
	for ; count > 0 && text.Len() < maxSize; count-- {
		for _, part := range re.Sub {
			write(text, part, repeats)
		}
	}
}

// memberOf prefers a plain character from ranges, which holds pairs of ends.
func memberOf(ranges []rune) (member rune) {
	for _, member = range "a1A" + string(ranges) {
		for i := 0; i < len(ranges); i += 2 {
			if ranges[i] <= member && member <= ranges[i+1] {
				return member
			}
		}
	}
	return member
}
