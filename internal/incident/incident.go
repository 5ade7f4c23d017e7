// Package incident keeps the cause of a failure from the client: the cause goes
// to the log, and the client gets a reference to it.
package incident

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"strings"
)

// NewReference returns a random id that is short enough to read aloud.
func NewReference() string { return rand.Text()[:12] }

// Report logs cause under a new reference. It returns the reference, and the
// reason to give the client. logger may be nil.
func Report(ctx context.Context, logger *slog.Logger, connector, tool, cause string) (reference, reason string) {
	reference = NewReference()
	cmp.Or(logger, slog.Default()).ErrorContext(ctx, "tool call failed",
		"reference", reference, "connector", connector, "tool", tool, "cause", cause)
	return reference, "internal error; the server's log has the cause under reference " + reference
}

// Shorten bounds a reason that the client is to see.
func Shorten(reason string) string {
	const maxBytes = 4 << 10
	if len(reason) <= maxBytes {
		return reason
	}
	return strings.ToValidUTF8(reason[:maxBytes], "") + "… (cut short)"
}
