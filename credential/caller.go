package credential

import "strconv"

// Caller is the verified identity behind a call. The zero Caller is anonymous.
// Its slice and map are shared between calls and must not be changed.
type Caller struct {
	// Issuer vouches for Subject and ClientID, which are unique only within it.
	Issuer string
	// Subject identifies the person. It is empty for a program that acts for itself.
	Subject string
	// ClientID identifies the program that made the call.
	ClientID string
	// Scopes are what the caller was granted on this server.
	Scopes []string
	// Claims are the token's claims, for the host's own policy.
	Claims map[string]any
}

// Anonymous reports whether nobody was identified.
func (c Caller) Anonymous() bool { return c.Subject == "" && c.ClientID == "" }

// Key returns a string that is equal for two callers only if they are the same
// person, or the same program acting for itself. It is empty for an anonymous
// caller. Keys are stored with grants, so their form never changes.
func (c Caller) Key() string {
	kind, name := "user:", c.Subject
	switch {
	case c.Anonymous():
		return ""
	case c.Subject == "":
		kind, name = "client:", c.ClientID
	}
	return kind + strconv.Itoa(len(c.Issuer)) + ":" + c.Issuer + ":" + name
}
