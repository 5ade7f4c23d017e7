package remote

import (
	"bufio"
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzReadLine(f *testing.F) {
	f.Add([]byte("short\n"+string(bytes.Repeat([]byte("long line "), 40))+"\r\n\nlast"), uint8(20))
	f.Fuzz(func(t *testing.T, text []byte, size uint8) {
		limit := int(size) + 1
		reader := bufio.NewReaderSize(bytes.NewReader(text), 16)
		for want := range bytes.Lines(text) {
			line, end, _ := readLine(reader, limit)
			require.Equal(t, want[:min(len(want), limit)], line)
			require.Equal(t, len(want) > limit, end != nil)
			require.True(t, bytes.HasSuffix(want, end))
		}
	})
}

func TestResponseID(t *testing.T) {
	for line, want := range map[string]string{
		`{"jsonrpc":"2.0","id":7,"result":{"id":8}}`:        "7",
		`{"id": 7, "jsonrpc": "2.0", "result": {"id":8}}`:   "7",
		`{"result":{"id":8},"jsonrpc":"2.0","id":7}`:        "7",
		`{"result":{"id":8},"id":7,"jsonrpc":"2.0"}`:        "7",
		`{"jsonrpc":"2.0","id":7,"method":"m","params":{}}`: "",
		`{"jsonrpc":"2.0","method":"m","params":{"id":8}}`:  "",
		`{"method":"m","params":{},"jsonrpc":"2.0","id":7}`: "",
	} {
		require.Equal(t, want, string(responseID([]byte(line), []byte(line))), line)
	}
}
