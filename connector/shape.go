package connector

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Shape narrows a connector without forking it. The zero Shape changes nothing.
type Shape struct {
	// ID mounts the connector under another id, which is then also the id that
	// the resolver is asked for.
	ID string
	// Tools is an allow list. Nil keeps every tool.
	Tools []string
	// ReadOnly keeps only the tools that are marked ReadOnly.
	ReadOnly bool
	// Descriptions replaces descriptions, by tool name.
	Descriptions map[string]string
	// Bind fixes arguments to these values and takes them out of the schemas. A
	// tool that lacks one of them could reach past it, so that tool is withheld,
	// or is an error if Tools names it.
	Bind map[string]any
	// Unbound names tools that are safe to keep although they lack a bound argument.
	Unbound []string
}

// Shape returns a narrowed copy of c. A tool or argument name that c does not
// have is an error. For a connector with a [Source] names are checked in each
// [Connector.Current] instead, and may be written as the source gives them.
func (c *Connector) Shape(shape Shape) (*Connector, error) {
	def := c.def
	shape, mistakes := shape.frozen()
	if shape.ID != "" {
		mistakes = append(mistakes, checkID(shape.ID)...)
		if def.Name == def.ID {
			def.Name = shape.ID
		}
		def.ID = shape.ID
	}
	var outcome shaped
	if def.Source == nil {
		outcome = shape.apply(def.Tools)
		def.Tools, mistakes = outcome.tools, append(mistakes, outcome.mistakes...)
		if len(mistakes) == 0 && len(def.Tools) == 0 && !shape.ReadOnly {
			mistakes = slices.Clone(outcome.withheld)
			mistakes.addf("the shape leaves no tool")
		}
	}
	if len(mistakes) > 0 {
		return nil, errors.Join(mistakes.misfits().ofConnector(def.ID)...)
	}
	narrowed := newConnector(def)
	narrowed.shapes = append(slices.Clone(c.shapes), shape)
	narrowed.withheld = slices.Concat(c.withheld, outcome.withheld)
	return narrowed, nil
}

// frozen returns a copy that shares nothing with s, its bound values as JSON.
func (s Shape) frozen() (Shape, problems) {
	s = s.renamed(func(name string) string { return name })
	var mistakes problems
	s.Bind, mistakes = encodeBound(s.Bind)
	return s, mistakes
}

// renamed returns a copy with every tool name passed through rename.
func (s Shape) renamed(rename func(string) string) Shape {
	s.Tools, s.Unbound = slices.Clone(s.Tools), slices.Clone(s.Unbound)
	for _, names := range [][]string{s.Tools, s.Unbound} {
		for i, name := range names {
			names[i] = rename(name)
		}
	}
	descriptions := make(map[string]string, len(s.Descriptions))
	for name, description := range s.Descriptions {
		descriptions[rename(name)] = description
	}
	s.Descriptions = descriptions
	return s
}

// shaped is what a Shape makes of a list of tools.
type shaped struct {
	tools []Tool
	// mistakes are in the shape itself; withheld are its due consequences.
	mistakes, withheld problems
}

func (s Shape) excludes(tool string) bool { return s.Tools != nil && !slices.Contains(s.Tools, tool) }

func (s Shape) apply(tools []Tool) shaped {
	out := shaped{mistakes: s.unknownNames(tools)}
	for _, tool := range tools {
		if s.excludes(tool.Name) || (s.ReadOnly && !tool.ReadOnly) {
			continue
		}
		if description, ok := s.Descriptions[tool.Name]; ok {
			tool.Description = description
		}
		if len(s.Bind) > 0 {
			bound, lacking, err := bind(tool.Handler.compiled(), s.Bind)
			if err != nil {
				out.mistakes = append(out.mistakes, Problem{Tool: tool.Name, Err: err})
				continue
			}
			if len(lacking) > 0 && !slices.Contains(s.Unbound, tool.Name) {
				report := &out.withheld
				if s.Tools != nil {
					report = &out.mistakes
				}
				*report = append(*report, Problem{Tool: tool.Name, Err: fmt.Errorf(
					"it has no argument %s, so it could get around the binding; leave it out, or list it as unbound if it is safe", strings.Join(lacking, " or "))})
				continue
			}
			tool.Handler = bound
		}
		out.tools = append(out.tools, tool)
	}
	return out
}

func (s Shape) unknownNames(tools []Tool) (mistakes problems) {
	var names, arguments []string
	for _, tool := range tools {
		names = append(names, tool.Name)
		if len(s.Bind) > 0 {
			arguments = append(arguments, tool.Handler.compiled().arguments()...)
		}
	}
	for _, name := range slices.Concat(s.Tools, s.Unbound, slices.Sorted(maps.Keys(s.Descriptions))) {
		if !slices.Contains(names, name) {
			mistakes.addf("there is no tool %q; the tools are %s", name, strings.Join(names, ", "))
		}
	}
	slices.Sort(arguments)
	arguments = slices.Compact(arguments)
	for _, name := range slices.Sorted(maps.Keys(s.Bind)) {
		if !slices.Contains(arguments, name) {
			mistakes.addf("no tool has an argument %q to bind; the arguments are %s", name, strings.Join(arguments, ", "))
		}
	}
	return mistakes
}
