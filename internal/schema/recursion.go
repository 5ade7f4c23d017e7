package schema

import (
	"reflect"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// guardReferences keeps unions from multiplying the work at each level of a
// recursive value. Verdicts are remembered where that is sound, and every use
// of a reference is charged to the budget, for the cases where it is not.
func (c *checker) guardReferences(all []*jsonschema.Schema) {
	refers := func(s *jsonschema.Schema) bool { return len(references(s)) > 0 }
	referring := filter(all, refers)
	var targets []*jsonschema.Schema
	for _, s := range referring {
		targets = append(targets, references(s)...)
	}
	if !slices.ContainsFunc(closure(targets, subschemas), refers) {
		return
	}
	c.stateful, c.stepsPerByte = true, 1
	for _, s := range referring {
		c.charge(s)
	}

	// A dynamic reference depends on the way to it.
	if slices.ContainsFunc(all, func(s *jsonschema.Schema) bool { return s.DynamicRef != nil || s.RecursiveRef != nil }) {
		return
	}
	c.stepsPerByte = 2 * int64(len(referring))
	// These must also learn which members a reference has evaluated.
	tracking := closure(filter(all, func(s *jsonschema.Schema) bool { return s.UnevaluatedProperties != nil || s.UnevaluatedItems != nil }), inPlace)
	for _, s := range referring {
		if target := s.Ref; !slices.Contains(tracking, s) {
			s.Ref = &jsonschema.Schema{DraftVersion: s.DraftVersion, Location: target.Location}
			extend(s.Ref, func(ctx *jsonschema.ValidatorContext, v any) { ctx.AddErr(c.recall(ctx, target, v)) })
		}
	}
}

// charge uses a format, the one hook that runs before the validator descends.
func (c *checker) charge(s *jsonschema.Schema) {
	format := s.Format
	s.Format = &jsonschema.Format{Validate: func(v any) error {
		if c.budget.steps--; c.budget.steps < 0 {
			c.budget.overrun = errTooComplex
		}
		if c.budget.overrun == nil && format != nil {
			return format.Validate(v)
		}
		return c.budget.overrun
	}}
}

// A visit is a schema and the address of an object or array within the input.
type visit struct {
	schema *jsonschema.Schema
	value  uintptr
}

// worthRemembering is the fewest steps of a verdict that is kept. Keeping them
// all would hold the errors of every failed branch in memory.
const worthRemembering = 8

func (c *checker) recall(ctx *jsonschema.ValidatorContext, s *jsonschema.Schema, v any) error {
	if kindOf(v)&containerKinds == 0 || reflect.ValueOf(v).Len() == 0 {
		return ctx.Validate(s, v, nil)
	}
	key := visit{s, reflect.ValueOf(v).Pointer()}
	verdict, known := c.verdicts[key]
	if known {
		return verdict
	}
	before := c.budget.steps
	verdict = ctx.Validate(s, v, nil)
	// Under "not" and "if" a failure has no details, which a later visit may need.
	failure, _ := verdict.(*jsonschema.ValidationError) //nolint:errorlint // Never wrapped.
	if before-c.budget.steps >= worthRemembering && (failure == nil || failure.ErrorKind != nil) {
		if c.verdicts == nil {
			c.verdicts = map[visit]error{}
		}
		c.verdicts[key] = verdict
	}
	return verdict
}
