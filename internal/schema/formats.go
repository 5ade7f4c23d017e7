package schema

import (
	"errors"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// example returns a string of the named format, or "".
func example(format string) string {
	switch format {
	case "date-time":
		return "2026-01-31T09:30:00Z"
	case "date":
		return "2026-01-31"
	case "time":
		return "09:30:00Z"
	case "duration":
		return "P1DT2H30M"
	case "period":
		return "2026-01-31T09:30:00Z/P1D"
	case "email":
		return "name@example.com"
	case "hostname":
		return "example.com"
	case "ipv4":
		return "192.0.2.1"
	case "ipv6":
		return "2001:db8::1"
	case "uri", "iri", "uri-reference", "iri-reference":
		return "https://example.com/page"
	case "uri-template":
		return "https://example.com/{id}"
	case "uuid":
		return "123e4567-e89b-42d3-a456-426614174000"
	case "json-pointer":
		return "/items/0"
	case "relative-json-pointer":
		return "1/items"
	case "regex":
		return "^[a-z]+$"
	case "semver":
		return "1.2.3"
	}
	return ""
}

var errFormat = errors.New("clients refuse this form")

// matchClientFormats makes formats refuse the results that the TypeScript SDK's
// client would, with ajv-formats, and pass the formats that it does not know.
func matchClientFormats(all []*jsonschema.Schema) {
	for _, s := range all {
		if s.Format == nil {
			continue
		}
		switch s.Format.Name {
		case "iri", "iri-reference", "period", "semver":
			s.Format = nil
		case "uri", "uri-reference":
			s.Format = narrow(s.Format, func(uri string) bool {
				return !strings.ContainsFunc(uri, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune("<>\\^`{|}", r) })
			})
		case "email":
			s.Format = narrow(s.Format, func(address string) bool {
				return strings.LastIndexByte(address, '.') > strings.LastIndexByte(address, '@') && !strings.ContainsAny(address, `"[`)
			})
		}
	}
}

func narrow(format *jsonschema.Format, accept func(string) bool) *jsonschema.Format {
	return &jsonschema.Format{Name: format.Name, Validate: func(v any) error {
		if text, ok := v.(string); ok && !accept(text) {
			return errFormat
		}
		return format.Validate(v)
	}}
}
