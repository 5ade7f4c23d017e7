package gotype_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/invopop/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcp-connectors/mcp-connectors/internal/gotype"
)

const budget = 16 << 10

type (
	level3 = pair[pair[pair[int]]]
	level8 = pair[pair[pair[pair[pair[level3]]]]]

	// extended has a method that needs its fields to be described.
	extended struct{ Inner level3 }

	// account is large and recursive, and has parts that describe themselves.
	account struct {
		Parent   *account
		Children []account
		Extended [2]pair[extended]
		Own      own[reflectedOwn]
		Nested   nested
		Name     string `jsonschema:"maxLength=3"`
	}
)

func (extended) JSONSchemaExtend(s *jsonschema.Schema) {
	s.Properties.Value("Inner").Properties.Value("D").Title = "Last"
}

func wideStruct(fields int) reflect.Type {
	list := make([]reflect.StructField, fields)
	for i := range list {
		list[i] = reflect.StructField{Name: fmt.Sprint("F", i), Type: of[int]()}
	}
	return reflect.StructOf(list)
}

func TestLargeResultsFitTheBudgetAndTheirSchema(t *testing.T) {
	for _, v := range []any{
		pair[pair[level3]]{},
		struct{ Huge *level8 }{new(level8)},
		struct{ Parent *account }{&account{}},
		reflect.New(wideStruct(2000)).Interface(),
	} {
		s, err := gotype.Output(reflect.TypeOf(v))
		require.NoError(t, err)
		assert.LessOrEqual(t, len(s.JSON), budget)
		assert.Greater(t, len(s.JSON), budget*3/4)
		// The own schema of account.Own leaves this field out.
		assert.NoError(t, compile(t, s).Validate([]byte(strings.ReplaceAll(encode(t, v), `"items":[],`, ""))))
	}
}

func TestLargeResultIsDescribedBreadthFirst(t *testing.T) {
	s, err := gotype.Output(of[struct {
		First level8
		Last  struct {
			Name string `jsonschema:"maxLength=3"`
		}
	}]())
	require.NoError(t, err)
	var root struct{ Properties map[string]json.RawMessage }
	require.NoError(t, json.Unmarshal(s.JSON, &root))
	assert.JSONEq(t, `{"type":"object","properties":{"Name":{"type":"string","maxLength":3}},"additionalProperties":false,"required":["Name"]}`, string(root.Properties["Last"]))
	assert.Contains(t, string(root.Properties["First"]), `{"type":"object","additionalProperties":true}`)
	assert.True(t, s.Checked)
}

func TestResultWithinTheBudgetIsWhole(t *testing.T) {
	s, err := gotype.Output(wideStruct(450))
	require.NoError(t, err)
	assert.Greater(t, len(s.JSON), budget*3/4)
	assert.NotContains(t, string(s.JSON), `"additionalProperties":true`)
}

func TestLargeResultsAreStillExamined(t *testing.T) {
	s, err := gotype.Output(of[[]level8]())
	require.NoError(t, err)
	assert.Nil(t, s)
	_, err = gotype.Output(of[struct {
		First level8
		Last  int `jsonschema:"minLength=1"`
	}]())
	assert.ErrorContains(t, err, "field Last")
}
