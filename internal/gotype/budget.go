package gotype

import (
	"errors"
	"reflect"
	"sort"
)

const (
	// maxOutputBytes bounds an output schema, which every tools/list repeats.
	maxOutputBytes = 16 << 10
	// No more fields than this fit in that size.
	maxOutputFields = maxOutputBytes / len(`"a":{"type":"string"}`)
	// maxOutputDepth ends the search in a type that adds levels without adding bytes.
	maxOutputDepth = 32
)

// errTooLarge is a result type with too many parts to describe in full.
var errTooLarge = errors.New("the schema has too many parts")

// detail is how much of a result type to describe: every field less than depth
// levels down, and the first few at that level. The zero value is all of it.
type detail struct{ depth, fields int }

// affords reports whether the current field is described, and counts it.
func (b *builder) affords() bool {
	switch level := len(b.path); {
	case b.detail.depth == 0 || level < b.detail.depth:
	case level == b.detail.depth && b.detail.fields > 0:
		b.detail.fields--
	default:
		b.omitted++
		return false
	}
	return true
}

// describeOutput describes as much of a result type as fits, breadth first.
// An object with fields that are left out allows any other key.
func describeOutput(t reflect.Type) (best *Schema, err error) {
	// fits keeps the schema if it is small enough. The first real problem ends the search.
	fits := func(d detail) bool {
		if err != nil {
			return false
		}
		s, problem := (&builder{detail: d}).root(t)
		if problem != nil && !errors.Is(problem, errTooLarge) {
			err = problem
		}
		// A root type's own schema is all that there is at depth 1 with no fields.
		if problem != nil || s != nil && len(s.JSON) > maxOutputBytes && d != (detail{depth: 1}) {
			return false
		}
		best = s
		return true
	}
	if !fits(detail{}) {
		depth := 1
		for depth < maxOutputDepth && fits(detail{depth, maxOutputFields}) {
			depth++
		}
		// Each number that fits is above the one before, so best ends as the largest.
		sort.Search(maxOutputFields, func(fields int) bool { return !fits(detail{depth, fields}) })
	}
	if err != nil {
		return nil, err
	}
	return best, nil
}
