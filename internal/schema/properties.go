package schema

import (
	"slices"
	"strconv"
)

// Properties returns the names of a schema's top-level properties, in order,
// followed by those under its "allOf".
func Properties(schemaJSON []byte) []string {
	d, _, _ := readSchema(schemaJSON)
	return d.propertyNames(nil)
}

func (d document) propertyNames(names []string) []string {
	for _, m := range readDocument(d.get("properties")) {
		if !slices.Contains(names, m.key) {
			names = append(names, m.key)
		}
	}
	for _, part := range d.under("allOf") {
		names = part.propertyNames(names)
	}
	return names
}

// Without returns the schema for the arguments that are left once the named
// top-level properties are fixed. It keeps the order of the rest. A rule that
// ties a fixed value to another argument may be lost, so the whole arguments
// must still pass the whole schema.
func Without(schemaJSON []byte, names []string) ([]byte, error) {
	d, _, err := readSchema(schemaJSON)
	if err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(d.propertyNames(nil), func(name string) bool { return !slices.Contains(names, name) })
	if len(names) == 0 {
		return d.encode(), nil
	}
	d.preserve()
	for _, name := range names {
		if readDocument(d.get("properties")).has(name) {
			d.preserve("properties", name)
		}
	}
	d.omit(names)
	return d.encode(), nil
}

// omit rewrites d as if the named properties were always sent, and valid.
func (d *document) omit(names []string) {
	if properties := readDocument(d.get("properties")); properties != nil {
		properties.remove(names...)
		d.set("properties", properties.encode())
	}
	if least, err := strconv.Atoi(string(d.get("minProperties"))); err == nil {
		d.set("minProperties", []byte(strconv.Itoa(max(least-len(names), 0))))
	}
	d.dropNames("required", names)
	for _, keyword := range []string{"dependentRequired", "dependencies"} {
		if lists := readDocument(d.get(keyword)); lists != nil {
			for _, m := range slices.Clone(lists) {
				lists.dropNames(m.key, names)
			}
			d.set(keyword, lists.encode())
		}
	}

	// A choice that rests on a fixed value cannot be made without it.
	tests := func(keyword string) bool {
		return slices.ContainsFunc(d.under(keyword), func(sub document) bool {
			return slices.ContainsFunc(sub.propertyNames(nil), func(name string) bool { return slices.Contains(names, name) })
		})
	}
	if tests("if") {
		d.remove("if", "then", "else")
	}
	if tests("not") {
		d.remove("not")
	}
	if tests("oneOf") {
		if !d.has("anyOf") {
			d.set("anyOf", d.get("oneOf"))
		}
		d.remove("oneOf")
	}

	d.rewrite(func(keyword string, schema []byte) []byte {
		sub := readDocument(schema)
		if sub == nil || !appliesInPlace(keyword) {
			return schema
		}
		sub.omit(names)
		return sub.encode()
	})
}

// dropNames takes names out of the list under key, and a list left empty out of d.
func (d *document) dropNames(key string, names []string) {
	listed := d.texts(key)
	var kept [][]byte
	for _, name := range listed {
		if !slices.Contains(names, name) {
			kept = append(kept, appendString(nil, name))
		}
	}
	if len(kept) > 0 {
		d.set(key, encodeArray(kept))
	} else if len(listed) > 0 {
		d.remove(key)
	}
}
