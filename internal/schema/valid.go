package schema

import "maps"

// Valid is a call's arguments once they have passed validation.
type Valid struct {
	// raw is nil if members no longer says the same.
	raw     []byte
	members map[string]any
}

// Checked wraps JSON that the caller has validated in another way.
func Checked(raw []byte) Valid { return Valid{raw: raw} }

// JSON returns the arguments as they were sent if nothing was repaired or filled
// in, and otherwise a new encoding with every number exact.
func (v Valid) JSON() []byte {
	if v.raw != nil {
		return v.raw
	}
	return appendJSON(make([]byte, 0, 256), v.members)
}

// longText is the size from which reading a string again costs more than setting it aside.
const longText = 8 << 10

// Abridged sets aside the arguments that are long strings, and returns them by
// name with JSON in which they are empty. It returns nil if there are none.
func (v Valid) Abridged() (rest []byte, long map[string]string) {
	if v.raw != nil && len(v.raw) < longText {
		return nil, nil
	}
	var members map[string]any
	for name, value := range v.members {
		if text, ok := value.(string); ok && len(text) >= longText {
			if long == nil {
				members, long = maps.Clone(v.members), map[string]string{}
			}
			members[name], long[name] = "", text
		}
	}
	if long == nil {
		return nil, nil
	}
	return appendJSON(nil, members), long
}
