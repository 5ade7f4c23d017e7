package issuer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"

	"golang.org/x/oauth2"
)

// Refusal is an OAuth endpoint's considered no.
type Refusal struct {
	Status int
	// Code is the error of RFC 6749, such as "invalid_grant". It is empty for a 400
	// or 401 that gives none.
	Code string
}

func (e *Refusal) Error() string {
	return "the token endpoint refused with " + cmp.Or(e.Code, fmt.Sprint("HTTP ", e.Status))
}

// errorCode matches what can be told from an echoed token.
var errorCode = regexp.MustCompile(`^[a-z]+(_[a-z]+){0,5}$`)

// WithClient returns a context in which package oauth2 uses client.
func WithClient(ctx context.Context, client *http.Client) context.Context {
	return context.WithValue(ctx, oauth2.HTTPClient, client)
}

// TokenError turns an error of package oauth2, which may quote the endpoint's
// answer, into a [*Refusal] or one that matches credential.ErrUnavailable.
func TokenError(err error) error {
	if err == nil {
		return nil
	}
	if unsent, ok := errors.AsType[*url.Error](err); ok {
		return unavailable("%v", unsent)
	}
	answer, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return unavailable("the token endpoint's answer holds no token")
	}
	if refusal := refusalOf(answer.Response.StatusCode, answer.ErrorCode); refusal != nil {
		return refusal
	}
	return unavailable("the token endpoint answered HTTP %d with the error %q", answer.Response.StatusCode, errorCode.FindString(answer.ErrorCode))
}

// refusalOf returns nil for a failure that may pass.
func refusalOf(status int, code string) *Refusal {
	code = errorCode.FindString(code)
	switch {
	case status >= 500, status == http.StatusTooManyRequests,
		slices.Contains([]string{"server_error", "temporarily_unavailable", "slow_down"}, code),
		code == "" && status != http.StatusBadRequest && status != http.StatusUnauthorized:
		return nil
	}
	return &Refusal{status, code}
}

// IsResource reports whether name may be sent as the resource of RFC 8707.
func IsResource(name string) bool {
	u, err := url.Parse(name)
	return err == nil && u.IsAbs() && u.Fragment == ""
}
