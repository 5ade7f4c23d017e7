package rest_test

import (
	"flag"
	"testing"
)

// TestMain fixes the properties' seed. The command line can still choose another.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}
