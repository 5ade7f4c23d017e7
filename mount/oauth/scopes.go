package oauth

import (
	"fmt"
	"slices"
	"strings"
)

// implications maps a scope to all that it implies, directly or not.
type implications map[string][]string

func closeOver(implies map[string][]string) implications {
	closed := implications{}
	for broad := range implies {
		reached := []string{broad}
		for i := 0; i < len(reached); i++ {
			reached = appendNew(reached, implies[reached[i]])
		}
		closed[broad] = reached[1:]
	}
	return closed
}

// expand returns the granted scopes, followed by those that they imply.
func (im implications) expand(granted []string) []string {
	all := slices.Clip(granted)
	for _, scope := range granted {
		all = appendNew(all, im[scope])
	}
	return all
}

// reduce undoes expand: an issuer need not know the scopes that we only infer.
func (im implications) reduce(expanded []string) (granted []string) {
	var covered []string
	for _, scope := range expanded {
		if !slices.Contains(covered, scope) {
			granted, covered = append(granted, scope), appendNew(covered, im[scope])
		}
	}
	return granted
}

func appendNew(scopes, more []string) []string {
	for _, scope := range more {
		if !slices.Contains(scopes, scope) {
			scopes = append(scopes, scope)
		}
	}
	return scopes
}

// challengeable returns, once each, the scopes that a client may be told to ask for.
func challengeable(scopes []string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(scopes))), func(scope string) bool {
		return scope == "offline_access" || !isScope(scope)
	})
}

// isScope follows the grammar of RFC 6749, section 3.3.
func isScope(scope string) bool {
	return scope != "" && !strings.ContainsFunc(scope, func(r rune) bool { return r <= ' ' || r > '~' || r == '"' || r == '\\' })
}

func checkScopes(field string, scopes []string) error {
	for _, scope := range scopes {
		if !isScope(scope) {
			return fmt.Errorf("%s: %q is not a scope, which is one word of ASCII without quotes or backslashes", field, scope)
		}
	}
	return nil
}
