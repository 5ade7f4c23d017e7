package schema

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	maxSchemaDepth = 200
	// The compiler's time grows with the square of this number.
	maxSubschemas = 10_000

	draft2020 = "https://json-schema.org/draft/2020-12/schema"

	// Both are names only. The compiler checks a document against its
	// metaschema unless it is named as if it came from json-schema.org.
	untrustedBase = "mem:///"
	trustedBase   = "https://json-schema.org/mcp-connectors/"
)

func trimBOM(text []byte) []byte { return bytes.TrimPrefix(text, []byte("\uFEFF")) }

func parseSchema(source []byte) (any, error) {
	doc, bad := parse(source, maxSchemaDepth)
	if bad != nil {
		return nil, errors.New(bad.refusal(nil, maxSchemaDepth).Message)
	}
	if countSubschemas(doc) > maxSubschemas {
		return nil, fmt.Errorf("it has more than %d subschemas", maxSubschemas)
	}
	return doc, nil
}

// countSubschemas counts whatever has the form of one.
func countSubschemas(v any) (n int) {
	switch v := v.(type) {
	case bool:
		return 1
	case []any:
		for _, item := range v {
			n += countSubschemas(item)
		}
	case map[string]any:
		n = 1
		for _, value := range v {
			n += countSubschemas(value)
		}
	}
	return n
}

// vet says what is wrong with a schema, if anything. It keeps nothing: most
// tools of a large server are never called.
func vet(source []byte) error {
	doc, err := parseSchema(source)
	if err != nil {
		return err
	}
	return vetParsed(doc)
}

func vetParsed(doc any) error {
	base := untrustedBase
	if object, _ := doc.(map[string]any); object["$schema"] == nil || object["$schema"] == draft2020 {
		if flatMetaschema().Validate(doc) == nil {
			base = trustedBase
		}
	}
	if base == trustedBase && !needsCompiler(doc) {
		return nil
	}
	root, err := compile(doc, base, new(budget))
	if err != nil {
		return errors.New(clip(strings.NewReplacer(base+"schema", "", base, "").Replace(compileFault(err, doc)), maxMessageBytes))
	}
	if s := findLoop(reachable(root, subschemas), map[*jsonschema.Schema]bool{}); s != nil {
		return fmt.Errorf("%s refers to itself without end", quote(strings.TrimPrefix(s.Location, base+"schema")))
	}
	return nil
}

// needsCompiler reports whether v may have a fault that its metaschema cannot
// find: one in a reference, an id, an anchor or a pattern.
func needsCompiler(v any) bool {
	switch v := v.(type) {
	case []any:
		return slices.ContainsFunc(v, needsCompiler)
	case map[string]any:
		for key, value := range v {
			if (strings.HasPrefix(key, "$") && (key != "$schema" || value != draft2020)) || strings.HasPrefix(key, "pattern") || needsCompiler(value) {
				return true
			}
		}
	}
	return false
}

// flatMetaschema is that of draft 2020-12 with its seven vocabularies merged
// into one list of properties, which checks a schema several times as fast.
var flatMetaschema = sync.OnceValue(func() *jsonschema.Schema {
	meta := jsonschema.NewCompiler().MustCompile(draft2020)
	for _, vocabulary := range meta.AllOf {
		maps.Copy(meta.Properties, vocabulary.Ref.Properties)
	}
	meta.AllOf = nil
	return meta
})

// Tree returns a schema as it was written, as nodes that can each judge a value.
// It is for one goroutine, and has none of the guards of [Compile].
func Tree(source []byte) (*jsonschema.Schema, error) {
	if err := vet(source); err != nil {
		return nil, err
	}
	return build(source, &budget{matching: maxMatching}), nil
}

// build compiles a schema that vet has passed.
func build(source []byte, b *budget) *jsonschema.Schema {
	doc, _ := parse(source, maxSchemaDepth)
	root, _ := compile(doc, trustedBase, b)
	return root
}

func compile(doc any, base string, b *budget) (*jsonschema.Schema, error) {
	c := jsonschema.NewCompiler()
	c.DefaultDraft(jsonschema.Draft2020)
	c.UseLoader(nil) // The default one reads files.
	c.UseRegexpEngine(b.compilePattern)
	c.AssertFormat()
	if err := c.AddResource(base+"schema", doc); err != nil {
		return nil, err
	}
	return c.Compile(base + "schema")
}

// findLoop returns a schema that leads back to itself without a step into the
// value, or nil. Within done, false marks the schemas on the way here.
func findLoop(schemas []*jsonschema.Schema, done map[*jsonschema.Schema]bool) *jsonschema.Schema {
	for _, s := range schemas {
		finished, seen := done[s]
		if finished {
			continue
		}
		if seen {
			return s
		}
		done[s] = false
		if loop := findLoop(inPlace(s), done); loop != nil {
			return loop
		}
		done[s] = true
	}
	return nil
}

func compileFault(err error, doc any) string {
	if load, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return fmt.Sprintf(`%q is outside the schema and is never fetched; keep definitions in "$defs", and name a standard draft in "$schema"`, load.URL)
	}
	if missing, ok := errors.AsType[*jsonschema.JSONPointerNotFoundError](err); ok {
		return fmt.Sprintf("$ref %q points to nothing", missing.URL)
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		if failure, ok := errors.AsType[*jsonschema.ValidationError](invalid.Err); ok && strings.HasSuffix(invalid.URL, "#") {
			return metaschemaFault(failure, doc)
		}
	}
	return strings.Join(strings.Fields(err.Error()), " ")
}

// metaschemaFault explains a schema as it would arguments to the metaschema.
func metaschemaFault(failure *jsonschema.ValidationError, doc any) string {
	meta, err := compile(map[string]any{"$ref": failure.SchemaURL}, trustedBase, new(budget))
	if err != nil {
		return strings.Join(strings.Fields(failure.Error()), " ")
	}
	e := explainer{outline: newOutline(meta), value: doc}
	return e.message(failure)
}
