package gotype_test

import (
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcp-connectors/mcp-connectors/internal/gotype"
	"github.com/mcp-connectors/mcp-connectors/internal/schema"
)

func keywords(text string) string { return "jsonschema:" + strconv.Quote(text) }

type tagCase struct {
	typ       reflect.Type
	tag, want string
}

var acceptedTags = []tagCase{
	{of[string](), keywords(`pattern=^a{1,3}$,minLength=1`), `{"type":"string","pattern":"^a{1,3}$","minLength":1}`},
	{of[string](), keywords(`pattern=^[,(]\((a,b)\,=\d$,maxLength=9`), `{"type":"string","pattern":"^[,(]\\((a,b),=\\d$","maxLength":9}`},
	{of[string](), keywords(`description=Aisle, then shelf, if x=1,title=Place`), `{"type":"string","description":"Aisle, then shelf, if x=1","title":"Place"}`},
	{of[string](), `jsonschema_description:"a,b=c, required"`, `{"type":"string","description":"a,b=c, required"}`},
	{of[string](), keywords(`enum=x\,y,enum=,enum=7,default=7`), `{"type":"string","enum":["x,y","","7"],"default":"7"}`},
	{of[string](), keywords(`format=email, example=a@example.com,deprecated,`), `{"type":"string","format":"email","examples":["a@example.com"],"deprecated":true}`},
	{of[string](), `jsonschema_extras:"x-mcp-header=Region,x-secret=true" yaml:"v"`, `{"type":"string","x-mcp-header":"Region","x-secret":true}`},
	{of[string](), `validate:"regexp=\d" jsonschema:"minLength=1" broken`, `{"type":"string","minLength":1}`},
	{of[int](), keywords(`minimum=0,maximum=1e2,multipleOf=5,default=20`), `{"type":"integer","minimum":0,"maximum":100,"multipleOf":5,"default":20}`},
	{of[uint8](), keywords(`minimum=1`), `{"type":"integer","minimum":1,"maximum":255}`},
	{of[float64](), keywords(`exclusiveMinimum=0,exclusiveMaximum=1,default=0.5`), `{"type":"number","exclusiveMinimum":0,"exclusiveMaximum":1,"default":0.5}`},
	{of[bool](), keywords(`default=false`), `{"type":"boolean","default":false}`},
	{of[[]string](), keywords(`uniqueItems=false`), `{"type":"array","items":{"type":"string"}}`},
	{of[[]string](), keywords(`uniqueItems,default=[]`), `{"type":"array","items":{"type":"string"},"uniqueItems":true,"default":[]}`},
	{of[[]int](), keywords(`maxItems=2,enum=1,enum=2,default=2,default=1`), `{"type":"array","maxItems":2,"items":{"type":"integer","enum":[1,2]},"default":[2,1]}`},
	{of[[][]string](), keywords(`minItems=1,maxLength=3`), `{"type":"array","minItems":1,"items":{"type":"array","items":{"type":"string","maxLength":3}}}`},
	{of[map[string]any](), keywords(`maxProperties=3,default={}`), `{"type":"object","additionalProperties":true,"maxProperties":3,"default":{}}`},
	{of[color](), keywords(`enum=red,enum=green,default=green`), `{"type":"string","enum":["red","green"],"default":"green"}`},
	{of[unixTime](), keywords(`minimum=0,description=Seconds.,type=integer`), `{"type":"integer","minimum":0,"description":"Seconds."}`},
	{of[any](), keywords(`oneof_type=string;integer,default=all`), `{"anyOf":[{"type":"string"},{"type":"integer"}],"default":"all"}`},
	{of[json.RawMessage](), keywords(`type=object`), `{"type":"object","additionalProperties":true}`},
	{of[uint](), `json:"v,string" jsonschema:"default=7"`, `{"type":"string","pattern":"^(0|[1-9][0-9]*)$","default":"7"}`},
	{of[string](), `json:"v,string" jsonschema:"default=\"a\""`, `{"type":"string","pattern":"^\"([^\"\\\\]|\\\\.)*\"$","default":"\"a\""}`},
}

func TestTagsMeanWhatTheySay(t *testing.T) {
	for _, c := range acceptedTags {
		t.Run(c.tag, func(t *testing.T) {
			got, _ := property(t, gotype.Input, holder(c.typ, c.tag))
			assert.JSONEq(t, c.want, got)
		})
	}
}

var refusedTags = []tagCase{
	{of[string](), `jsonschema:"pattern=^\d+$"`, `double each backslash`},
	{of[string](), `jsonschema:"pattern=\bword"`, `word boundary`},
	{of[string](), `jsonschema: "minLength=1"`, `malformed`},
	{of[string](), `json:"v",jsonschema:"minLength=1"`, `malformed`},
	{of[string](), `jsonschema:"minLength=1" jsonschema:"maxLength=2"`, `only the first`},
	{of[string](), `jsonschema_description:"Such as "b1"."`, `a quote inside a tag`},
	{of[string](), `yaml:"v",jsonschema:"minLength=1"`, `unknown tag`},
	{of[string](), `jsonSchema:"minLength=1"`, `unknown tag`},
	{of[string](), `jsonschema_desc:"Text."`, `unknown tag`},
	{of[string](), `jsonschema_extras:"minimum=1"`, `standard keywords go in`},
	{of[string](), `json:"v,omitemtpy"`, `unknown json option "omitemtpy"`},
	{of[string](), `json:"v, omitempty"`, `unknown json option`},
	{of[string](), `json:"v,omit_Empty"`, `unknown json option`},
	{of[string](), `json:"v,omitempty;x"`, `unknown json option`},
	{of[string](), `json:"v,omizero"`, `unknown json option`},
	{of[int](), `json:"v,strng"`, `unknown json option`},
	{of[time.Time](), `json:"v,format:unix"`, `unknown json option`},
	{of[Left](), `json:",embed"`, `unknown json option`},
	{of[string](), `json:"-,omitempty"`, `to leave the field out`},
	{of[int](), `json:"v,string" jsonschema:"minimum=1"`, `fits a number, not the JSON type string`},
	{of[string](), keywords(`enum=x,y`), `enum=x,enum=y`},
	{of[string](), keywords(`enum=x enum=y`), `separate keywords with commas`},
	{of[string](), keywords(`pattern=^a$;minLength=1`), `separate keywords with commas`},
	{of[string](), keywords(`enum=x|y`), `is a single value`},
	{of[string](), keywords(`enum=x,enum=x`), `repeated`},
	{of[string](), keywords(`The name, as in a=b`), `write jsonschema_description:"The name, as in a=b"`},
	{of[string](), keywords(`Name`), `prose goes in a jsonschema_description tag`},
	{of[string](), keywords(`description=Aisle,then shelf`), `a comma in a value`},
	{of[string](), keywords(`description=Order, default=asc`), `could be part of the description`},
	{of[string](), keywords(`description=Name, required`), `could be part of the description`},
	{of[string](), keywords(`description=A`) + ` jsonschema_description:"B"`, `repeated`},
	{of[string](), keywords(`pattern=^a,b$`), `a comma in a value`},
	{of[string](), keywords(`maxlength=3`), `write maxLength`},
	{of[string](), keywords(`minLength`), `needs a value`},
	{of[string](), keywords(`minLength=-1`), `whole number`},
	{of[string](), keywords(`minLength=3,maxLength=2`), `minLength 3 is above maxLength 2`},
	{of[string](), keywords(`minimum=1`), `fits a number`},
	{of[string](), keywords(`minItems=1`), `fits a slice`},
	{of[string](), keywords(`format=url`), `would not be checked`},
	{of[string](), keywords(`type=integer`), `cannot change how string is encoded`},
	{of[string](), keywords(`oneof_required=a`), `check in the handler`},
	{of[string](), keywords(`required=yes`), `write required`},
	{of[string](), keywords(`enum=a,enum=b,default=c`), `default=c: it breaks`},
	{of[string](), keywords(`enum=a,enum=bb,maxLength=1`), `enum=bb: it breaks`},
	{of[string](), keywords(`example=x,pattern=^[0-9]$`), `example=x: it breaks`},
	{of[string](), keywords(`default=a,default=b`), `only a slice`},
	{of[int](), keywords(`min=1`), `write minimum for a number`},
	{of[int](), keywords(`minimum=abc`), `write a JSON number`},
	{of[int](), keywords(`minimum=0.5`), `whole number`},
	{of[int](), keywords(`minimum=1,minimum=2`), `repeated`},
	{of[int](), keywords(`minimum=2,maximum=1`), `no value lies between`},
	{of[int](), keywords(`exclusiveMinimum=1,exclusiveMaximum=2`), `no value lies between`},
	{of[int](), keywords(`multipleOf=0`), `above 0`},
	{of[int](), keywords(`maxLength=3`), `fits a string`},
	{of[int](), keywords(`default=ten`), `write a JSON number`},
	{of[int](), keywords(`minimum=1,default=0`), `it breaks`},
	{of[float64](), keywords(`maximum=1e999999999`), `write a JSON number`},
	{of[float64](), keywords(`maximum=1e-999999999`), `write a JSON number`},
	{of[float64](), keywords(`maximum=NaN`), `write a JSON number`},
	{of[uint8](), keywords(`maximum=300`), `already has maximum=255`},
	{of[uint8](), keywords(`default=300`), `it breaks`},
	{of[bool](), keywords(`default=yes`), `write true or false`},
	{of[[]int](), keywords(`enum=a`), `write a JSON number`},
	{of[[]int](), keywords(`minItems=2,default=1`), `it breaks`},
	{of[[2]int](), keywords(`maxItems=3`), `already has maxItems=2`},
	{of[any](), keywords(`minLength=1`), `say which with type=`},
	{of[any](), keywords(`type=int`), `the types are`},
	{of[shelf](), keywords(`enum=n1,enum=w9`), `enum=w9: it breaks`},
	{of[time.Time](), keywords(`format=date`), `already has format=date-time`},
	{of[time.Time](), keywords(`default=yesterday`), `it breaks`},
	{of[time.Duration](), keywords(`default=30`), `it breaks`},
}

func TestTagsRefused(t *testing.T) {
	for _, c := range refusedTags {
		t.Run(c.tag, func(t *testing.T) {
			root := holder(reflect.SliceOf(holder(c.typ, c.tag)), "")
			_, err := gotype.Input(root)
			assert.ErrorContains(t, err, c.want)
			assert.ErrorContains(t, err, "field V.V")
			_, err = gotype.Output(root)
			assert.ErrorContains(t, err, c.want)
		})
	}
}

func TestTagsThatDependOnDirection(t *testing.T) {
	for _, c := range []tagCase{
		{of[int](), keywords(`required,default=1`), "never takes its default"},
		{of[int](), keywords(`default=1e30`), "the field cannot hold it"},
		{of[color](), keywords(`enum=red,enum=blue`), "use red or green"},
		{of[percent](), `json:"v,string"`, "only a plain number, bool or string"},
		{of[time.Duration](), `json:"v,string"`, "only a plain number, bool or string"},
		{of[Left](), `json:"v,inline"`, "unknown json option"},
		{of[int](), `json:"v,default=1"`, "unknown json option"},
	} {
		_, err := gotype.Input(holder(c.typ, c.tag))
		assert.ErrorContains(t, err, c.want)
	}
	hidden := holder(of[int](), keywords("-"))
	got, _ := property(t, gotype.Input, hidden)
	assert.Empty(t, got)
	_, err := gotype.Output(hidden)
	assert.ErrorContains(t, err, "would still send the field")
}

func TestPatternsArePortable(t *testing.T) {
	check := func(pattern string) error {
		_, err := gotype.Input(holder(of[string](), keywords("pattern="+pattern)))
		return err
	}
	for _, pattern := range []string{
		`^(LAB|CO)-ITEM-[0-9]{3}$`, `^[\w.-]+\/[^\s\]\-]{1,}?$`, `\b(?:a|é)(?<year>\d{4})\x41\.`, `^\p{Lu}[\P{L}é-ü]*$`, `[[a-c-]`,
	} {
		assert.NoError(t, check(pattern), pattern)
	}
	for _, pattern := range []string{`(`, `[a`, `a**`, `(?=a)`, `(a)\1`, `a{1001}`} {
		assert.ErrorContains(t, check(pattern), "does not compile", pattern)
	}
	for _, pattern := range []string{
		`(?i)a`, `(?s:.)`, `(?P<n>a)`, `(?<n>a)(?<n>b)`, `\Aa`, `a\z`, `\Qa\E`, `[[:alpha:]]`, `\pL`, `\p{Greek}`, `\x{41}`, `\101`, `\a`,
		`a\-b`, `\_`, `[\@]`, `a{`, `a{,3}`, `a{01}`, `a}`, `a]`, `[]a]`, `[^]a]`, `[\w-.]`, `^*`, `\b+`,
	} {
		assert.ErrorContains(t, check(pattern), "JavaScript clients", pattern)
	}
}

// FuzzTags checks that any tag is refused by name, or gives a schema that
// compiles and whose default can be decoded.
func FuzzTags(f *testing.F) {
	cases := slices.Concat(acceptedTags, refusedTags)
	for i, c := range cases {
		f.Add(uint8(i), c.tag, false)
		f.Add(uint8(i), reflect.StructTag(c.tag).Get("jsonschema"), true)
	}
	f.Fuzz(func(t *testing.T, pick uint8, tag string, isKeywords bool) {
		if isKeywords {
			tag = keywords(tag)
		}
		typ := holder(cases[int(pick)%len(cases)].typ, tag)
		for _, describe := range []func(reflect.Type) (*gotype.Schema, error){gotype.Output, gotype.Input} {
			s, err := describe(typ)
			if err != nil {
				require.Regexp(t, `^field V`, err.Error())
				return
			}
			compile(t, s)
		}
		s, _ := gotype.Input(typ)
		if filled, err := asJSON(compile(t, s).Arguments(nil, schema.Limits{})); err == nil {
			require.NoError(t, gotype.Decode(filled, reflect.New(typ).Interface()))
		} else {
			require.False(t, s.Defaults, "its own default is refused: %v", err)
		}
	})
}
