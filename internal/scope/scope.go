// Package scope knows the form of an OAuth scope.
package scope

import (
	"fmt"
	"regexp"
)

var token = regexp.MustCompile(`^[!#-\[\]-~]+$`) // RFC 6749, section 3.3

// Check names the first of scopes that no token could hold.
func Check(scopes []string) error {
	for _, scope := range scopes {
		if !token.MatchString(scope) {
			return fmt.Errorf("%q is not a scope; give each its own string, without spaces or quotes", scope)
		}
	}
	return nil
}
