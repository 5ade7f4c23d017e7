package connector

import (
	"cmp"
	"errors"
)

// Connector is a checked [Definition]. It is immutable and safe for concurrent use.
type Connector struct {
	def    Definition
	byName map[string]*Tool
	// shapes are applied to each listing of def.Source.
	shapes   []Shape
	withheld problems
}

// Define checks def, fills in its defaults and returns the connector. The error
// lists every problem, one to a line.
func Define(def Definition) (*Connector, error) {
	def = def.clone()
	def.Name = cmp.Or(def.Name, def.ID)
	def.Version = cmp.Or(def.Version, "1.0.0")
	def.Auth.Type = cmp.Or(def.Auth.Type, AuthNone)
	if problems := checkDefinition(&def); len(problems) > 0 {
		return nil, errors.Join(problems.ofConnector(def.ID)...)
	}
	return newConnector(def), nil
}

// MustDefine is [Define] for package-level variables. It panics on an error.
func MustDefine(def Definition) *Connector {
	c, err := Define(def)
	if err != nil {
		panic(err)
	}
	return c
}

func newConnector(def Definition) *Connector {
	c := &Connector{def: def, byName: make(map[string]*Tool, len(def.Tools))}
	for i := range def.Tools {
		c.byName[def.Tools[i].Name] = &def.Tools[i]
	}
	return c
}

// ID returns the connector's id.
func (c *Connector) ID() string { return c.def.ID }

// Definition returns a copy of the definition, with its defaults filled in.
func (c *Connector) Definition() Definition { return c.def.clone() }

// Withheld says which tools [Connector.Shape] or [Connector.Current] had to
// leave out, and why. Each error is a [*Problem].
func (c *Connector) Withheld() []error { return c.withheld.ofConnector(c.def.ID) }
