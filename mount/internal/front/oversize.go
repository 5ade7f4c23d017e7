package front

import (
	"regexp"

	"github.com/go-json-experiment/json/jsontext"
)

// lastID matches an id among the last members of a message, where the
// TypeScript SDK puts it.
var lastID = regexp.MustCompile(`,\s*"id"\s*:\s*(0|[1-9][0-9]*|"[\w.:-]*")\s*(?:,\s*"jsonrpc"\s*:\s*"2\.0"\s*)?\}\s*$`)

// OversizeID finds the id of a message from its two ends, so that its sender
// need not wait in vain. It returns nil if neither has it.
func OversizeID(head, tail []byte) jsontext.Value {
	var m Message
	if m.Read(head); m.ID != nil {
		return m.ID
	}
	if match := lastID.FindSubmatch(tail); match != nil {
		return match[1]
	}
	return nil
}
