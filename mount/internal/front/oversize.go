package front

import "regexp"

// lastID matches an id among the last members of a message, where the
// TypeScript SDK puts it.
var lastID = regexp.MustCompile(`,\s*"id"\s*:\s*(0|[1-9][0-9]*|"[\w.:-]*")\s*(?:,\s*"jsonrpc"\s*:\s*"2\.0"\s*)?\}\s*$`)

// ReadEnds reads what it can of a message from its two ends. With the id, its
// sender can be answered and need not wait in vain.
func ReadEnds(head, tail []byte) *Message {
	m := Read(head)
	if match := lastID.FindSubmatch(tail); m.ID == nil && match != nil {
		m.ID = match[1]
	}
	return m
}
