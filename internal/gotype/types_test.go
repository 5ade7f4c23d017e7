package gotype_test

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"testing"
	"time"

	"github.com/invopop/jsonschema"
	"github.com/stretchr/testify/require"

	"github.com/mcp-connectors/mcp-connectors/internal/gotype"
	"github.com/mcp-connectors/mcp-connectors/internal/schema"
)

// holder is struct{ V t `tag` }, whose property is "v" unless the tag names it.
func holder(t reflect.Type, tag string) reflect.Type {
	if _, named := reflect.StructTag(tag).Lookup("json"); !named {
		tag = `json:"v" ` + tag
	}
	return reflect.StructOf([]reflect.StructField{{Name: "V", Type: t, Tag: reflect.StructTag(tag)}})
}

func of[T any]() reflect.Type { return reflect.TypeFor[T]() }

func compile(t require.TestingT, s *gotype.Schema) *schema.Schema {
	compiled, err := schema.Compile(s.JSON, schema.Options{Defaults: s.Defaults})
	require.NoError(t, err, "%s", s.JSON)
	return compiled
}

// call takes arguments along the path of a typed tool.
func call[In any](t *testing.T, arguments string) (in In, err error) {
	t.Helper()
	s, err := gotype.Input(of[In]())
	require.NoError(t, err)
	valid, err := asJSON(compile(t, s).Arguments([]byte(arguments), schema.Limits{}))
	if err != nil {
		return in, err
	}
	return in, gotype.Decode(valid, &in)
}

func encode(t require.TestingT, v any) string {
	data, err := gotype.Append(nil, v)
	require.NoError(t, err)
	return string(data)
}

// color is a text enum.
type color int

func (c color) MarshalText() ([]byte, error) { return []byte([]string{"red", "green"}[c&1]), nil }

func (c *color) UnmarshalText(text []byte) error {
	switch string(text) {
	case "red":
		*c = 0
	case "green":
		*c = 1
	default:
		return fmt.Errorf("unknown color %q: use red or green", text)
	}
	return nil
}

// unixTime has JSON methods and no schema.
type unixTime struct{ at time.Time }

func (u unixTime) MarshalJSON() ([]byte, error) { return strconv.AppendInt(nil, u.at.Unix(), 10), nil }

func (u *unixTime) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	seconds, err := strconv.ParseInt(string(data), 10, 64)
	u.at = time.Unix(seconds, 0)
	return err
}

// shelf has one schema, which no field's tag may change.
type shelf string

var shelfSchema = &jsonschema.Schema{Type: "string", Enum: []any{"n1", "n2", "s1"}}

func (*shelf) JSONSchema() *jsonschema.Schema { return shelfSchema }

type percent int

func (percent) JSONSchemaExtend(s *jsonschema.Schema) { s.Minimum, s.Maximum = "0", "100" }

// stamp decodes itself, and names a type with its form.
type stamp struct{ unixTime }

func (stamp) JSONSchemaAlias() any { return int64(0) }

type tree struct {
	Name     string `json:"name"`
	Children []tree `json:"children"`
	Parent   *tree  `json:"parent,omitempty"`
}

type nested []nested

type selfPointer *selfPointer

type namedAny any

type Paging struct {
	Limit int    `json:"limit" jsonschema:"default=20"`
	After string `json:"after,omitempty"`
}

type Left struct{ ID, Name string }

type Right struct{ ID int }

type unexported struct {
	Inner string `json:"inner"`
}

type failing struct{}

func (failing) MarshalJSON() ([]byte, error) { return nil, errors.New("no") }

func asJSON(valid schema.Valid, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	return valid.JSON(), nil
}
