package mount_test

import (
	"context"
	"flag"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/mcp-connectors/mcp-connectors/mount"
)

var soakCalls = flag.Int("soak-calls", 10_000, "how many calls TestSoak makes in all")

// soakCall draws a call and what its reply must hold. A call that is to be cancelled wants nothing.
func soakCall(random *rand.Rand, id int) (line, want string) {
	meta := [][]string{nil, {modernMeta}}[random.IntN(2)]
	switch n := random.IntN(100); {
	case n < 2:
		return call(id, "lab_wait", "{}", meta...), ""
	case n < 7:
		return call(id, "lab_panic", "{}", meta...), `\"error\":\"internal\"`
	case n < 12:
		return call(id, "lab_nope", "{}", meta...), "not found"
	case n < 30:
		return call(id, "lab_echo", `{"text":7}`, meta...), "Input validation error"
	}
	arguments := `{"text":"` + strconv.Itoa(id) + `"}`
	return call(id, "lab_echo", arguments, meta...), `"structuredContent":` + arguments
}

func TestSoak(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	var audited atomic.Int64
	srv, lab := composeLab(t, mount.Options{Audit: func(context.Context, mount.Event) { audited.Add(1) }})
	web := serve(t, srv)
	defer web.Close()
	web.Client().Transport.(*http.Transport).MaxIdleConnsPerHost = 16
	client := connectOnLoopback(t, srv)

	const rounds = 10
	each := *soakCalls / rounds / 2
	var settled int64
	for round := range rounds {
		soakStream(t, client, round*each, each)
		soakHTTP(t, web.Client(), web.URL, lab, round*each, each)
		require.Eventually(t, func() bool { return audited.Load() == int64(2*each*(round+1)) }, patience, time.Millisecond)
		heap := liveHeap()
		t.Logf("%d calls: %d KB of heap", audited.Load(), heap>>10)
		if round == 1 {
			settled = heap
		} else if round > 1 {
			assert.Less(t, heap-settled, int64(1<<20))
		}
	}
	assert.Empty(t, client.rest())
}

func connectOnLoopback(t *testing.T, srv *mount.Server) *stream {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	client, err := net.Dial("tcp", listener.Addr().String())
	require.NoError(t, err)
	t.Cleanup(func() { client.Close() })
	server, err := listener.Accept()
	require.NoError(t, err)
	go func() {
		defer server.Close()
		assert.NoError(t, srv.ServeStreams(t.Context(), server, server))
	}()
	return newStream(t, halfCloser{client.(*net.TCPConn)}, client)
}

type halfCloser struct{ *net.TCPConn }

func (c halfCloser) Close() error { return c.CloseWrite() }

func soakStream(t *testing.T, client *stream, first, count int) {
	random := rand.New(rand.NewPCG(1, uint64(first)))
	awaited := map[string]string{}
	for id := first; id < first+count || len(awaited) > 0; {
		if id < first+count && len(awaited) < 64 {
			if line, want := soakCall(random, id); want == "" {
				client.send(line, cancellation(id))
			} else {
				awaited[strconv.Itoa(id)] = want
				client.send(line)
			}
			id++
			continue
		}
		reply := client.next()
		want, ok := awaited[string(reply.ID)]
		require.True(t, ok && strings.Contains(reply.raw, want), "a wrong, second or cancelled reply: %s", reply.raw)
		delete(awaited, string(reply.ID))
	}
}

func soakHTTP(t *testing.T, client *http.Client, url string, lab *lab, first, count int) {
	const workers = 8
	for len(lab.entered) > 0 {
		<-lab.entered
	}
	var cancelling sync.Mutex // One at a time, so that lab.entered tells whose call has begun.
	var running sync.WaitGroup
	for worker := range workers {
		running.Go(func() {
			random := rand.New(rand.NewPCG(uint64(2+worker), uint64(first)))
			for id := first + worker; id < first+count && !t.Failed(); id += workers {
				line, want := soakCall(random, id)
				ctx, cancel := context.WithTimeout(t.Context(), patience)
				if want == "" {
					cancelling.Lock()
					go func() { <-lab.entered; cancel(); cancelling.Unlock() }()
				}
				if response, err := client.Do(post(ctx, url, line)); err != nil {
					assert.Empty(t, want, err)
				} else {
					body, _ := io.ReadAll(response.Body)
					response.Body.Close()
					assert.True(t, want != "" && strings.Contains(string(body), want), "%s", body)
				}
				cancel()
			}
		})
	}
	running.Wait()
}

func TestCostGrowsInStepWithSize(t *testing.T) {
	srv := compose(t, mount.Options{}, define("a", rawTool("raw", `{"properties":{"list":{"type":"array","items":{"type":"integer","minimum":0}}}}`)))
	for name, item := range map[string]string{"valid": `1,`, "repaired": `"1",`, "invalid": `-1,`} {
		t.Run(name, func(t *testing.T) {
			cost := func(items int) float64 {
				line := call(1, "a_raw", `{"list":[`+strings.Repeat(item, items)+`1]}`)
				liveHeap() // Empty the pools, so that both sizes start alike.
				return float64(allocated(func() {
					require.NoError(t, srv.ServeStreams(t.Context(), strings.NewReader(line), io.Discard))
				}))
			}
			assert.Less(t, cost(200_000)/cost(20_000), 15.0)
		})
	}
}
