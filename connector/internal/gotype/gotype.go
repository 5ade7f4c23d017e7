// Package gotype turns Go types into JSON Schemas, and encodes and decodes
// values so that the schema and the codec agree.
package gotype

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/invopop/jsonschema"
)

// Schema is the JSON Schema of a Go type.
type Schema struct {
	JSON     []byte // compact, with an object at the root
	Defaults bool   // some property has a default
	Checked  bool   // a value of the type can break the schema, so each result must be validated
}

// Input returns the schema of a tool's arguments.
func Input(t reflect.Type) (*Schema, error) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct && t.Kind() != reflect.Map {
		return nil, fmt.Errorf("arguments are a JSON object, so %v must be a struct or a map with string keys", t)
	}
	return reflectSchema(t)
}

// Output returns the schema of a tool's result, or nil if it is not a struct.
func Output(t reflect.Type) (*Schema, error) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct || t == reflect.TypeFor[time.Time]() {
		return nil, nil
	}
	return reflectSchema(t)
}

func reflectSchema(t reflect.Type) (*Schema, error) {
	s := (&jsonschema.Reflector{Anonymous: true, DoNotReference: true}).ReflectFromType(t)
	s.Version = ""
	data, err := s.MarshalJSON()
	return &Schema{JSON: data, Defaults: bytes.Contains(data, []byte(`"default":`))}, err
}

// FieldError is an argument that its field cannot hold.
type FieldError struct {
	Path    []string
	Problem string
}

func (e *FieldError) Error() string { return strings.Join(e.Path, ".") + ": " + e.Problem }

// Decode stores arguments that have passed the Input schema in the value that into points to.
func Decode(data []byte, into any) error {
	err := json.Unmarshal(data, into)
	if bad, ok := errors.AsType[*json.SemanticError](err); ok {
		return &FieldError{Path: slices.Collect(bad.JSONPointer.Tokens()), Problem: "is not a value this field accepts"}
	}
	return err
}

// Append appends the compact JSON form of v to dst.
func Append(dst []byte, v any) ([]byte, error) {
	data, err := json.Marshal(v, json.Deterministic(true), jsonv1.OmitEmptyWithLegacySemantics(true))
	return append(dst, data...), err
}
