package main

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestServesStdio(t *testing.T) {
	cmd := exec.Command("go", "run", ".")
	cmd.Stdin = strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"library_get-book","arguments":{"id":"b2"}}}` + "\n")
	reply, err := cmd.Output()
	require.NoError(t, err)
	assert.Contains(t, string(reply), `"title":"Middlemarch"`)
}
