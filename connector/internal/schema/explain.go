package schema

import (
	"errors"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

func (o *outline) explain(err error, _ any, _ bool) string {
	var lines []string
	var walk func(e *jsonschema.ValidationError)
	walk = func(e *jsonschema.ValidationError) {
		for _, cause := range e.Causes {
			walk(cause)
		}
		if len(e.Causes) > 0 {
			return
		}
		text := "breaks " + strings.Join(e.ErrorKind.KeywordPath(), "/")
		switch k := e.ErrorKind.(type) {
		case *kind.Required:
			text = "missing " + strings.Join(k.Missing, ", ")
		case *kind.AdditionalProperties:
			text = "unknown key " + quote(slices.Min(k.Properties))
		}
		var at path
		for _, step := range e.InstanceLocation {
			at = append(at, step)
		}
		lines = append(lines, at.label(text))
	}
	failure, _ := errors.AsType[*jsonschema.ValidationError](err)
	walk(failure)
	slices.Sort(lines)
	return clip(strings.Join(lines, "; "), 700)
}
