package schema

import (
	"slices"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// An outline tells which parts of a schema speak about which parts of a value.
// It guides defaults, repairs and messages, and never decides what is valid.
type outline struct {
	top        []*jsonschema.Schema // just the root
	byLocation map[string]*jsonschema.Schema
	facts      map[*jsonschema.Schema]*facts
	declared   map[string]bool // the name of every property, at any depth
	described  sync.Map        // of subject to string
}

// facts is what an outline knows about one subschema.
type facts struct {
	// kinds holds every kind that it could accept, and perhaps more.
	kinds kinds
	// parts returns it and all that its references and allOf add.
	parts func() []*jsonschema.Schema
	// values returns the canonical form of all that it, its parts and their
	// branches list with const or enum.
	values func() map[string]bool
	// defaulted names its properties that have a default.
	defaulted []string
	// These tell whether it, or a schema below it, has such a property or is
	// open. Walks of valid arguments skip the rest.
	leadsToDefault, leadsToOpen bool
}

func newOutline(root *jsonschema.Schema) *outline {
	all := reachable(root, subschemas)
	o := &outline{
		top:        []*jsonschema.Schema{root},
		byLocation: make(map[string]*jsonschema.Schema, len(all)),
		facts:      make(map[*jsonschema.Schema]*facts, len(all)),
		declared:   propertyNames(all),
	}
	for _, s := range all {
		o.byLocation[s.Location] = s
		o.learn(s)
	}
	users := map[*jsonschema.Schema][]*jsonschema.Schema{}
	for _, s := range all {
		o.facts[s].defaulted = slices.DeleteFunc(sortedKeys(s.Properties), func(name string) bool { return o.defaultOf(s.Properties[name]) == nil })
		for _, sub := range subschemas(s) {
			users[sub] = append(users[sub], s)
		}
	}
	usersOf := func(s *jsonschema.Schema) []*jsonschema.Schema { return users[s] }
	toDefault := closure(filter(all, func(s *jsonschema.Schema) bool { return len(o.facts[s].defaulted) > 0 }), usersOf)
	for _, s := range toDefault {
		o.facts[s].leadsToDefault = true
	}
	for _, s := range closure(filter(all, isOpen), usersOf) {
		o.facts[s].leadsToOpen = true
	}
	return o
}

func propertyNames(schemas []*jsonschema.Schema) map[string]bool {
	names := map[string]bool{}
	for _, s := range schemas {
		for name := range s.Properties {
			names[name] = true
		}
		for _, name := range s.Required {
			names[name] = true
		}
	}
	return names
}

// learn records the facts of s, and returns its kinds.
func (o *outline) learn(s *jsonschema.Schema) kinds {
	if f := o.facts[s]; f != nil {
		return f.kinds
	}
	f := &facts{kinds: anyKind}
	f.parts = sync.OnceValue(func() []*jsonschema.Schema { return reachable(s, conjuncts) })
	f.values = sync.OnceValue(func() map[string]bool {
		values := map[string]bool{}
		for _, part := range reachable(s, func(s *jsonschema.Schema) []*jsonschema.Schema { return slices.Concat(conjuncts(s), s.AnyOf, s.OneOf) }) {
			for _, v := range listed(part) {
				values[canonical(v)] = true
			}
		}
		return values
	})
	o.facts[s] = f

	if s.Bool != nil && !*s.Bool || s.Not != nil && s.Not.Bool != nil && *s.Not.Bool {
		f.kinds = 0
	}
	if s.Types != nil {
		f.kinds &= union(s.Types.ToStrings(), kindsOfType)
	}
	if values := listed(s); values != nil {
		f.kinds &= union(values, kindOf)
	}
	for _, part := range conjuncts(s) {
		f.kinds &= o.learn(part)
	}
	for _, branches := range unions(s) {
		if len(branches) > 0 {
			f.kinds &= union(branches, o.learn)
		}
	}
	return f.kinds
}

// admits returns the kinds that could satisfy all of schemas.
func (o *outline) admits(schemas ...*jsonschema.Schema) kinds {
	k := anyKind
	for _, s := range schemas {
		k &= o.facts[s].kinds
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
		for _, branches := range unions(s) {
			if meant := o.meant(branches, v); meant >= 0 {
				add(branches[meant])
			}
		}
	}
	return schemas
}

// meant returns the index of the one branch that fits v better than any other,
// or -1. A branch that accepts v fits as well as can be.
func (o *outline) meant(branches []*jsonschema.Schema, v any) int {
	best, bestFit := -1, 0
	for i, branch := range branches {
		if fit := o.fit(branch, v); fit > bestFit {
			best, bestFit = i, fit
		} else if fit == bestFit {
			best = -1
		}
	}
	return best
}

// fit counts the tests that v passes, in turn: its kind, its tags, its keys.
func (o *outline) fit(branch *jsonschema.Schema, v any) int {
	f := o.facts[branch]
	object, isObject := v.(map[string]any)
	switch {
	case f.kinds&kindOf(v) == 0:
		return 0
	case !isObject:
		return 3
	case slices.ContainsFunc(f.parts(), func(s *jsonschema.Schema) bool { return o.wrongTag(s, object) }):
		return 1
	case slices.ContainsFunc(f.parts(), func(s *jsonschema.Schema) bool { return wrongKeys(s, object) }):
		return 2
	}
	return 3
}

// wrongTag reports whether object has a value where s lists only others of that
// kind. No repair can mend that.
func (o *outline) wrongTag(s *jsonschema.Schema, object map[string]any) bool {
	for key, property := range s.Properties {
		f, tag := o.facts[property], object[key]
		if f.kinds != kindOf(tag) || f.kinds&(stringKind|numberKind|booleanKind) == 0 || tag == "" {
			continue
		}
		if firstListed(f.parts()) != nil && !f.values()[canonical(tag)] {
			return true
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
