package schema

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A document is a JSON object that keeps the order and text of its members.
type document []member

type member struct {
	key   string
	value jsontext.Value
}

func readDocument(raw []byte) (document, error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(raw))
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != '{' {
		return nil, errors.New("the schema must be a JSON object")
	}
	var d document
	for decoder.PeekKind() != '}' {
		token, err := decoder.ReadToken()
		if err != nil {
			return nil, fmt.Errorf("the schema is not valid JSON: %w", err)
		}
		key := token.String()
		value, err := decoder.ReadValue()
		if err != nil {
			return nil, fmt.Errorf("the schema is not valid JSON: %w", err)
		}
		d = append(d, member{key, value.Clone()})
	}
	return d, nil
}

func (d document) get(key string) jsontext.Value {
	if i := slices.IndexFunc(d, func(m member) bool { return m.key == key }); i >= 0 {
		return d[i].value
	}
	return nil
}

func (d *document) set(key string, value []byte) {
	if i := slices.IndexFunc(*d, func(m member) bool { return m.key == key }); i >= 0 {
		(*d)[i].value = value
		return
	}
	*d = append(*d, member{key, value})
}

func (d document) encode() []byte {
	out := []byte{'{'}
	for i, m := range d {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(appendString(out, m.key), ':'), m.value...)
	}
	return append(out, '}')
}

// Portable returns a schema in the compact form that every client accepts.
func Portable(schemaJSON []byte) ([]byte, error) {
	compact := jsontext.Value(bytes.Clone(schemaJSON))
	if err := compact.Compact(); err != nil {
		return nil, fmt.Errorf("the schema is not valid JSON: %w", err)
	}
	d, err := readDocument(compact)
	if err != nil {
		return nil, err
	}
	if t := d.get("type"); t != nil && !bytes.Contains(t, []byte(`"object"`)) {
		return nil, errors.New(`the schema's type must be "object"`)
	}
	d.set("type", []byte(`"object"`))
	if d.get("properties") == nil {
		d.set("properties", []byte(`{}`))
	}
	return d.encode(), nil
}

// Properties returns the names of a schema's top-level properties, in order.
func Properties(schemaJSON []byte) []string {
	d, _ := readDocument(schemaJSON)
	properties, _ := readDocument(d.get("properties"))
	var names []string
	for _, m := range properties {
		names = append(names, m.key)
	}
	return names
}

// Without returns a schema that neither has nor requires the named top-level
// properties.
func Without(schemaJSON []byte, names []string) ([]byte, error) {
	d, err := readDocument(schemaJSON)
	if err != nil {
		return nil, err
	}
	if properties, err := readDocument(d.get("properties")); err == nil {
		d.set("properties", slices.DeleteFunc(properties, func(m member) bool { return slices.Contains(names, m.key) }).encode())
	}
	var required []any
	if json.Unmarshal(d.get("required"), &required) == nil {
		d.set("required", appendJSON(nil, slices.DeleteFunc(required, func(key any) bool { s, _ := key.(string); return slices.Contains(names, s) })))
	}
	return d.encode(), nil
}
