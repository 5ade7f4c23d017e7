// Package sample derives arguments from a JSON Schema: valid ones, and ones with
// a single fault. It only proposes values, and lets the schema judge them.
package sample

import (
	"encoding/json"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	// maxDepth ends the descent into a recursive schema.
	maxDepth = 8
	// maxChoices bounds the members of one enum that are tried.
	maxChoices = 8
	// maxSize bounds the strings and arrays that are built.
	maxSize = 1 << 16
)

// Object is a decoded JSON object, with its numbers as [json.Number].
type Object = map[string]any

// Arguments proposes arguments for s. The first holds the given members and the
// required ones. Each of the others adds one optional member or changes one
// choice, and the last has every member. Only the first may be invalid.
func Arguments(s *jsonschema.Schema, given Object) []Object {
	s = resolve(s)
	base := object(s, s.Required, 0)
	maps.Copy(base, given)
	proposed, full := []Object{base}, maps.Clone(base)
	for _, name := range names(s) {
		for i, value := range choices(s.Properties[name]) {
			_, has := base[name]
			if i == 0 && !has {
				full[name] = value
			}
			if _, fixed := given[name]; (i > 0 || !has) && !fixed {
				proposed = append(proposed, with(base, name, value))
			}
		}
	}
	if len(full) > len(base)+1 {
		proposed = append(proposed, full)
	}
	return append(proposed[:1], slices.DeleteFunc(proposed[1:], func(o Object) bool { return s.Validate(o) != nil })...)
}

// choices returns the values of s that may lead a handler down different paths.
func choices(s *jsonschema.Schema) []any {
	found := values(s, 1)
	if s = resolve(s); s.Enum != nil || is(s, "boolean") || is(s, "object") {
		return found[:min(len(found), maxChoices)]
	}
	return found[:min(len(found), 1)]
}

// values returns values that s accepts, the likeliest to mean something first.
func values(s *jsonschema.Schema, depth int) []any {
	if s == nil || depth > maxDepth {
		return nil
	}
	proposed := slices.Clone(s.Examples)
	for _, stated := range []*any{s.Default, s.Const} {
		if stated != nil {
			proposed = append(proposed, *stated)
		}
	}
	if s.Enum != nil {
		proposed = append(proposed, s.Enum.Values...)
	}
	if quoted := describedExample.FindStringSubmatch(s.Description); quoted != nil && is(s, "string") {
		proposed = append(proposed, strings.TrimRight(quoted[1], ".:"))
	}
	for _, branch := range slices.Concat([]*jsonschema.Schema{s.Ref}, s.AllOf, s.AnyOf, s.OneOf) {
		proposed = append(proposed, values(branch, depth+1)...)
	}
	if is(s, "string") || untyped(s) {
		proposed = append(proposed, texts(s)...)
	}
	if is(s, "integer") || is(s, "number") {
		proposed = append(proposed, numbers(s)...)
	}
	if is(s, "boolean") {
		proposed = append(proposed, false, true)
	}
	if is(s, "array") {
		proposed = append(proposed, array(s, max(1, or(s.MinItems, 0)), depth), []any{})
	}
	if is(s, "object") {
		proposed = append(proposed, object(s, s.Required, depth), object(s, names(s), depth))
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(proposed, func(value any) bool {
		text, _ := json.Marshal(value) // It was decoded from JSON, or built of its kinds.
		again := seen[string(text)]
		seen[string(text)] = true
		return again || value == nil || s.Validate(value) != nil
	})
}

var describedExample = regexp.MustCompile("(?i)(?:such as|e\\.g\\.|for example)[,:]? [\"'`]?([^\\s,;)\"'`]+)")

func texts(s *jsonschema.Schema) (proposed []any) {
	if s.Format != nil {
		proposed = append(proposed, formatted(s.Format.Name))
	}
	const word = "test" // It is also valid base64.
	length := min(max(len(word), or(s.MinLength, 0)), or(s.MaxLength, maxSize), maxSize)
	proposed = append(proposed, strings.Repeat(word, length/len(word)+1)[:length])
	if s.Pattern != nil {
		for _, repeats := range []int{1, length, length / 2, length - 1, 0} {
			proposed = append(proposed, matching(s.Pattern.String(), repeats))
		}
	}
	return proposed
}

// formatted uses the names and addresses that are reserved for documentation.
func formatted(format string) any {
	switch format {
	case "date-time":
		return "2026-01-02T03:04:05Z"
	case "date":
		return "2026-01-02"
	case "time":
		return "03:04:05Z"
	case "duration":
		return "PT1S"
	case "email", "idn-email":
		return "sample@sample.invalid"
	case "hostname", "idn-hostname":
		return "sample.invalid"
	case "uri", "iri", "url":
		return "https://sample.invalid/sample"
	case "ipv4":
		return "192.0.2.1"
	case "ipv6":
		return "2001:db8::1"
	case "uuid":
		return "00000000-0000-4000-8000-000000000001"
	case "json-pointer":
		return "/sample"
	case "semver":
		return "1.0.0"
	}
	return nil
}

func numbers(s *jsonschema.Schema) []any {
	one := big.NewRat(1, 1)
	step := or(s.MultipleOf, *one)
	proposed := []any{number(&step)}
	var ends []*big.Rat
	for _, bound := range []*big.Rat{s.Minimum, s.ExclusiveMinimum, s.Maximum, s.ExclusiveMaximum} {
		if bound == nil {
			continue
		}
		ends = append(ends, bound)
		steps := new(big.Rat).Quo(bound, &step)
		floor := new(big.Int).Div(steps.Num(), steps.Denom())
		for _, offset := range []int64{0, 1, -1} {
			near := new(big.Rat).SetInt(new(big.Int).Add(floor, big.NewInt(offset)))
			proposed = append(proposed, number(near.Mul(near, &step)))
		}
	}
	if len(ends) > 1 {
		middle := new(big.Rat).Add(ends[0], ends[len(ends)-1])
		proposed = append(proposed, number(middle.Quo(middle, big.NewRat(2, 1))))
	}
	return proposed
}

func number(r *big.Rat) json.Number {
	digits, _ := r.FloatPrec()
	return json.Number(r.FloatString(digits))
}

// array returns size items, as different from each other as their schema's values are.
func array(s *jsonschema.Schema, size, depth int) []any {
	items := []any{}
	for _, prefix := range s.PrefixItems {
		items = append(items, first(values(prefix, depth+1)))
	}
	pool := values(itemsOf(s), depth+1)
	for i := 0; len(items) < min(size, maxSize) && len(pool) > 0; i++ {
		items = append(items, pool[i%len(pool)])
	}
	return items
}

func object(s *jsonschema.Schema, members []string, depth int) Object {
	built := Object{}
	for _, name := range members {
		if value := first(values(s.Properties[name], depth+1)); value != nil {
			built[name] = value
		}
	}
	return built
}

func with(o Object, name string, value any) Object {
	changed := maps.Clone(o)
	changed[name] = value
	return changed
}

func names(s *jsonschema.Schema) []string { return slices.Sorted(maps.Keys(s.Properties)) }

func itemsOf(s *jsonschema.Schema) *jsonschema.Schema {
	if older, ok := s.Items.(*jsonschema.Schema); ok {
		return older
	}
	return s.Items2020
}

// resolve follows references to the schema that says something.
func resolve(s *jsonschema.Schema) *jsonschema.Schema {
	for hops := 0; s.Ref != nil && len(s.Properties) == 0 && hops < maxDepth; hops++ {
		s = s.Ref
	}
	return s
}

func is(s *jsonschema.Schema, kind string) bool {
	return s.Types != nil && slices.Contains(s.Types.ToStrings(), kind)
}

// untyped reports whether s says nothing about the kind of its value.
func untyped(s *jsonschema.Schema) bool {
	return s.Types == nil && s.Enum == nil && s.Const == nil && s.Ref == nil &&
		len(s.AnyOf)+len(s.OneOf)+len(s.AllOf) == 0 && or(s.Bool, true)
}

func first(values []any) any {
	if len(values) == 0 {
		return nil
	}
	return values[0]
}

func or[T any](value *T, otherwise T) T {
	if value == nil {
		return otherwise
	}
	return *value
}
