package mount_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/mount"
)

func TestSlowCallsRunSideBySide(t *testing.T) {
	srv, lab := composeLab(t, mount.Options{})
	client := connect(t.Context(), t, srv)
	for id := range 200 {
		client.send(call(id, "lab_wait", "{}"))
		receive(t, lab.entered)
	}
	lab.release()
	answered := map[string]bool{}
	for range 200 {
		reply := client.next()
		assert.Equal(t, "released", reply.text())
		answered[string(reply.ID)] = true
	}
	assert.Len(t, answered, 200)
}

func TestAFullConnectionRefusesCallsAndStillReadsCancellations(t *testing.T) {
	srv, lab := composeLab(t, mount.Options{Limits: mount.Limits{Calls: 2}})
	client := connect(t.Context(), t, srv)
	client.send(call(1, "lab_wait", "{}"), call(`"two"`, "lab_wait", "{}"))
	receive(t, lab.entered)
	receive(t, lab.entered)
	assert.Equal(t, "rate_limited", client.ask(call(3, "lab_echo", `{"text":""}`)).code())
	assert.Contains(t, client.ask(request(4, "tools/list", "")).Error.Message, "limit")
	assert.Zero(t, client.ask(request(5, "ping", "")).Error.Code)

	client.send(cancellation(`"tw\u006f"`), cancellation(99))
	receive(t, lab.ended)
	require.Eventually(t, func() bool { return !client.ask(call(6, "lab_echo", `{"text":""}`)).Result.IsError }, patience, time.Millisecond)
	lab.release()
	rest := client.rest()
	require.Len(t, rest, 1, "a cancelled call gets no reply")
	assert.Equal(t, "1", string(rest[0].ID))
}

func TestABurstOfQuickCallsIsSlowedAndNotRefused(t *testing.T) {
	srv, _ := composeLab(t, mount.Options{})
	client := connect(t.Context(), t, srv)
	var burst []string
	for id := range 5000 {
		burst = append(burst, call(id, "lab_echo", `{"text":"a"}`))
	}
	client.send(burst...)
	replies := client.rest()
	require.Len(t, replies, len(burst))
	for _, reply := range replies {
		require.False(t, reply.Result.IsError, reply.raw)
	}
}

func TestAnIDInUseIsRefused(t *testing.T) {
	srv, lab := composeLab(t, mount.Options{})
	client := connect(t.Context(), t, srv)
	client.send(call(1, "lab_wait", "{}"))
	reply := client.ask(call(1, "lab_echo", `{"text":""}`))
	assert.Equal(t, []any{"null", -32600}, []any{string(reply.ID), reply.Error.Code})
	lab.release()
	assert.Equal(t, "released", client.next().text())
}

func TestProgressPrecedesTheReply(t *testing.T) {
	srv, _ := composeLab(t, mount.Options{})
	client := connect(t.Context(), t, srv)
	client.send(call(1, "lab_steps", "{}", `"progressToken":"p"`))
	for done := range 3 {
		assert.JSONEq(t, fmt.Sprintf(`{"progressToken":"p","progress":%d,"total":2,"message":"step"}`, done), string(client.next().Params))
	}
	assert.Equal(t, "done", client.next().text())
	assert.Equal(t, "done", client.ask(call(2, "lab_steps", "{}")).text(), "there is no progress without a token")
}

func TestCallsInFlightFinishWhenServingEnds(t *testing.T) {
	for _, how := range []string{"input closes", "context ends"} {
		t.Run(how, func(t *testing.T) {
			srv, lab := composeLab(t, mount.Options{})
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			client := connect(ctx, t, srv)
			client.send(call(1, "lab_wait", "{}"))
			receive(t, lab.entered)
			if how == "input closes" {
				client.in.Close()
			} else {
				cancel()
			}
			time.AfterFunc(50*time.Millisecond, lab.release)
			assert.Equal(t, "released", client.next().text())
		})
	}
}

func TestShutdownDoesNotWaitForever(t *testing.T) {
	srv, lab := composeLab(t, mount.Options{Limits: mount.Limits{ShutdownTimeout: time.Millisecond}})
	client := connect(t.Context(), t, srv)
	client.send(call(1, "lab_hang", "{}"))
	receive(t, lab.entered)
	rest := client.rest()
	require.Len(t, rest, 1)
	assert.Equal(t, "unavailable", rest[0].code())

	unread, out := io.Pipe()
	defer unread.Close()
	assert.NoError(t, srv.ServeStreams(t.Context(), strings.NewReader(call(1, "lab_whoami", "{}")), out), "the client has stopped reading")
}

func TestBrokenStreams(t *testing.T) {
	srv, lab := composeLab(t, mount.Options{})
	broken := errors.New("broken")
	assert.ErrorIs(t, srv.ServeStreams(t.Context(), iotest.ErrReader(broken), io.Discard), broken)

	in, client := io.Pipe()
	defer client.Close()
	gone, out := io.Pipe()
	gone.Close()
	go func() {
		fmt.Fprintln(client, call(1, "lab_wait", "{}"))
		<-lab.entered
		fmt.Fprintln(client, request(2, "ping", ""))
	}()
	assert.NoError(t, srv.ServeStreams(t.Context(), in, out), "a client that hangs up is no error")
	receive(t, lab.ended)
}

func TestLinesAsClientsWriteThem(t *testing.T) {
	srv, _ := composeLab(t, mount.Options{})
	client := connect(t.Context(), t, srv)
	_, err := io.WriteString(client.in, "\ufeff"+request(1, "ping", "")+"\r\n\n \r\n{nonsense\n"+request(2, "ping", ""))
	require.NoError(t, err)
	var got []string
	for _, reply := range client.rest() {
		got = append(got, fmt.Sprint(string(reply.ID), " ", reply.Error.Code))
	}
	assert.Equal(t, []string{"1 0", "null -32700", "2 0"}, got)
}

// allocated returns the bytes that fn allocates.
func allocated(fn func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	fn()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestAHugeLineIsRefusedWithoutBeingHeld(t *testing.T) {
	srv, _ := composeLab(t, mount.Options{})
	client := connect(t.Context(), t, srv)
	megabyte := []byte(strings.Repeat("a", 1<<20))
	for id, ends := range map[string][2]string{
		"7":    {`{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"arguments":{"text":"`, `"}}}`},
		`"b"`:  {`{"method":"tools/call","params":{"arguments":{"text":"`, `","id":3}},"jsonrpc":"2.0","id":"b"}`},
		"null": {`{"method":"tools/call","params":{"arguments":{"text":"`, `","id":3}}}`},
	} {
		spent := allocated(func() {
			fmt.Fprint(client.in, ends[0])
			for range 50 {
				_, err := client.in.Write(megabyte)
				require.NoError(t, err)
			}
			reply := client.ask(ends[1])
			assert.Equal(t, id, string(reply.ID))
			assert.Contains(t, reply.Error.Message, "over the limit of 4194304 bytes")
		})
		assert.Less(t, spent, uint64(16<<20))
		assert.False(t, client.ask(call(1, "lab_echo", `{"text":""}`)).Result.IsError)
	}
}

func TestTheMessageLimitIsExact(t *testing.T) {
	line := call(1, "lab_echo", `{"text":"`+strings.Repeat("a", 200_000)+`"}`)
	srv, _ := composeLab(t, mount.Options{Limits: mount.Limits{MessageBytes: len(line)}})
	overEachTransport(t, srv, func(t *testing.T, ask func(string) message) {
		assert.Zero(t, ask(line).Error.Code)
		assert.Equal(t, -32600, ask(strings.Replace(line, "aa", "aaa", 1)).Error.Code)
	})
}

func TestTwoConnectionsAreIndependent(t *testing.T) {
	srv, lab := composeLab(t, mount.Options{})
	first, second := connect(t.Context(), t, srv), connect(t.Context(), t, srv)
	for _, client := range []*stream{first, second} {
		client.send(call(1, "lab_wait", "{}"))
		receive(t, lab.entered)
	}
	second.send(cancellation(1))
	assert.Empty(t, second.rest())
	lab.release()
	assert.Equal(t, "released", first.next().text())
}

func TestAQuickToolThatTurnsSlowHoldsUpNothing(t *testing.T) {
	released := make(chan struct{})
	srv := compose(t, mount.Options{}, define("a", tool("echo", func(_ context.Context, call *connector.Call, in echo) (string, error) {
		if in.Text == "slow" {
			call.Progress(1, 0, "")
			<-released
		}
		return in.Text, nil
	})))
	client := connect(t.Context(), t, srv)
	const rounds = 30
	for round := range rounds {
		client.send(call(3*round, "a_echo", `{"text":"before"}`), call(3*round+1, "a_echo", `{"text":"slow"}`, `"progressToken":1`), call(3*round+2, "a_echo", `{"text":"after"}`))
		var got []string
		for range 3 {
			m := client.next()
			got = append(got, m.Method+m.text())
		}
		require.ElementsMatch(t, []string{"before", "notifications/progress", "after"}, got)
	}
	close(released)
	assert.Len(t, client.rest(), rounds)
}

func TestAClientMayWriteBeforeItReads(t *testing.T) {
	srv, _ := composeLab(t, mount.Options{})
	in, requests := io.Pipe()
	replies, out := io.Pipe()
	go func() { out.CloseWithError(srv.ServeStreams(t.Context(), in, out)) }()
	fmt.Fprintln(requests, request(`"first"`, "ping", ""))
	for id := range 99 {
		fmt.Fprintln(requests, call(id, "lab_whoami", "{}"))
	}
	assert.Len(t, newStream(t, requests, replies).rest(), 100)
}
