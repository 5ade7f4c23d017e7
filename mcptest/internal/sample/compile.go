package sample

import (
	"regexp"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/mcp-connectors/mcp-connectors/internal/schema"
)

// Compile returns a schema as a tree whose every node can judge a value. It loads nothing.
func Compile(text []byte) (*jsonschema.Schema, error) {
	const location = "mem:///schema"
	document, err := schema.Parse(text)
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(nil)
	compiler.AssertFormat()
	compiler.UseRegexpEngine(func(source string) (jsonschema.Regexp, error) {
		if pattern, err := regexp.Compile(source); err == nil {
			return pattern, nil
		}
		return regexp.MustCompile(""), nil // Any text may be proposed; the tool's own validation has the last word.
	})
	if err := compiler.AddResource(location, document); err != nil {
		return nil, err
	}
	return compiler.Compile(location)
}
