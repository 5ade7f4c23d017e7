package gotype_test

import (
	"reflect"
	"testing"

	"github.com/invopop/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcp-connectors/mcp-connectors/internal/gotype"
)

// own is a struct that brings the schema of S.
type own[S interface{ schema() *jsonschema.Schema }] struct {
	Items []any `json:"items"`
	Left  Left  `json:"left"`
}

func (own[S]) JSONSchema() *jsonschema.Schema { return (*new(S)).schema() }

func object(name string, property *jsonschema.Schema) *jsonschema.Schema {
	s := &jsonschema.Schema{Type: "object", Properties: jsonschema.NewProperties()}
	s.Properties.Set(name, property)
	return s
}

type (
	bareArray    struct{}
	reflectedOwn struct{}
	wrongType    struct{}
	wrongName    struct{}
	remoteRef    struct{}
	badPattern   struct{}
	badKeyword   struct{}
	badDefault   struct{}
	annotated    struct{}
	topChoice    struct{}
	containsSelf struct{}
	noSchema     struct{}
	panics       struct{}
)

func (bareArray) schema() *jsonschema.Schema {
	return object("items", &jsonschema.Schema{Type: "array", Default: []int{1}, Extras: map[string]any{"x-unit": "kg"}})
}

func (reflectedOwn) schema() *jsonschema.Schema {
	type form struct {
		Left Left `json:"left"`
	}
	return jsonschema.Reflect(form{})
}
func (wrongType) schema() *jsonschema.Schema { return &jsonschema.Schema{Type: "string"} }
func (wrongName) schema() *jsonschema.Schema { return object("itmes", jsonschema.TrueSchema) }
func (remoteRef) schema() *jsonschema.Schema {
	return object("left", &jsonschema.Schema{Ref: "other.json"})
}
func (badPattern) schema() *jsonschema.Schema {
	return object("left", &jsonschema.Schema{Pattern: "(?i)a"})
}
func (badKeyword) schema() *jsonschema.Schema { return object("left", &jsonschema.Schema{Type: "int"}) }
func (badDefault) schema() *jsonschema.Schema {
	return object("items", &jsonschema.Schema{Type: "array", Default: 1})
}
func (annotated) schema() *jsonschema.Schema { return object("items", &jsonschema.Schema{Title: "T"}) }
func (topChoice) schema() *jsonschema.Schema {
	return &jsonschema.Schema{Type: "object", OneOf: []*jsonschema.Schema{{Required: []string{"left"}}}}
}

func (containsSelf) schema() *jsonschema.Schema {
	s := &jsonschema.Schema{Type: "object"}
	s.AllOf = []*jsonschema.Schema{s, s}
	return s
}
func (noSchema) schema() *jsonschema.Schema { return nil }
func (panics) schema() *jsonschema.Schema   { panic("oops") }

func TestOwnSchemaIsMadePortable(t *testing.T) {
	s, err := gotype.Input(of[own[bareArray]]())
	require.NoError(t, err)
	assert.JSONEq(t, `{"type":"object","additionalProperties":false,"properties":{"items":{"type":"array","items":`+anyJSON+`,"default":[1],"x-unit":"kg"}}}`, string(s.JSON))
	assert.True(t, s.Defaults)

	s, err = gotype.Input(of[own[annotated]]())
	require.NoError(t, err)
	assert.Contains(t, string(s.JSON), `{"title":"T",`+anyJSON[1:])

	s, err = gotype.Input(of[own[reflectedOwn]]())
	require.NoError(t, err)
	assert.JSONEq(t, `{"type":"object","additionalProperties":false,"required":["left"],"properties":{"left":{"type":"object",`+
		`"additionalProperties":false,"required":["ID","Name"],"properties":{"ID":{"type":"string"},"Name":{"type":"string"}}}}}`, string(s.JSON))
}

func TestOwnSchemaIsRefused(t *testing.T) {
	type promoted struct {
		own[bareArray]
		Extra int
	}
	for typ, want := range map[reflect.Type]string{
		of[own[wrongType]]():    "says string, but it is encoded as object",
		of[own[wrongName]]():    `no field has that JSON name`,
		of[own[remoteRef]]():    `refers to "other.json"`,
		of[own[badPattern]]():   "JavaScript clients",
		of[own[badKeyword]]():   "is not valid",
		of[own[badDefault]]():   "the default in its own schema",
		of[own[topChoice]]():    "move the choice into a field",
		of[own[containsSelf]](): "recursive",
		of[own[noSchema]]():     "returns nil",
		of[own[panics]]():       "panicked: oops",
		of[promoted]():          "omits its other fields",
	} {
		_, err := gotype.Input(typ)
		assert.ErrorContains(t, err, want, "%v", typ)
	}
}

func TestTagsNarrowACopyOfAnOwnSchema(t *testing.T) {
	got, _ := property(t, gotype.Input, holder(of[[]shelf](), `jsonschema:"enum=n1,enum=n2,minLength=2"`))
	assert.JSONEq(t, `{"type":"array","items":{"type":"string","enum":["n1","n2"],"minLength":2}}`, got)
	assert.Equal(t, &jsonschema.Schema{Type: "string", Enum: []any{"n1", "n2", "s1"}}, shelfSchema)
}

type documented struct {
	V int `json:"v"`
}

func (documented) GetFieldDocString(name string) string { return "About " + name + "." }

func TestFieldDocString(t *testing.T) {
	got, _ := property(t, gotype.Input, of[documented]())
	assert.JSONEq(t, `{"type":"integer","description":"About V."}`, got)
}
