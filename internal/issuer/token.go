package issuer

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"

	"golang.org/x/oauth2"
)

// Refusal is a token endpoint's considered no.
type Refusal struct {
	// Code is the error of RFC 6749, such as "invalid_grant".
	Code string
}

func (e *Refusal) Error() string { return "the token endpoint refused with " + e.Code }

// errorCode matches what can be told from an echoed token.
var errorCode = regexp.MustCompile(`^[a-z]+(_[a-z]+){0,5}$`)

// WithClient returns a context in which package oauth2 uses client.
func WithClient(ctx context.Context, client *http.Client) context.Context {
	return context.WithValue(ctx, oauth2.HTTPClient, client)
}

// TokenError turns an error of package oauth2, which may quote the endpoint's
// answer, into a [*Refusal] or one that matches credential.ErrUnavailable.
func TokenError(err error) error {
	if unsent, ok := errors.AsType[*url.Error](err); ok {
		return unavailable("%v", unsent)
	}
	answer, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return unavailable("the token endpoint's answer holds no token")
	}
	status, code := answer.Response.StatusCode, answer.ErrorCode
	if !errorCode.MatchString(code) {
		code = ""
	}
	if status >= 500 || status == http.StatusTooManyRequests || slices.Contains([]string{"", "server_error", "temporarily_unavailable", "slow_down"}, code) {
		return unavailable("the token endpoint answered HTTP %d with the error %q", status, code)
	}
	return &Refusal{Code: code}
}
