package schema

import (
	"bytes"
	"errors"
	"slices"
	"strings"
)

// anyType lists every type, for clients that want one wherever a value can be.
const anyType = `[{"type":"string"},{"type":"number"},{"type":"boolean"},{"type":"object"},` +
	`{"type":"array","items":{"additionalProperties":true}},{"type":"null"}]`

// Portable returns a hand-written or upstream schema in a compact form that
// clients accept. It keeps the meaning, the keywords and their order, and
// rewrites only what makes clients drop a tool:
//
//   - The root gets "type":"object" and "properties", and takes the place of a
//     lone "$ref".
//   - true, false and a schema with no constraint get one of the same meaning.
//   - A list of types becomes "anyOf".
//   - An array gets "items".
//
// A relayed schema is somebody else's, so only its root and its bare true and
// false are rewritten: those can cost a client its whole list.
//
// It also returns the result as [Compile] would. It is an error if Compile would
// refuse it, or if the root cannot be an object.
func Portable(schemaJSON []byte, o Options) ([]byte, *Schema, error) {
	d, parsed, err := readSchema(schemaJSON)
	if err != nil {
		return nil, nil, err
	}
	written := d.encode()
	d.dropNulls()
	d.inlineRoot()
	if string(d.get("type")) != `"object"` {
		if d.has("type") && !slices.Contains(d.texts("type"), "object") {
			return nil, nil, errors.New(`its type must be "object", not ` + printable(string(d.get("type")), maxKeyBytes))
		}
		d.preserve()
		d.set("type", []byte(`"object"`))
	}
	if !d.has("properties") {
		d.set("properties", []byte("{}"))
	}

	p := porter{sparing: o.Relayed, tracksItems: bytes.Contains(schemaJSON, []byte(`"unevaluatedItems"`))}
	if bytes.Contains(schemaJSON, []byte(`"$ref"`)) {
		d.visit(func(sub document) {
			steps, _ := sub.pointer()
			p.pinned = append(p.pinned, steps...)
		})
	}
	d.rewrite(p.port)
	portable := d.encode()
	if bytes.Equal(portable, written) {
		err = vetParsed(parsed)
	} else {
		err = vet(portable)
	}
	if err != nil {
		return portable, nil, err
	}
	compiled, err := newSchema(portable, o)
	return portable, compiled, err
}

// dropNulls removes what a Go server writes for a nil slice or map.
func (d *document) dropNulls() {
	*d = slices.DeleteFunc(*d, func(m member) bool {
		return (m.key == "required" || m.key == "properties") && string(m.value) == "null"
	})
}

type porter struct {
	sparing bool
	// tracksItems is set if adding "items" could change what counts as evaluated.
	tracksItems bool
	// pinned holds the steps of all references. Those keywords must not move.
	pinned []string
}

func (p *porter) port(keyword string, schema []byte) []byte {
	takesBoolean := strings.HasPrefix(keyword, "additional") || strings.HasPrefix(keyword, "unevaluated")
	switch text := string(schema); {
	case takesBoolean && text == "{}" && !p.sparing:
		return []byte("true")
	case takesBoolean && (text == "true" || text == "false"):
		return schema
	case text == "false":
		return []byte(`{"not":{}}`)
	case text == "true":
		schema = []byte("{}")
	}
	d := readDocument(schema)
	if d == nil {
		return schema
	}
	if d.dropNulls(); p.sparing {
		d.rewrite(p.port)
		return d.encode()
	}
	p.splitTypes(&d)
	if string(d.get("type")) == `"array"` && !d.has("items") && !p.tracksItems {
		d.set("items", []byte("{}"))
	}
	d.rewrite(p.port)
	if !appliesInPlace(keyword) && !p.tracksItems && !slices.ContainsFunc(d, func(m member) bool { return !annotates(m.key) }) {
		d.set("anyOf", []byte(anyType))
	}
	return d.encode()
}

// splitTypes turns a list of types into "anyOf". Each branch takes the keywords
// of its type.
func (p *porter) splitTypes(d *document) {
	if !bytes.HasPrefix(d.get("type"), []byte("[")) {
		return
	}
	types := d.texts("type")
	if len(types) == 1 {
		d.set("type", appendString(nil, types[0]))
	}
	blocked := func(m member) bool {
		return m.key == "anyOf" || m.key == "$id" || typeOfKeyword(m.key) != 0 && slices.Contains(p.pinned, m.key)
	}
	if len(types) < 2 || slices.ContainsFunc(*d, blocked) {
		return
	}
	var branches [][]byte
	var moved []string
	for _, name := range types {
		branch := document{{"type", appendString(nil, name)}}
		for _, m := range *d {
			if typeOfKeyword(m.key)&kindsOfType(name) != 0 {
				branch, moved = append(branch, m), append(moved, m.key)
			}
		}
		branches = append(branches, branch.encode())
	}
	(*d)[d.index("type")] = member{"anyOf", encodeArray(branches)}
	d.remove(moved...)
}

// typeOfKeyword returns the one kind of value that keyword constrains, if any.
func typeOfKeyword(keyword string) kinds {
	switch keyword {
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf":
		return numberKind
	case "minLength", "maxLength", "pattern":
		return stringKind
	case "items", "prefixItems", "additionalItems", "minItems", "maxItems", "uniqueItems":
		return arrayKind
	case "properties", "patternProperties", "additionalProperties", "required", "propertyNames", "minProperties", "maxProperties":
		return objectKind
	}
	return 0
}

// annotates reports whether keyword is known to constrain nothing.
func annotates(keyword string) bool {
	switch keyword {
	case "title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly", "$comment":
		return true
	}
	return strings.HasPrefix(keyword, "x-")
}
