package sample

import (
	"encoding/json"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// Kind is the way in which a variant differs from valid arguments.
type Kind string

// The kinds of variant. All but Edge should be refused.
const (
	Missing    Kind = "a missing"
	Extra      Kind = "an extra"
	Mistyped   Kind = "a mistyped"
	OutOfRange Kind = "an out-of-range"
	// Edge is a value that the schema allows and its author may not have meant to.
	Edge Kind = "an unusual"
)

// Variant is valid arguments with one change.
type Variant struct {
	Kind Kind
	// Path names the argument that was changed.
	Path  []string
	Value any
}

// Variants changes valid arguments of s in one place at a time, at every depth.
func Variants(s *jsonschema.Schema, valid Object) []Variant { return vary(s, valid, nil) }

func vary(s *jsonschema.Schema, valid any, path []string) (found []Variant) {
	if s == nil || len(path) > maxDepth/2 {
		return nil
	}
	s = resolve(s)
	if len(path) > 0 {
		found = replacements(s, path)
	}
	below := func(name string) []string { return append(slices.Clone(path), name) }
	switch valid := valid.(type) {
	case []any:
		if len(valid) == 0 || len(s.PrefixItems) > 0 {
			break
		}
		for _, v := range vary(itemsOf(s), valid[0], below("0")) {
			found = append(found, Variant{v.Kind, v.Path, append([]any{v.Value}, valid[1:]...)})
		}
	case Object:
		for _, name := range s.Required {
			if member := s.Properties[name]; member == nil || member.Default == nil {
				lacking := maps.Clone(valid)
				delete(lacking, name)
				found = append(found, Variant{Missing, below(name), lacking})
			}
		}
		// A map, whose keys are data, has no extra ones.
		if _, isMap := s.AdditionalProperties.(*jsonschema.Schema); !isMap && (len(path) == 0 || len(s.Properties) > 0) {
			found = append(found, Variant{Extra, below("misspelt!"), with(valid, "misspelt!", true)})
		}
		for _, name := range names(s) {
			member, has := valid[name]
			if !has {
				member = first(values(s.Properties[name], len(path)+1))
			}
			for _, v := range vary(s.Properties[name], member, below(name)) {
				found = append(found, Variant{v.Kind, v.Path, with(valid, name, v.Value)})
			}
		}
	}
	return found
}

// replacements returns the values to try in place of a valid one.
func replacements(s *jsonschema.Schema, path []string) (found []Variant) {
	if untyped(s) {
		return []Variant{{Mistyped, path, []any{true}}}
	}
	propose := func(kind Kind, values ...any) {
		for _, value := range values {
			if valid := s.Validate(value) == nil; valid == (kind == Edge) {
				found = append(found, Variant{kind, path, value})
			}
		}
	}
	propose(Mistyped, true, json.Number("1.5"), "not one of these!", []any{true}, Object{"a": true})
	propose(Edge, Object{}, "", json.Number("0"), json.Number("-1"), json.Number("10000"), []any{})
	// Each bound is tried with its two neighbours, and the schema says which are inside.
	for _, step := range []int{-1, 0, 1} {
		var near []any
		for _, bound := range []*big.Rat{s.Minimum, s.ExclusiveMinimum, s.Maximum, s.ExclusiveMaximum} {
			if bound != nil {
				near = append(near, number(new(big.Rat).Add(bound, big.NewRat(int64(step), 1))))
			}
		}
		for _, bound := range []*int{s.MinLength, s.MaxLength} {
			if bound != nil {
				length := min(max(*bound+step, 0), maxSize)
				near = append(near, strings.Repeat("a", length))
				if s.Pattern != nil {
					near = append(near, matching(s.Pattern.String(), length))
				}
			}
		}
		for _, bound := range []*int{s.MinItems, s.MaxItems} {
			if bound != nil {
				near = append(near, array(s, *bound+step, len(path)))
			}
		}
		propose(OutOfRange, near...)
		propose(Edge, near...)
	}
	return found
}
