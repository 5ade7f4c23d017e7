package schema

import (
	"fmt"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

func compile(schemaJSON []byte) (*jsonschema.Schema, error) {
	doc, bad := parse(schemaJSON, 200)
	if bad != nil {
		return nil, bad.refusal(nil, 200)
	}
	c := jsonschema.NewCompiler()
	c.DefaultDraft(jsonschema.Draft2020)
	c.UseLoader(nil)
	c.AssertFormat()
	if err := c.AddResource("mem:///schema", doc); err != nil {
		return nil, err
	}
	root, err := c.Compile("mem:///schema")
	if err != nil {
		return nil, fmt.Errorf("invalid schema: %w", err)
	}
	return root, nil
}
