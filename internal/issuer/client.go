package issuer

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"sync/atomic"

	"golang.org/x/oauth2"

	"github.com/mcp-connectors/mcp-connectors/credential"
)

// Client is this server's registration at an issuer. Metadata says how an issuer
// can take a secret, not how this client must send it, so a Client finds that out.
type Client struct {
	ID string
	// Secret is zero for a public client.
	Secret credential.Secret

	worked atomic.Int32 // an oauth2.AuthStyle, or 0 until one has
}

// Do makes a request in the style that last worked, or at first in guess. If the
// client is refused, so that nothing was spent, it tries the other.
func (c *Client) Do(guess oauth2.AuthStyle, request func(oauth2.AuthStyle) error) error {
	if c.Secret.IsZero() {
		return request(oauth2.AuthStyleInParams)
	}
	known := oauth2.AuthStyle(c.worked.Load())
	style := cmp.Or(known, guess)
	err := request(style)
	if refusal, ok := errors.AsType[*Refusal](err); ok && refusal.mayBeOfClient() {
		style = OtherStyle(style)
		err = request(style)
		// With a wrong secret, an issuer may call the style that it does not take malformed.
		if second, ok := errors.AsType[*Refusal](err); ok && (known != 0 || second.mayBeOfClient() || second.Code == "invalid_request") {
			return refusal
		}
	}
	if err == nil {
		c.worked.Store(int32(style))
	}
	return err
}

func (e *Refusal) mayBeOfClient() bool {
	return e.Code == "invalid_client" || e.Code == "" || e.Status == http.StatusUnauthorized
}

// LikelyStyle prefers HTTP Basic, which is what a client is registered with by default.
func LikelyStyle(methods []string) oauth2.AuthStyle {
	if slices.Contains(methods, "client_secret_post") && !slices.Contains(methods, "client_secret_basic") {
		return oauth2.AuthStyleInParams
	}
	return oauth2.AuthStyleInHeader
}

// OtherStyle returns the other way to send a secret.
func OtherStyle(style oauth2.AuthStyle) oauth2.AuthStyle {
	if style == oauth2.AuthStyleInHeader {
		return oauth2.AuthStyleInParams
	}
	return oauth2.AuthStyleInHeader
}
