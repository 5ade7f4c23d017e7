package schema

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// maxListBytes bounds one list of values, keys or forms within a message.
const maxListBytes = 300

type subject struct {
	schema *jsonschema.Schema
	sent   kinds
}

// describe says what s accepts, such as "an integer from 1 to 10". If s names no
// type, it speaks of the kind that was sent.
func (o *outline) describe(s *jsonschema.Schema, sent kinds) string {
	text, ok := o.described.Load(subject{s, sent})
	if !ok {
		text = o.phrase(s, sent, 1)
		o.described.Store(subject{s, sent}, text)
	}
	return text.(string)
}

// phrase describes s, and its items or keys for as many levels as depth.
func (o *outline) phrase(s *jsonschema.Schema, sent kinds, depth int) string {
	parts := o.facts[s].parts()
	if values := firstListed(parts); len(values) == 1 {
		return showValue(values[0])
	} else if values != nil {
		return "one of " + list(values, showValue, ", ", maxListBytes)
	}
	all := merge(parts)
	if all.Types == nil && len(all.AnyOf) > 0 && depth >= 0 {
		return o.alternatives(all.AnyOf, sent, depth)
	}
	var types []string
	switch {
	case all.Types != nil:
		types = all.Types.ToStrings()
		slices.Reverse(types) // null last
	case sent == 0:
		return "any value"
	default:
		types = []string{strings.TrimPrefix(strings.TrimPrefix(sent.String(), "a "), "an ")}
	}
	return list(types, func(name string) string { return o.phraseType(name, all, depth) }, " or ", maxListBytes)
}

func (o *outline) alternatives(branches []*jsonschema.Schema, sent kinds, depth int) string {
	return list(branches, func(branch *jsonschema.Schema) string {
		if len(merge(o.facts[branch].parts()).AnyOf) > 0 { // unions of unions can double at each level
			return o.phrase(branch, sent, depth-1)
		}
		return o.phrase(branch, sent, depth)
	}, " or ", maxListBytes)
}

// merge gathers the keywords worth describing from schemas that apply together.
func merge(parts []*jsonschema.Schema) *jsonschema.Schema {
	all := &jsonschema.Schema{Properties: map[string]*jsonschema.Schema{}}
	for _, s := range parts {
		_, rest := items(s)
		all.Types, all.Format, all.Pattern = cmp.Or(all.Types, s.Types), cmp.Or(all.Format, s.Format), cmp.Or(all.Pattern, s.Pattern)
		all.MinLength, all.MaxLength = cmp.Or(all.MinLength, s.MinLength), cmp.Or(all.MaxLength, s.MaxLength)
		all.Minimum, all.ExclusiveMinimum = cmp.Or(all.Minimum, s.Minimum), cmp.Or(all.ExclusiveMinimum, s.ExclusiveMinimum)
		all.Maximum, all.ExclusiveMaximum = cmp.Or(all.Maximum, s.Maximum), cmp.Or(all.ExclusiveMaximum, s.ExclusiveMaximum)
		all.MultipleOf, all.Items2020 = cmp.Or(all.MultipleOf, s.MultipleOf), cmp.Or(all.Items2020, rest)
		all.MinItems, all.MaxItems = cmp.Or(all.MinItems, s.MinItems), cmp.Or(all.MaxItems, s.MaxItems)
		all.MinProperties, all.MaxProperties = cmp.Or(all.MinProperties, s.MinProperties), cmp.Or(all.MaxProperties, s.MaxProperties)
		all.Required = append(all.Required, s.Required...)
		for name, property := range s.Properties {
			all.Properties[name] = cmp.Or(all.Properties[name], property)
		}
		if len(all.AnyOf) == 0 {
			all.AnyOf = slices.Concat(s.AnyOf, s.OneOf)
		}
	}
	return all
}

func (o *outline) phraseType(name string, s *jsonschema.Schema, depth int) string {
	switch name {
	case "integer":
		return "an integer" + phraseRange(s)
	case "number":
		return "a number" + phraseRange(s)
	case "string":
		return "a string" + phraseText(s)
	case "array":
		text := "an array" + prefixed(" of ", span(s.MinItems, s.MaxItems, "item"))
		if s.Items2020 != nil && depth > 0 && o.admits(s.Items2020) != 0 {
			text += " (each " + o.phrase(s.Items2020, 0, depth-1) + ")"
		}
		return text
	case "object":
		return "an object" + prefixed(" of ", span(s.MinProperties, s.MaxProperties, "key")) + o.phraseKeys(s, depth)
	}
	return kindsOfType(name).String()
}

func phraseRange(s *jsonschema.Schema) string {
	text := ""
	if s.Minimum != nil && s.Maximum != nil && cmp.Or(s.ExclusiveMinimum, s.ExclusiveMaximum) == nil {
		text = " from " + showNumber(s.Minimum) + " to " + showNumber(s.Maximum)
	} else {
		relations := []string{">= ", "> ", "<= ", "< "}
		for i, bound := range []*big.Rat{s.Minimum, s.ExclusiveMinimum, s.Maximum, s.ExclusiveMaximum} {
			if bound != nil {
				text += " and " + relations[i] + showNumber(bound)
			}
		}
		text = strings.TrimPrefix(text, " and")
	}
	if s.MultipleOf != nil {
		text += " in multiples of " + showNumber(s.MultipleOf)
	}
	return text
}

func phraseText(s *jsonschema.Schema) string {
	text := prefixed(" of ", span(s.MinLength, s.MaxLength, "character"))
	if s.Format != nil {
		text += " in " + s.Format.Name + " format" + prefixed(" such as ", example(s.Format.Name))
	}
	if s.Pattern != nil {
		text += " matching " + showPattern(s.Pattern.String())
	}
	return text
}

// phraseKeys names the required keys, with what each takes if depth allows and
// always if that is a single value, as for the tag of a union.
func (o *outline) phraseKeys(s *jsonschema.Schema, depth int) string {
	if len(s.Required) == 0 {
		return prefixed(" with optional ", list(sortedKeys(s.Properties), keyName, ", ", maxListBytes/2))
	}
	return " with " + list(s.Required, func(key string) string {
		if property := s.Properties[key]; property != nil && (depth > 0 || len(firstListed(o.facts[property].parts())) == 1) {
			return keyName(key) + " (" + o.phrase(property, 0, 0) + ")"
		}
		return keyName(key)
	}, ", ", maxListBytes/2)
}

// span words a range of counts, or returns "" if there is none.
func span(least, most *int, unit string) string {
	switch {
	case least == nil && most == nil:
		return ""
	case most == nil:
		return "at least " + plural(*least, unit)
	case least == nil:
		return "at most " + plural(*most, unit)
	case *least == *most:
		return "exactly " + plural(*most, unit)
	}
	return strconv.Itoa(*least) + " to " + plural(*most, unit)
}

func plural(n int, unit string) string {
	if n != 1 {
		unit += "s"
	}
	return strconv.Itoa(n) + " " + unit
}

func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

// list joins as many items as fit in limit bytes, and counts the rest.
func list[T any](items []T, show func(T) string, separator string, limit int) string {
	var text string
	for i, item := range items {
		next := show(item)
		if i > 0 {
			if next = text + separator + next; len(next) > limit {
				return fmt.Sprintf("%s and %d more", text, len(items)-i)
			}
		}
		text = next
	}
	return text
}

func showValue(v any) string { return printable(string(appendJSON(nil, v)), 2*maxKeyBytes) }

func showPattern(pattern string) string { return printable(pattern, maxListBytes) }

// showNumber is exact, unless that would take more than a few dozen digits.
func showNumber(n *big.Rat) string {
	digits, _ := n.FloatPrec()
	if text := n.FloatString(digits); len(text) <= 24 {
		return text
	}
	return new(big.Float).SetPrec(53).SetRat(n).Text('g', -1)
}

// printable clips text from a schema, and escapes its control characters.
func printable(text string, limit int) string {
	var b strings.Builder
	for _, r := range clip(text, limit) {
		if unicode.IsPrint(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return clip(b.String(), limit)
}
