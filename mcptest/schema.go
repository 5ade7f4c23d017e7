package mcptest

import (
	"bytes"
	"regexp"

	"github.com/dlclark/regexp2"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

// compileSchema reads a published schema as a client does, apart from the
// server's own validation. It asserts formats and loads nothing.
func compileSchema(text []byte) (*jsonschema.Schema, error) {
	const location = "mem:///schema"
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.UseLoader(nil)
	compiler.UseRegexpEngine(compilePattern)
	compiler.AssertFormat()
	if err := compiler.AddResource(location, document); err != nil {
		return nil, err
	}
	return compiler.Compile(location)
}

func validate(schema *jsonschema.Schema, text []byte) error {
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return err
	}
	return schema.Validate(value)
}

func compilePattern(source string) (jsonschema.Regexp, error) {
	if plain, err := regexp.Compile(source); err == nil {
		return plain, nil
	}
	ecma, err := regexp2.Compile(source, regexp2.ECMAScript|regexp2.Unicode)
	return ecmaPattern{ecma}, err
}

// ecmaPattern is a pattern that Go's own engine cannot read, such as one that looks ahead.
type ecmaPattern struct{ *regexp2.Regexp }

func (p ecmaPattern) MatchString(text string) bool {
	matched, _ := p.Regexp.MatchString(text) // Its only error is a timeout, and none is set.
	return matched
}
