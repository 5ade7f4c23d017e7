// Package gotype turns Go types into JSON Schemas, and encodes and decodes
// values so that the schema and the codec agree.
//
// [Input] and [Output] describe a type; [Decode] and [Append] are the codec
// they describe. The schema model, the tag dialect and the JSONSchema methods
// are those of invopop/jsonschema. Its reflector sees a struct's fields
// differently from the encoder and drops tags it cannot read, so fields
// (fields.go) and tags (tag.go, keywords.go) are resolved here, and whatever
// cannot mean what its author wrote is refused.
package gotype

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"github.com/invopop/jsonschema"

	"github.com/mcp-connectors/mcp-connectors/internal/schema"
)

// Schema is the JSON Schema of a Go type. It is shared, and must not be changed.
type Schema struct {
	// JSON is compact, has an object at its root and lists properties in field
	// order. Only a recursive output type has references, into "$defs".
	JSON []byte
	// Defaults reports that some property has a default.
	Defaults bool
	// Checked reports that a value of an output type can break the schema, so
	// each result must be validated. Otherwise the schema holds by construction.
	Checked bool
}

// Input returns the schema of a tool's arguments: a struct, a pointer to one,
// or a map with string keys. The error joins every problem with the type.
func Input(t reflect.Type) (*Schema, error) { return describe(subject{t, true}) }

// Output returns the schema of a result that is a struct, or a pointer to one,
// and encodes as an object. For any other type that can be encoded it returns
// nil, nil. The deeper parts of a large type are described loosely (budget.go).
// The error joins every problem with the type.
func Output(t reflect.Type) (*Schema, error) { return describe(subject{t, false}) }

// subject is a type, and the direction in which its values travel.
type subject struct {
	typ   reflect.Type
	input bool
}

type description struct {
	schema *Schema
	err    error
}

var descriptions memo[subject, description]

func describe(s subject) (*Schema, error) {
	d := descriptions.get(s, func(s subject) (d description) {
		defer func() {
			if cause := recover(); cause != nil {
				d.err = fmt.Errorf("describing %v panicked: %v; JSONSchema methods are called on a zero value", s.typ, cause)
			}
		}()
		if s.input {
			d.schema, d.err = (&builder{input: true}).root(s.typ)
		} else {
			d.schema, d.err = describeOutput(s.typ)
		}
		return d
	})
	return d.schema, d.err
}

func (b *builder) root(t reflect.Type) (*Schema, error) {
	t, _ = indirect(t)
	if b.input && t.Kind() != reflect.Struct && (t.Kind() != reflect.Map || t.Key().Kind() != reflect.String) {
		return nil, notObject(t)
	}
	s := b.schema(t)
	b.refuseUntyped()
	if s.Ref != "" {
		s = clone(b.defs[strings.TrimPrefix(s.Ref, defsPrefix)])
	}
	if b.input && (s.OneOf != nil || s.AllOf != nil || s.Not != nil || s.Enum != nil || s.AnyOf != nil && !isAnyValue(s)) {
		b.refuse("model APIs reject oneOf, anyOf, allOf, not and enum at the top of the arguments: move the choice into a field")
	}
	if last := len(b.problems) - 1; last >= 0 && !b.input {
		b.problems[last] = fmt.Errorf("%w (if the type is not yours to change, return it as any, which has no output schema)", b.problems[last])
	}
	switch {
	case len(b.problems) > 0:
		return nil, errors.Join(b.problems...)
	case b.input && s.Type != "object":
		return nil, notObject(t)
	case !b.input && (s.Type != "object" || t.Kind() != reflect.Struct):
		return nil, nil
	case b.nodes >= maxNodes:
		return nil, errTooLarge
	}
	if s.Properties == nil {
		s.Properties = jsonschema.NewProperties() // OpenAI requires the keyword
	}
	s.Definitions = b.defs
	data, err := publish(s)
	if err == nil && b.authored {
		_, err = schema.Compile(data, schema.Options{Defaults: b.defaults})
	}
	if err != nil {
		return nil, fmt.Errorf("the schema of %v is not valid: %w", t, err)
	}
	return &Schema{JSON: data, Defaults: b.defaults, Checked: !b.input && (b.constrained || b.authored)}, nil
}

func notObject(t reflect.Type) error {
	return fmt.Errorf("arguments are a JSON object, which %v is not: use a struct, or a map with string keys", t)
}

// memo remembers the results of a function of the program's types.
type memo[K comparable, V any] struct{ results sync.Map }

func (m *memo[K, V]) get(key K, compute func(K) V) V {
	result, ok := m.results.Load(key)
	if !ok {
		result, _ = m.results.LoadOrStore(key, compute(key))
	}
	v, _ := result.(V) // a nil interface is the zero V
	return v
}
