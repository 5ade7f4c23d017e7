package gotype

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	keywordsTag    = "jsonschema"
	descriptionTag = "jsonschema_description"
	extrasTag      = "jsonschema_extras"
)

var ourTags = []string{"json", keywordsTag, descriptionTag, extrasTag}

// checkStructTag refuses a tag from which [reflect.StructTag.Get] would silently
// lose one of ours. Mistakes in other packages' tags are theirs.
func checkStructTag(tag reflect.StructTag) error {
	var seen []string
	for rest := string(tag); ; {
		rest = strings.TrimLeft(rest, " ")
		key, value, _ := strings.Cut(rest, ":")
		literal := quotedPrefix(value)
		if key == "" || literal == "" || strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r == '"' || r == 0x7f }) {
			if !strings.Contains(fold(rest), "json") {
				return nil
			}
			return fmt.Errorf(`the struct tag is malformed at %q: write key:"value" pairs with spaces between them`, clip(rest))
		}
		switch folded := fold(key); {
		case !slices.Contains(ourTags, key):
			if folded == "json" || strings.HasPrefix(folded, keywordsTag) {
				return fmt.Errorf("unknown tag %q: the tags are %s, with spaces between them", key, strings.Join(ourTags, ", "))
			}
		case slices.Contains(seen, key):
			return fmt.Errorf("only the first %s tag would count: join them", key)
		default:
			if _, err := strconv.Unquote(literal); err != nil {
				return fmt.Errorf(`the %s tag is not a Go string, so all of it would be lost: double each backslash, as in \\d, and keep it on one line`, key)
			}
			if after := value[len(literal):]; after != "" && after[0] != ' ' {
				return fmt.Errorf(`the struct tag is malformed at %q: write a quote inside a tag as \", and a space between tags`, clip(after))
			}
		}
		seen, rest = append(seen, key), value[len(literal):]
	}
}

// quotedPrefix is like [strconv.QuotedPrefix], but allows any escape, as reflect does.
func quotedPrefix(text string) string {
	for i := 1; i < len(text) && text[0] == '"'; i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return text[:i+1]
		}
	}
	return ""
}

// fold drops the differences of case and punctuation that misspellings have.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPunct(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// keyword is one entry of a jsonschema tag.
type keyword struct {
	name, value string
	bare        bool // it has no "="
}

func (k keyword) String() string {
	if k.bare {
		return k.name
	}
	return k.name + "=" + k.value
}

// parseKeywords splits a tag at its commas. A comma stays in a value if it is
// escaped, inside a pattern's brackets, or followed by a space and more prose.
func parseKeywords(tag string) ([]keyword, error) {
	if !utf8.ValidString(tag) {
		return nil, errors.New("the tag is not valid UTF-8")
	}
	var keywords []keyword
	for tag != "" {
		end := strings.IndexAny(tag, "=,")
		if end < 0 {
			end = len(tag)
		}
		k := keyword{name: strings.TrimSpace(tag[:end]), bare: !strings.HasPrefix(tag[end:], "=")}
		if !k.bare {
			start := end + 1
			length, err := valueLength(k.name, tag[start:])
			if err != nil {
				return nil, err
			}
			end = start + length
			k.value = strings.ReplaceAll(tag[start:end], `\,`, ",")
			if swallowed := swallowedKeyword(k.value); swallowed != "" {
				return nil, fmt.Errorf("%s= would be part of the value of %s: separate keywords with commas, and put prose in a %s tag", swallowed, k.name, descriptionTag)
			}
		}
		if k.name != "" || !k.bare {
			keywords = append(keywords, k)
		}
		tag = strings.TrimPrefix(tag[end:], ",")
	}
	return keywords, nil
}

// swallowedKeyword finds a keyword that follows a space or semicolon in place of a comma.
func swallowedKeyword(value string) string {
	for {
		i := strings.IndexAny(value, " ;")
		if i < 0 {
			return ""
		}
		value = value[i+1:]
		for _, name := range allKeywords {
			if rest, ok := strings.CutPrefix(value, name); ok && strings.HasPrefix(rest, "=") {
				return name
			}
		}
	}
}

// valueLength finds the end of the value with which text starts.
func valueLength(name, text string) (int, error) {
	depth, inClass := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			if name == "pattern" || strings.HasPrefix(text[i+1:], ",") {
				i++
			}
		case name == "pattern" && inClass:
			inClass = c != ']'
		case name == "pattern" && c != ',':
			inClass = c == '['
			switch c {
			case '(', '{':
				depth++
			case ')', '}':
				depth--
			}
		case c != ',' || depth > 0:
		case (name == "description" || name == "title") && strings.HasPrefix(text[i+1:], " "):
			next, _, _ := strings.Cut(text[i+1:], ",")
			word, _, assigns := strings.Cut(strings.TrimSpace(next), "=")
			if assigns && !strings.Contains(word, " ") || slices.Contains(flagKeywords, word) {
				return 0, fmt.Errorf("%q could be part of the %s or a keyword: remove the space before a keyword, or put the text in a %s tag", strings.TrimSpace(next), name, descriptionTag)
			}
		default:
			return i, nil
		}
	}
	return len(text), nil
}

var (
	flagKeywords  = []string{"required", "nullable", "deprecated", "readOnly", "writeOnly", "uniqueItems"}
	listKeywords  = []string{"enum", "default", "example"}
	otherKeywords = []string{
		"title", "description", "type", "anyof_type", "oneof_type",
		"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
		"minLength", "maxLength", "pattern", "format", "minItems", "maxItems", "minProperties", "maxProperties",
	}
	allKeywords = slices.Concat(flagKeywords, listKeywords, otherKeywords)
)

// checkKeyword checks the spelling and form of a keyword, given those before it.
func checkKeyword(k keyword, before []keyword) error {
	switch isFlag := slices.Contains(flagKeywords, k.name); {
	case !slices.Contains(allKeywords, k.name):
		return fmt.Errorf("unknown keyword %q: %s", k.name, suggest(k, before))
	case isFlag && !k.bare && k.value != "true" && k.value != "false":
		return fmt.Errorf("%v: write %s, or %[2]s=false", k, k.name)
	case slices.Contains(listKeywords, k.name) && !k.bare:
		return nil
	case !isFlag && k.value == "":
		return fmt.Errorf("%s needs a value, as in %[1]s=…", k.name)
	case slices.ContainsFunc(before, func(other keyword) bool { return other.name == k.name }):
		return fmt.Errorf("%s is repeated: keep one", k.name)
	}
	return nil
}

func suggest(k keyword, before []keyword) string {
	for _, name := range allKeywords {
		if fold(name) == fold(k.name) || name+"s" == k.name {
			return "write " + name
		}
	}
	switch k.name {
	case "min", "max":
		return fmt.Sprintf("write %simum for a number, %[1]sLength for a string or %[1]sItems for a slice", k.name)
	case "oneof_required", "anyof_required":
		return "model APIs reject a choice between properties; make them optional and check in the handler"
	case "omitempty", "omitzero", "optional":
		return "put omitempty in the json tag to make a field optional"
	}
	for _, previous := range slices.Backward(before) {
		if k.bare && slices.Contains(listKeywords, previous.name) {
			return fmt.Sprintf(`repeat the keyword for each value, as in %v,%s=%s, or write a comma in a value as \\,`, previous, previous.name, k.name)
		}
		if !previous.bare {
			break
		}
	}
	return fmt.Sprintf(`prose goes in a %s tag, a comma in a value is written \\, and the keywords are %s`, descriptionTag, strings.Join(allKeywords, ", "))
}
