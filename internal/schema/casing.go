package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// isOpen reports whether s names properties and may allow other keys too.
func isOpen(s *jsonschema.Schema) bool {
	return len(s.Properties) > 0 && s.AdditionalProperties != false
}

// miscased returns the first key within v that the schemas let through
// unchecked and that differs from a property only in case, as "ID" does from
// "id". Many decoders, encoding/json among them, would take it for that property.
func (o *outline) miscased(schemas []*jsonschema.Schema, v any) (first *fault) {
	if kindOf(v)&containerKinds == 0 || !slices.ContainsFunc(schemas, func(s *jsonschema.Schema) bool { return o.facts[s].leadsToOpen }) {
		return nil
	}
	keep := func(f *fault) {
		if f != nil && (first == nil || f.compare(*first) < 0) {
			first = f
		}
	}
	schemas = o.applying(schemas, v)
	array, _ := v.([]any)
	for i, item := range array {
		if f := o.miscased(itemSchemas(schemas, i), item); f != nil {
			return &fault{slices.Insert(f.at, 0, any(i)), f.text}
		}
	}
	object, _ := v.(map[string]any)
	for key, value := range object {
		if schemas[0].Properties[key] != nil && kindOf(value)&containerKinds == 0 {
			continue
		}
		member, declared := memberSchemas(schemas, key)
		if !declared && o.admits(member...) == anyKind {
			keep(caseVariant(schemas, key))
		}
		if f := o.miscased(member, value); f != nil {
			keep(&fault{slices.Insert(f.at, 0, any(key)), f.text})
		}
	}
	return first
}

func caseVariant(schemas []*jsonschema.Schema, key string) *fault {
	var names []string
	for _, s := range schemas {
		for name := range s.Properties {
			if strings.EqualFold(key, name) {
				names = append(names, name)
			}
		}
	}
	if names == nil {
		return nil
	}
	return &fault{text: fmt.Sprintf("unknown key %s (keys are case-sensitive: use %s)", quote(key), keyName(slices.Min(names)))}
}
