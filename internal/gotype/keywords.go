package gotype

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/invopop/jsonschema"
)

// formats are those of JSON Schema that the validator asserts.
var formats = []string{
	"date-time", "date", "time", "duration", "email", "hostname", "ipv4", "ipv6", "uuid", "regex",
	"uri", "uri-reference", "iri", "iri-reference", "uri-template", "json-pointer", "relative-json-pointer",
}

var jsonTypes = []string{"string", "integer", "number", "boolean", "object", "array", "null"}

// apply gives a property one keyword that has passed checkKeyword.
func (b *builder) apply(p *property, k keyword) error {
	on := k.value != "false"
	switch k.name {
	case "title":
		p.whole.Title = k.value
	case "description":
		p.whole.Description = k.value
	case "required":
		p.required, p.optional = on, !on
	case "nullable":
		p.nullable = p.nullable || on
	case "deprecated":
		p.whole.Deprecated = on
	case "readOnly":
		p.whole.ReadOnly = on
	case "writeOnly":
		p.whole.WriteOnly = on
	case "default":
		p.defaults, b.defaults = append(p.defaults, k.value), true
	case "example":
		p.examples = append(p.examples, k.value)
	default:
		b.constrained = true
		return p.constrain(k)
	}
	return nil
}

// constrain applies a keyword that narrows what a property accepts.
func (p *property) constrain(k keyword) error {
	switch k.name {
	case "type", "anyof_type", "oneof_type":
		return p.setType(strings.Split(k.value, ";"))
	case "enum":
		p.enum = append(p.enum, k.value)
		return nil
	case "uniqueItems", "minItems", "maxItems":
		if p.whole.Type != "array" {
			return misfit("a slice", p.whole)
		}
	case "minProperties", "maxProperties":
		if p.leaf.Type != "object" {
			return misfit("a map or struct", p.leaf)
		}
	case "minLength", "maxLength", "pattern", "format":
		if p.leaf.Type != "string" {
			return misfit("a string", p.leaf)
		}
	default:
		if !isNumeric(p.leaf) {
			return misfit("a number", p.leaf)
		}
		return setNumber(p.leaf, k)
	}
	switch k.name {
	case "uniqueItems":
		p.whole.UniqueItems = p.whole.UniqueItems || k.value != "false"
		return nil
	case "pattern":
		return errors.Join(checkPattern(k.value), setOnce(&p.leaf.Pattern, k))
	case "format":
		if !slices.Contains(formats, k.value) {
			return fmt.Errorf("that format would not be checked: use a pattern, or one of %s", strings.Join(formats, ", "))
		}
		return setOnce(&p.leaf.Format, k)
	}
	return setCount(map[string]**uint64{
		"minItems": &p.whole.MinItems, "maxItems": &p.whole.MaxItems,
		"minLength": &p.leaf.MinLength, "maxLength": &p.leaf.MaxLength,
		"minProperties": &p.leaf.MinProperties, "maxProperties": &p.leaf.MaxProperties,
	}[k.name], k)
}

func misfit(wanted string, s *jsonschema.Schema) error {
	if s.Type == "" {
		return fmt.Errorf("that fits %s, and this field has no one JSON type: remove it, or say which with type=", wanted)
	}
	return fmt.Errorf("that fits %s, not the JSON type %s: remove it, or change the field's type", wanted, s.Type)
}

// setType narrows a value that could be anything.
func (p *property) setType(names []string) error {
	if len(names) == 1 && (names[0] == p.whole.Type || names[0] == p.leaf.Type) {
		return nil
	}
	if !isAnyValue(p.leaf) {
		return fmt.Errorf("a tag cannot change how %v is encoded: remove it, or change the field's type", p.Type)
	}
	branches := make([]*jsonschema.Schema, len(names))
	for i, name := range names {
		if !slices.Contains(jsonTypes, name) {
			return fmt.Errorf("the types are %s", strings.Join(jsonTypes, ", "))
		}
		branches[i] = ofType(name)
	}
	if p.leaf.AnyOf = branches; len(branches) == 1 {
		*p.leaf = *branches[0]
	}
	return nil
}

func setOnce(current *string, k keyword) error {
	if *current != "" && *current != k.value {
		return fmt.Errorf("the field's type already has %s=%s: remove the tag, or use a plain string", k.name, *current)
	}
	*current = k.value
	return nil
}

func setCount(current **uint64, k keyword) error {
	n, err := strconv.ParseUint(k.value, 10, 31)
	if err != nil {
		return errors.New("write a whole number from 0 to 2147483647")
	}
	if old := *current; old != nil && n != *old && (n < *old) == strings.HasPrefix(k.name, "min") {
		return fmt.Errorf("the field's type already has %s=%d: a tag can only narrow that", k.name, *old)
	}
	*current = &n
	return nil
}

func setNumber(s *jsonschema.Schema, k keyword) error {
	text, err := numberLiteral(s, k.value)
	if err != nil {
		return err
	}
	number := json.Number(text)
	current := map[string]*json.Number{
		"minimum": &s.Minimum, "exclusiveMinimum": &s.ExclusiveMinimum,
		"maximum": &s.Maximum, "exclusiveMaximum": &s.ExclusiveMaximum,
		"multipleOf": &s.MultipleOf,
	}[k.name]
	n, old := rational(number), rational(*current)
	switch {
	case k.name == "multipleOf":
		if n.Sign() <= 0 || old != nil && !n.Quo(n, old).IsInt() {
			return errors.New("write a number above 0 that agrees with the field's type")
		}
	case old != nil && n.Cmp(old) != 0 && (n.Cmp(old) < 0) == strings.HasSuffix(k.name, "inimum"):
		return fmt.Errorf("the field's type already has %s=%s: a tag can only narrow that", k.name, *current)
	}
	*current = number
	return nil
}

// rational is nil for an absent number.
func rational(n json.Number) *big.Rat {
	if n == "" {
		return nil
	}
	r, _ := new(big.Rat).SetString(string(n))
	return r
}

// checkRanges refuses limits that no value can meet.
func (b *builder) checkRanges(whole, leaf *jsonschema.Schema) {
	for _, r := range []struct {
		name      string
		low, high *uint64
	}{
		{"Items", whole.MinItems, whole.MaxItems},
		{"Length", leaf.MinLength, leaf.MaxLength},
		{"Properties", leaf.MinProperties, leaf.MaxProperties},
	} {
		if r.low != nil && r.high != nil && *r.low > *r.high {
			b.refuse("min%s %d is above max%[1]s %[3]d: no value fits", r.name, *r.low, *r.high)
		}
	}
	for lowOpen, low := range []json.Number{leaf.Minimum, leaf.ExclusiveMinimum} {
		for highOpen, high := range []json.Number{leaf.Maximum, leaf.ExclusiveMaximum} {
			if low == "" || high == "" {
				continue
			}
			room, from := rational(high), rational(low)
			if room == nil || from == nil {
				continue // a type's own schema, which compiling will refuse
			}
			room.Sub(room, from)
			openEnds := int64(lowOpen + highOpen)
			if room.Sign() < 0 || room.Sign() == 0 && openEnds > 0 || leaf.Type == "integer" && room.Cmp(big.NewRat(openEnds, 1)) < 0 {
				b.refuse("no value lies between the minimum %s and the maximum %s", low, high)
			}
		}
	}
}
