// Package seal encrypts small values under a ring of keys, each value bound to
// the place where it belongs. Its format is stored, so it never changes.
package seal

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/mcp-connectors/mcp-connectors/credential"
)

const (
	keyBytes  = 32
	saltBytes = 24
)

var (
	// ErrUnknownKey reports a value that was sealed with a key outside the ring.
	ErrUnknownKey = errors.New("it was encrypted with a key that is not configured")
	// ErrDamaged reports a value that was changed, or sealed for another place.
	ErrDamaged = errors.New("it is damaged, or belongs elsewhere")
)

// Ring seals with its first key and opens with any.
type Ring struct {
	current string
	keys    map[string]credential.Secret
}

// NewRing takes keys of 32 bytes in base64. Its errors never quote a key.
func NewRing(keys []credential.Secret) (*Ring, error) {
	const advice = "make one with: openssl rand -base64 32"
	if len(keys) == 0 {
		return nil, errors.New("a key is required; " + advice)
	}
	ring := &Ring{keys: map[string]credential.Secret{}}
	standard := strings.NewReplacer("\ufeff", "", "-", "+", "_", "/", "=", "")
	for i, key := range keys {
		raw, err := base64.RawStdEncoding.DecodeString(strings.TrimSpace(standard.Replace(key.Reveal())))
		if err != nil || len(raw) != keyBytes {
			return nil, fmt.Errorf("key %d is not %d bytes in base64; %s", i+1, keyBytes, advice)
		}
		id := hex.EncodeToString(must(hkdf.Key(sha256.New, raw, nil, "mcp-connectors key id", 6)))
		ring.keys[id] = credential.NewSecret(string(raw))
		if i == 0 {
			ring.current = id
		}
	}
	return ring, nil
}

// Current returns the id of the key that seals. An id gives nothing away.
func (r *Ring) Current() string { return r.current }

// Use seals with another of the ring's keys. Call it before the ring is shared.
func (r *Ring) Use(id string) { r.current = id }

// Has reports whether the ring holds the key with this id.
func (r *Ring) Has(id string) bool { return !r.keys[id].IsZero() }

// Seal encrypts value, which must encode as JSON, into text that is safe in a
// cookie and opens only at the same place.
func (r *Ring) Seal(place string, value any) string {
	salt := make([]byte, saltBytes)
	rand.Read(salt)
	aead, nonce := r.cipher(r.current, salt)
	sealed := aead.Seal(salt, nonce, must(json.Marshal(value)), []byte(place))
	return r.current + "." + base64.RawURLEncoding.EncodeToString(sealed)
}

// Open reverses Seal.
func (r *Ring) Open(place, text string, value any) error {
	id, encoded, _ := strings.Cut(text, ".")
	sealed, err := base64.RawURLEncoding.DecodeString(encoded)
	if err != nil || len(sealed) < saltBytes {
		return ErrDamaged
	}
	if !r.Has(id) {
		return ErrUnknownKey
	}
	aead, nonce := r.cipher(id, sealed[:saltBytes])
	plain, err := aead.Open(nil, nonce, sealed[saltBytes:], []byte(place))
	if err != nil || json.Unmarshal(plain, value) != nil {
		return ErrDamaged
	}
	return nil
}

// cipher derives a key for one value alone. Strangers can have any number of
// cookies sealed, which would wear out a single GCM key with random nonces.
func (r *Ring) cipher(id string, salt []byte) (aead cipher.AEAD, nonce []byte) {
	key := must(hkdf.Key(sha256.New, []byte(r.keys[id].Reveal()), salt, "mcp-connectors value", keyBytes))
	aead = must(cipher.NewGCM(must(aes.NewCipher(key))))
	return aead, make([]byte, aead.NonceSize())
}

// must is for calls that only a mistake in this program can fail.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
