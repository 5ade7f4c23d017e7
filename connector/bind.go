package connector

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-connectors/mcp-connectors/internal/gotype"
	"github.com/mcp-connectors/mcp-connectors/internal/schema"
)

// encodeBound replaces each value by its json.RawMessage.
func encodeBound(values map[string]any) (encoded map[string]any, mistakes problems) {
	encoded = make(map[string]any, len(values))
	for name, value := range values {
		raw, err := gotype.Append(nil, value)
		if err != nil || string(raw) == "null" {
			mistakes.addf("bind %q: the value must be JSON other than null", name)
			continue
		}
		encoded[name] = json.RawMessage(raw)
	}
	return encoded, mistakes
}

func (h *handler) arguments() []string { return schema.Properties(h.schemas.Input) }

// bind returns inner with those of the encoded values fixed that it has
// arguments for, and the names of the others.
func bind(inner *handler, encoded map[string]any) (bound *handler, lacking []string, err error) {
	fixed, has := map[string][]byte{}, inner.arguments()
	names := slices.Sorted(maps.Keys(encoded))
	for _, name := range names {
		if slices.Contains(has, name) {
			fixed[name] = encoded[name].(json.RawMessage)
		} else {
			lacking = append(lacking, name)
		}
	}
	full, err := inner.input()
	if err != nil {
		return nil, nil, err
	}
	if fixed, err = full.Bind(fixed); err != nil {
		return nil, nil, fmt.Errorf("bind: %w", err)
	}
	bound = &handler{schemas: inner.schemas, reading: inner.reading, output: inner.output, bound: names}
	if bound.schemas.Input, err = schema.Without(inner.schemas.Input, names); err != nil {
		return nil, nil, err
	}
	bound.input = compileLazily(bound.schemas.Input, bound.reading)
	bound.accept = func(arguments []byte, limits schema.Limits) (invocation, error) {
		// Repair may have unwrapped keys that the first look could not see.
		if err := bound.refuseBound(arguments); err != nil {
			return nil, err
		}
		var members map[string]jsontext.Value
		if err := jsonv2.Unmarshal(arguments, &members); err != nil {
			return nil, err
		}
		for name, value := range fixed {
			members[name] = value
		}
		whole, err := jsonv2.Marshal(members, jsonv2.Deterministic(true))
		if err != nil {
			return nil, err
		}
		return inner.validate(whole, limits)
	}
	return bound, lacking, nil
}

// refuseBound ignores letter case because the tool behind the binding may too.
func (h *handler) refuseBound(arguments []byte) error {
	if len(h.bound) == 0 {
		return nil
	}
	var members map[string]jsontext.Value
	_ = jsonv2.Unmarshal(arguments, &members) // Validation explains what does not parse.
	for _, name := range h.bound {
		for key := range members {
			if strings.EqualFold(key, name) {
				return Errorf(InvalidInput, "%s is fixed by this server; call again without it", name)
			}
		}
	}
	return nil
}
