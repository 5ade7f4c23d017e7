package connector

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// Every call pays for its client, so this is tested from inside the package.
func TestHTTPClientCostsOneAllocation(t *testing.T) {
	call := &Call{}
	assert.LessOrEqual(t, testing.AllocsPerRun(100, func() { call.HTTP = newHTTPClient(call) }), 1.0)
}
