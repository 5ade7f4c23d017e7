package schema_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// repeat joins n copies of format, each with its index in place of #.
func repeat(n int, format string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = strings.ReplaceAll(format, "#", fmt.Sprint(i))
	}
	return strings.Join(parts, ",")
}

func TestMessagesSayWhatIsAccepted(t *testing.T) {
	const shapes = `[{"type":"object","properties":{"kind":{"const":"circle"},"r":{"type":"number"}},"required":["kind","r"]},
		{"type":"object","properties":{"kind":{"const":"box"},"w":{"type":"number"}},"required":["kind","w"]}]`
	for _, c := range []struct{ property, sent, want string }{
		{`{"type":"integer","minimum":1,"maximum":10}`, `11`, `v: expected an integer from 1 to 10`},
		{`{"type":"integer","minimum":0,"maximum":18446744073709551615}`, `-1`, `v: expected an integer from 0 to 18446744073709551615`},
		{`{"type":"number","maximum":3.4028235e38}`, `1e39`, `v: expected a number <= 3.4028235e+38`},
		{`{"type":"number","exclusiveMinimum":0,"maximum":1,"multipleOf":0.05}`, `0`, `v: expected a number > 0 and <= 1 in multiples of 0.05`},
		{`{"anyOf":[{"type":"integer","minimum":1},{"type":"null"}]}`, `0`, `v: expected an integer >= 1 or null`},
		{`{"type":["null","boolean"]}`, `0`, `v: expected a boolean or null, got a number`},
		{`{"type":"string","minLength":3,"maxLength":5,"pattern":"^b"}`, `"éa"`, `v: expected a string of 3 to 5 characters matching ^b, got 2 characters`},
		{`{"enum":["a","b\n",3,null]}`, `"c"`, `v: expected one of "a", "b\n", 3, null`},
		{`{"type":"array","minItems":1,"items":{"enum":["a"]}}`, `[]`, `v: expected an array of at least 1 item (each "a"), got 0 items`},
		{`{"uniqueItems":true}`, `[{"a":1},2,{"a":1.0}]`, `v: items 0 and 2 are equal, expected unique items`},
		{`{"contains":{"type":"string"}}`, `[1]`, `v: expected at least 1 item to be a string`},
		{`{"prefixItems":[{}],"items":false}`, `[1,2]`, `v[1]: not allowed`},
		{`{"maxProperties":1}`, `{"a":1,"b":2}`, `v: expected an object of at most 1 key`},
		{`{"propertyNames":{"pattern":"^[a-z]+$"}}`, `{"ok":1,"No":2}`, `v: invalid key "No", expected a string matching ^[a-z]+$`},
		{`{"dependentRequired":{"a":["b"]},"properties":{"b":{"type":"boolean"}}}`, `{"a":1}`, `v.b: required with a, expected a boolean`},
		{`{"patternProperties":{"^x-":{}},"additionalProperties":false}`, `{"b":1,"a":1}`, `v: unknown keys "a", "b" (valid keys: any matching ^x-)`},
		{`{"additionalProperties":false}`, `{"a\u001b[0m\n":1}`, `v: unknown key "a\x1b[0m\n" (valid keys: none)`},
		{`{"additionalProperties":{"type":"null"}}`, `{"a.b\r":1}`, `v."a.b\r": expected null, got a number`},
		{`{"properties":{"a":{}},"unevaluatedProperties":false}`, `{"b":1}`, `v.b: not allowed`},
		{`{"not":{}}`, `1`, `v: not allowed`},
		{`{"not":{"enum":["root"]}}`, `"root"`, `v: must not be "root"`},
		{`{"if":{"required":["a"]},"then":{"required":["b"]}}`, `{"a":1}`, `v.b: required`},
		{`{"anyOf":[{"required":["id"]},{"required":["name"]}]}`, `{}`, `v: expected an object with id or an object with name`},
		{`{"oneOf":[{"required":["id"]},{"required":["name"]}]}`, `{"id":1,"name":1}`, `v: matches more than one form; expected just one of: an object with id or an object with name`},
		{`{"oneOf":` + shapes + `}`, `{"kind":"box"}`, `v.w: required, expected a number`},
		{`{"oneOf":` + shapes + `}`, `{"kind":"star"}`, `v: expected an object with kind ("circle"), r (a number) or an object with kind ("box"), w (a number)`},
	} {
		assert.Equal(t, c.want, message(t, compile(t, field(c.property)), `{"v":`+c.sent+`}`))
	}
}

func TestFormatExamplesAreAccepted(t *testing.T) {
	for format := range strings.FieldsSeq(`date-time date time duration period email hostname ipv4 ipv6 uri iri uri-reference
		iri-reference uri-template uuid json-pointer relative-json-pointer regex semver`) {
		s := compile(t, field(`{"type":"string","format":"`+format+`"}`))
		example := regexp.MustCompile(`such as (\S+)`).FindStringSubmatch(message(t, s, `{"v":"({%\\"}`))
		require.NotNil(t, example, format)
		accepted(t, s, `{"v":`+quoted(example[1])+`}`)
	}
	accepted(t, compile(t, field(`{"format":"unheard-of"}`)), `{"v":"anything"}`)
}

func TestSeveralFaultsComeInOneOrder(t *testing.T) {
	s := compile(t, orderSchema)
	arguments := `{"zone":1,"lines":[` + repeat(2, `{"sku":"a","quantity":1}`) + `,{"quantity":0,"unit":"ton"},` +
		repeat(7, `{"sku":"a","quantity":1}`) + `,{"sku":"a","quantity":1,"price":"free"}]}`
	for range 20 {
		assert.Equal(t, `unknown key "zone" (valid keys: lines); lines[2].quantity: expected an integer from 1 to 1000; `+
			`lines[2].sku: required, expected a string of 1 to 32 characters; lines[2].unit: expected one of "each", "box", "kg"; `+
			`lines[10].price: expected a number >= 0, got a string`, message(t, s, arguments))
	}
}

func TestOneRepeatedFaultHidesNoOther(t *testing.T) {
	got := message(t, compile(t, loanSchema), `{"shelves":[`+repeat(10, "#")+`],"sort":"size"}`)
	assert.True(t, strings.HasSuffix(got, `shelves[2]: expected a string, got a number; sort: expected one of "title", "year"; and 7 more`), got)
}

func TestMessagesStayShort(t *testing.T) {
	huge := strings.Repeat("é\u200b", 200_000)
	wide := `{"additionalProperties":false,"properties":{` + repeat(300, `"property_#":{"type":"integer"}`) + `,"zebra":{}}}`
	for _, c := range []struct{ schema, arguments, want string }{
		{smallSchema, `{"item_id":"` + huge + `"}`, "item_id: expected a string matching"},
		{smallSchema, `{"` + huge + `":1}`, `unknown key "é\u200b`},
		{smallSchema, `{"` + huge + `":1,"` + huge + `":1}`, "duplicate key"},
		{smallSchema, `{` + repeat(20_000, `"k#":1`) + `}`, "more (valid keys: item_id); item_id: required"},
		{`{"additionalProperties":{"type":"string"}}`, `{` + repeat(20_000, `"k#":1`) + `}`, "k0: expected a string, got a number; k1: "},
		{field(`{"format":"regex"}`), `{"v":"(` + huge + `"}`, "regex format"},
		{field(`{"enum":[` + repeat(1000, `"value #"`) + `]}`), `{"v":1}`, " more, got a number"},
		{wide, `{"zebar":1}`, "valid keys: zebra, "},
		{wide, `{` + repeat(300, `"property_#":[]`) + `}`, "and 297 more"},
		{`{"additionalProperties":{"$ref":"#"},"type":"object"}`, strings.Repeat(`{"`+huge[:5000]+`":`, 90) + "1" + strings.Repeat("}", 90), "expected an object, got a number"},
	} {
		got := message(t, compile(t, c.schema), c.arguments)
		assert.Contains(t, got, c.want)
		assert.Equal(t, strings.ToValidUTF8(got, "?"), got)
	}
}
