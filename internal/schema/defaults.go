package schema

import (
	"fmt"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// defaultOf returns the default of s or of what it refers to, or nil.
func (o *outline) defaultOf(s *jsonschema.Schema) *any {
	for _, part := range o.facts[s].parts() {
		if part.Default != nil {
			return part.Default
		}
	}
	return nil
}

// vetDefaults refuses a default that would make a call fail for a value that
// its caller never sent.
func (c *checker) vetDefaults() error {
	o := c.outline
	for _, location := range sortedKeys(o.byLocation) {
		s := o.byLocation[location]
		for _, name := range o.facts[s].defaulted {
			f := filler{outline: o}
			v := f.expand(s.Properties[name])
			if failure := s.Properties[name].Validate(v); failure != nil {
				return fmt.Errorf("the default is not valid: %s", c.explain(failure, v, path{name}))
			}
		}
	}
	return nil
}

// fill gives the objects within args the defaults of their absent properties,
// and reports whether there were any.
func (o *outline) fill(args map[string]any) (bool, *Error) {
	f := filler{outline: o}
	if f.value(o.top, args); f.filled > maxDefaults {
		return false, &Error{Message: fmt.Sprintf("more than %d properties are left to their defaults; send fewer items", maxDefaults), TooLarge: true}
	}
	return f.filled > 0, nil
}

// maxDefaults keeps a message of empty objects from growing a hundredfold.
const maxDefaults = 100_000

type filler struct {
	*outline
	filled int
	// expanding holds the properties whose defaults are being filled in turn. A
	// recursive schema would otherwise have no end.
	expanding []*jsonschema.Schema
}

func (f *filler) value(schemas []*jsonschema.Schema, v any) {
	if f.filled > maxDefaults || !slices.ContainsFunc(schemas, func(s *jsonschema.Schema) bool { return f.facts[s].leadsToDefault }) {
		return
	}
	switch container := v.(type) {
	case map[string]any:
		f.object(f.applying(schemas, v), container)
	case []any:
		schemas = f.applying(schemas, v)
		for i, item := range container {
			f.value(itemSchemas(schemas, i), item)
		}
	}
}

func (f *filler) object(schemas []*jsonschema.Schema, object map[string]any) {
	for key, v := range object {
		if kindOf(v)&containerKinds != 0 {
			member, _ := memberSchemas(schemas, key)
			f.value(member, v)
		}
	}
	for _, s := range schemas {
		for _, key := range f.facts[s].defaulted {
			if _, sent := object[key]; !sent && !slices.Contains(f.expanding, s.Properties[key]) {
				object[key] = f.expand(s.Properties[key])
				f.filled++
			}
		}
	}
}

// expand returns a copy of a property's default, with the defaults within it.
func (f *filler) expand(property *jsonschema.Schema) any {
	v := *f.defaultOf(property)
	if kindOf(v)&containerKinds == 0 {
		return v
	}
	v, _ = parse(appendJSON(nil, v), maxSchemaDepth)
	f.expanding = append(f.expanding, property)
	f.value([]*jsonschema.Schema{property}, v)
	f.expanding = f.expanding[:len(f.expanding)-1]
	return v
}
