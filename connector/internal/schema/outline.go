package schema

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// kinds is a set of kinds of JSON value.
type kinds uint8

const (
	nullKind kinds = 1 << iota
	booleanKind
	numberKind
	stringKind
	arrayKind
	objectKind
	// freeText goes with stringKind unless enum or const lists every string.
	freeText

	anyKind = freeText<<1 - 1
)

func kindOf(v any) kinds {
	switch v.(type) {
	case bool:
		return booleanKind
	case json.Number:
		return numberKind
	case string:
		return stringKind
	case []any:
		return arrayKind
	case map[string]any:
		return objectKind
	}
	return nullKind
}

// String names a single kind.
func (k kinds) String() string {
	switch k {
	case booleanKind:
		return "a boolean"
	case numberKind:
		return "a number"
	case stringKind:
		return "a string"
	case arrayKind:
		return "an array"
	case objectKind:
		return "an object"
	}
	return "null"
}

func kindsOfType(name string) kinds {
	switch name {
	case "boolean":
		return booleanKind
	case "number", "integer":
		return numberKind
	case "string":
		return stringKind | freeText
	case "array":
		return arrayKind
	case "object":
		return objectKind
	}
	return nullKind
}

// An outline tells which parts of a schema speak about which parts of a value.
// It guides defaults, repairs and messages, and never decides what is valid.
type outline struct {
	byLocation map[string]*jsonschema.Schema
	// kinds holds every kind that a subschema could accept, and perhaps more.
	kinds map[*jsonschema.Schema]kinds
}

func newOutline(root *jsonschema.Schema) *outline {
	o := &outline{byLocation: map[string]*jsonschema.Schema{}, kinds: map[*jsonschema.Schema]kinds{}}
	for _, s := range reachable(root, subschemas) {
		o.byLocation[s.Location] = s
		o.learnKinds(s)
	}
	return o
}

func (o *outline) learnKinds(s *jsonschema.Schema) kinds {
	if k, ok := o.kinds[s]; ok {
		return k
	}
	o.kinds[s] = anyKind // for a reference that leads back here
	k := anyKind
	if s.Bool != nil && !*s.Bool {
		k = 0
	}
	if s.Types != nil {
		k &= union(s.Types.ToStrings(), kindsOfType)
	}
	if values := listed(s); values != nil {
		k &= union(values, kindOf)
	}
	for _, part := range conjuncts(s) {
		k &= o.learnKinds(part)
	}
	for _, branches := range [...][]*jsonschema.Schema{s.AnyOf, s.OneOf} {
		if len(branches) > 0 {
			k &= union(branches, o.learnKinds)
		}
	}
	o.kinds[s] = k
	return k
}

func union[T any](items []T, of func(T) kinds) (k kinds) {
	for _, item := range items {
		k |= of(item)
	}
	return k
}

// admits returns the kinds that could satisfy all of schemas.
func (o *outline) admits(schemas ...*jsonschema.Schema) kinds {
	k := anyKind
	for _, s := range schemas {
		k &= o.kinds[s]
	}
	return k
}

// applying extends schemas with all that v must satisfy because of them: their
// references, their allOf, and the branch of a union that v can only mean.
func (o *outline) applying(schemas []*jsonschema.Schema, v any) []*jsonschema.Schema {
	schemas = slices.Clip(schemas)
	add := func(s *jsonschema.Schema) {
		if !slices.Contains(schemas, s) {
			schemas = append(schemas, s)
		}
	}
	for i := 0; i < len(schemas); i++ {
		s := schemas[i]
		for _, part := range conjuncts(s) {
			add(part)
		}
		for _, branches := range [...][]*jsonschema.Schema{s.AnyOf, s.OneOf} {
			if meant := o.meant(branches, v); meant >= 0 {
				add(branches[meant])
			}
		}
	}
	return schemas
}

// meant returns the index of the one branch that is left once those that v
// cannot satisfy are ruled out, or -1. It rules out by kind, then by tag, then
// by keys.
func (o *outline) meant(branches []*jsonschema.Schema, v any) int {
	object, _ := v.(map[string]any)
	best, bestFit := -1, 0
	for i, branch := range branches {
		if o.kinds[branch]&kindOf(v) == 0 {
			continue
		}
		fit := 1
		if object != nil {
			parts := reachable(branch, conjuncts)
			if !slices.ContainsFunc(parts, func(s *jsonschema.Schema) bool { return wrongTag(s, object) }) {
				fit++
				if !slices.ContainsFunc(parts, func(s *jsonschema.Schema) bool { return wrongKeys(s, object) }) {
					fit++
				}
			}
		}
		if fit > bestFit {
			best, bestFit = i, fit
		} else if fit == bestFit {
			best = -1
		}
	}
	return best
}

// wrongTag reports whether object has a string where s lists only other strings.
func wrongTag(s *jsonschema.Schema, object map[string]any) bool {
	for key, property := range s.Properties {
		if tag, _ := object[key].(string); tag != "" {
			if values := listed(referent(property)); union(values, kindOf) == stringKind && !slices.Contains(values, any(tag)) {
				return true
			}
		}
	}
	return false
}

func wrongKeys(s *jsonschema.Schema, object map[string]any) bool {
	for _, key := range s.Required {
		if _, ok := object[key]; !ok {
			return true
		}
	}
	if s.AdditionalProperties == false && len(s.PatternProperties) == 0 {
		for key := range object {
			if s.Properties[key] == nil {
				return true
			}
		}
	}
	return false
}

// listed returns the values of const or enum, or nil.
func listed(s *jsonschema.Schema) []any {
	switch {
	case s.Const != nil:
		return []any{*s.Const}
	case s.Enum != nil:
		return s.Enum.Values
	}
	return nil
}

// referent returns what s refers to, or else s.
func referent(s *jsonschema.Schema) *jsonschema.Schema {
	if s.Ref != nil {
		return s.Ref
	}
	return s
}

// conjuncts returns the schemas that every value of s must also satisfy.
func conjuncts(s *jsonschema.Schema) []*jsonschema.Schema {
	if s.Ref == nil {
		return s.AllOf
	}
	return append([]*jsonschema.Schema{s.Ref}, s.AllOf...)
}

// memberSchemas returns what the schemas of an object ask of one member, and
// whether any of them names it.
func memberSchemas(schemas []*jsonschema.Schema, key string) (member []*jsonschema.Schema, declared bool) {
	for _, s := range schemas {
		before := len(member)
		if property := s.Properties[key]; property != nil {
			member, declared = append(member, property), true
		}
		for pattern, property := range s.PatternProperties {
			if pattern.MatchString(key) {
				member = append(member, property)
			}
		}
		if other, ok := s.AdditionalProperties.(*jsonschema.Schema); ok && len(member) == before {
			member = append(member, other)
		}
	}
	return member, declared
}

// itemSchemas returns what the schemas of an array ask of one item.
func itemSchemas(schemas []*jsonschema.Schema, index int) (item []*jsonschema.Schema) {
	for _, s := range schemas {
		if prefix, rest := items(s); index < len(prefix) {
			item = append(item, prefix[index])
		} else if rest != nil {
			item = append(item, rest)
		}
	}
	return item
}

// items returns the schemas of an array's first items and of the rest, in
// whichever keywords the draft has for them.
func items(s *jsonschema.Schema) (prefix []*jsonschema.Schema, rest *jsonschema.Schema) {
	switch old := s.Items.(type) {
	case *jsonschema.Schema:
		return nil, old
	case []*jsonschema.Schema:
		rest, _ = s.AdditionalItems.(*jsonschema.Schema)
		return old, rest
	}
	return s.PrefixItems, s.Items2020
}

// subschemas returns every schema that s uses directly.
func subschemas(s *jsonschema.Schema) []*jsonschema.Schema {
	prefix, rest := items(s)
	other, _ := s.AdditionalProperties.(*jsonschema.Schema)
	all := slices.Concat(prefix, s.AllOf, s.AnyOf, s.OneOf, []*jsonschema.Schema{
		rest, other, s.Ref, s.RecursiveRef, s.Not, s.If, s.Then, s.Else,
		s.PropertyNames, s.Contains, s.UnevaluatedProperties, s.UnevaluatedItems,
	})
	if s.DynamicRef != nil {
		all = append(all, s.DynamicRef.Ref)
	}
	all = slices.AppendSeq(all, maps.Values(s.Properties))
	all = slices.AppendSeq(all, maps.Values(s.PatternProperties))
	all = slices.AppendSeq(all, maps.Values(s.DependentSchemas))
	for _, dependency := range s.Dependencies {
		if dependency, ok := dependency.(*jsonschema.Schema); ok {
			all = append(all, dependency)
		}
	}
	return slices.DeleteFunc(all, func(s *jsonschema.Schema) bool { return s == nil })
}

// reachable returns root and, once each, all that next leads to from it.
func reachable(root *jsonschema.Schema, next func(*jsonschema.Schema) []*jsonschema.Schema) []*jsonschema.Schema {
	found := []*jsonschema.Schema{root}
	seen := map[*jsonschema.Schema]bool{root: true}
	for i := 0; i < len(found); i++ {
		for _, s := range next(found[i]) {
			if !seen[s] {
				seen[s] = true
				found = append(found, s)
			}
		}
	}
	return found
}
