package connect

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAReadThatAWriteOvertookIsNotCached(t *testing.T) {
	var c cache
	key, now := keyOf(localOwner, "forge"), time.Now()
	read := c.begin(now)
	c.forget(key)
	c.put(key, &grant{}, read)
	assert.Nil(t, c.get(key, now))
	c.put(key, &grant{}, c.begin(now))
	assert.NotNil(t, c.get(key, now))
}

func TestTheCacheIsBounded(t *testing.T) {
	var c cache
	for i := range 2*cacheSize + 1 {
		c.put(keyOf(owner(strconv.Itoa(i)), "forge"), &grant{}, c.begin(time.Now()))
	}
	assert.LessOrEqual(t, len(c.entries), cacheSize)
}
