package connector

import "fmt"

// Problem is a reason why a connector, or one of its tools, cannot be served.
// The errors of [Define] and [Connector.Shape] join one for each fault.
type Problem struct {
	ConnectorID string
	// Tool is empty for a problem of the whole connector.
	Tool string
	// Misfit says that the host's settings do not fit the tools, as when a
	// [Shape] names one that is not there.
	Misfit bool
	Err    error
}

func (p *Problem) Error() string {
	if p.Tool == "" {
		return fmt.Sprintf("connector %q: %v", p.ConnectorID, p.Err)
	}
	return fmt.Sprintf("connector %q: tool %q: %v", p.ConnectorID, p.Tool, p.Err)
}

// Unwrap returns Err.
func (p *Problem) Unwrap() error { return p.Err }

// problems collects faults so that they can be reported together.
type problems []Problem

func (p *problems) addf(format string, args ...any) { p.add(fmt.Errorf(format, args...)) }

// add takes joined errors apart, so that each gets its own line and place.
func (p *problems) add(err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, part := range joined.Unwrap() {
			p.add(part)
		}
	} else if err != nil {
		*p = append(*p, Problem{Err: err})
	}
}

// each returns a copy with every problem changed.
func (p problems) each(change func(*Problem)) (changed problems) {
	for _, problem := range p {
		change(&problem)
		changed = append(changed, problem)
	}
	return changed
}

func (p problems) within(part string) problems {
	return p.each(func(problem *Problem) { problem.Err = fmt.Errorf("%s: %w", part, problem.Err) })
}

func (p problems) ofTool(name string) problems {
	return p.each(func(problem *Problem) { problem.Tool = name })
}

func (p problems) misfits() problems {
	return p.each(func(problem *Problem) { problem.Misfit = true })
}

// ofConnector returns the problems as errors of their own, each a [*Problem].
func (p problems) ofConnector(id string) (errs []error) {
	for _, problem := range p {
		problem.ConnectorID = id
		errs = append(errs, &problem)
	}
	return errs
}
