// Package schema parses, validates, repairs and explains the arguments of a
// tool, and checks its structured results. Typed, raw and remote tools all come
// through here.
//
// A call is parsed once (parse.go), given its defaults (defaults.go) and
// validated. Only a call that fails goes on to be repaired (repair.go) and, if
// it still fails, explained (explain.go).
package schema

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// Options adjusts [Compile].
type Options struct {
	// Defaults fills absent properties from their "default", at any depth.
	Defaults bool
}

// Limits adjusts one call of [Schema.Arguments].
type Limits struct {
	// MaxDepth is how many objects and arrays may nest, counting the arguments
	// themselves. Zero means 100.
	MaxDepth int
	// NoRepair refuses arguments that are not valid as they were sent.
	NoRepair bool
}

const defaultMaxDepth = 100

// Error is a refusal of arguments.
type Error struct {
	// Message tells a model what to send instead.
	Message string
	// TooLarge reports that the arguments pass [Limits.MaxDepth].
	TooLarge bool
}

func (e *Error) Error() string { return e.Message }

// Schema is a compiled JSON Schema. It is safe for concurrent use.
type Schema struct {
	root     *jsonschema.Schema
	outline  func() *outline
	defaults bool
}

// Compile reads a JSON Schema, of draft 2020-12 unless "$schema" names another.
// It never fetches a reference.
func Compile(schemaJSON []byte, o Options) (*Schema, error) {
	root, err := compile(schemaJSON)
	if err != nil {
		return nil, err
	}
	s := &Schema{root: root, outline: sync.OnceValue(func() *outline { return newOutline(root) })}
	s.defaults = o.Defaults
	return s, nil
}

// Arguments returns exactly the JSON that passed validation: raw itself if it
// is valid and no default applies, and otherwise a new encoding with every
// number exact. Absent and null arguments are an empty object. Every error is
// an [*Error].
func (s *Schema) Arguments(raw []byte, l Limits) ([]byte, error) {
	if l.MaxDepth <= 0 {
		l.MaxDepth = defaultMaxDepth
	}
	args, changed, refusal := parseArguments(raw, l)
	if refusal != nil {
		return nil, refusal
	}
	if s.defaults && s.outline().fill([]*jsonschema.Schema{s.root}, args) {
		changed = true
	}
	err := s.root.Validate(args)
	if err != nil && !l.NoRepair {
		r := repairer{outline: s.outline(), maxDepth: l.MaxDepth}
		r.value([]*jsonschema.Schema{s.root}, args)
		if r.refusal != nil {
			return nil, r.refusal
		}
		if r.changed {
			changed = true
			if s.defaults {
				s.outline().fill([]*jsonschema.Schema{s.root}, args)
			}
			err = s.root.Validate(args)
		}
	}
	if err != nil {
		return nil, &Error{Message: s.outline().explain(err, args, false)}
	}
	if changed {
		return appendJSON(make([]byte, 0, len(raw)+64), args), nil
	}
	return raw, nil
}

// parseArguments reports changed if raw is not itself the object it returns.
func parseArguments(raw []byte, l Limits) (args map[string]any, changed bool, _ *Error) {
	if len(raw) == 0 {
		return map[string]any{}, true, nil
	}
	v, bad := parse(raw, l.MaxDepth)
	if text, ok := v.(string); ok && !l.NoRepair {
		changed = true
		if text == "" {
			v = nil
		} else if opens(text) == objectKind {
			v, bad = parse([]byte(text), l.MaxDepth)
		}
	}
	if bad != nil {
		return nil, false, bad.refusal(nil, l.MaxDepth)
	}
	switch v := v.(type) {
	case nil:
		return map[string]any{}, true, nil
	case map[string]any:
		return v, changed, nil
	}
	return nil, false, &Error{Message: "expected an object of named arguments, got " + kindOf(v).String()}
}

// maxResultDepth only keeps the stack small: results are not the model's input.
const maxResultDepth = 1000

// Validate checks a structured result as it is, with no repair and no defaults.
// The error quotes nothing from the result.
func (s *Schema) Validate(raw []byte) error {
	v, bad := parse(raw, maxResultDepth)
	if bad != nil {
		return errors.New(bad.reason(maxResultDepth))
	}
	if err := s.root.Validate(v); err != nil {
		return errors.New(s.outline().explain(err, v, true))
	}
	return nil
}

// Bind checks fixed JSON values against the top-level properties of the same
// names, and returns them repaired.
func (s *Schema) Bind(values map[string][]byte) (map[string][]byte, error) {
	o := s.outline()
	bound := make(map[string][]byte, len(values))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		v, bad := parse(values[name], defaultMaxDepth-1)
		if bad != nil {
			return nil, bad.refusal(path{name}, defaultMaxDepth)
		}
		property := s.root.Properties[name]
		if property == nil {
			return nil, fmt.Errorf("unknown argument %q", name)
		}
		r := repairer{outline: o, maxDepth: defaultMaxDepth, path: path{name}}
		v = r.value([]*jsonschema.Schema{property}, v)
		if r.refusal != nil {
			return nil, r.refusal
		}
		if err := property.Validate(v); err != nil {
			return nil, fmt.Errorf("%s: %s", name, o.explain(err, v, true))
		}
		bound[name] = appendJSON(nil, v)
	}
	return bound, nil
}
