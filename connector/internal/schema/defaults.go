package schema

import "github.com/santhosh-tekuri/jsonschema/v6"

// fill gives the objects within v the defaults of their absent properties, and
// reports whether there were any.
func (o *outline) fill(schemas []*jsonschema.Schema, v any) (filled bool) {
	if len(schemas) == 0 {
		return false
	}
	switch container := v.(type) {
	case map[string]any:
		schemas = o.applying(schemas, v)
		for key, value := range container {
			member, _ := memberSchemas(schemas, key)
			filled = o.fill(member, value) || filled
		}
		for _, s := range schemas {
			for key, property := range s.Properties {
				if _, present := container[key]; !present && property.Default != nil {
					container[key], _ = parse(appendJSON(nil, *property.Default), defaultMaxDepth)
					filled = true
				}
			}
		}
	case []any:
		schemas = o.applying(schemas, v)
		for i, item := range container {
			filled = o.fill(itemSchemas(schemas, i), item) || filled
		}
	}
	return filled
}
