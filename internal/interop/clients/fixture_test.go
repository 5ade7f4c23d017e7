package clients_test

import (
	"context"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"

	"github.com/mcp-connectors/mcp-connectors/internal/interop/harness"
)

const fullOrder = `{
	"ref": "A1", "sent": "2026-09-03T10:00:00+02:00", "speed": "fast", "copies": 255, "weight": 0.1,
	"serial": 9007199254740991, "fragile": false, "tags": ["x < 3", "naïve 🙂"], "counts": {"a b": 1},
	"to": {"city": "Oslo", "floor": -2}, "stops": [{"city": "Lund"}], "depots": {"north": {"city": "Alta"}},
	"extra": {"any": [1, "two", null]}, "raw": [true], "seal": "AAEC", "sender": "192.0.2.1"
}`

// zeroReceipt is a struct's zero value, with the given collections.
func zeroReceipt(collections string) string {
	return `{` + collections + `, "ref": "", "fragile": null, "tags": [], "counts": {}, "to": null, "from": {"city": ""},
		"extra": null, "raw": null, "seal": "", "sent": "0001-01-01T00:00:00Z", "received": null, "sender": "", "speed": null}`
}

func TestTypesAndErrors(t *testing.T) {
	eachClientOfFixture(t, allClients(), func(t *testing.T, c client, to server) {
		tools := meet(t, c, to,
			expect("types_echo", fullOrder, structured(fullOrder)),
			expect("types_echo", `{"ref":"B2"}`, structured(`{"ref":"B2","speed":"slow","copies":3}`)),
			expect("types_zero", `{}`, structured(zeroReceipt(`"grid": [], "stops": [], "depots": {}`))),
			expect("types_holes", `{}`, structured(zeroReceipt(`"grid": [[]], "stops": [null], "depots": {"north": null}`))),
			expect("types_spoilt", `{}`, thrown(`ref must be string|^validating `)),
			expect("types_list", `{}`, func(t *testing.T, r result) { assert.JSONEq(t, `[{"city":"Oslo"}]`, text(t, r)) }),
			expect("types_media", `{}`, func(t *testing.T, r result) {
				assert.Equal(t, []struct{ Type, Text string }{
					{"text", "x < 3 && y > 1"}, {"image", ""}, {"audio", ""}, {"resource", ""}, {"resource_link", ""},
				}, r.Content)
			}),
			expect("types_echo", `{"ref":"A1","copies":256}`, failure("Input validation error: Invalid arguments for tool types_echo: copies")),
			expect("life_fail", `{}`, failure(`{"ok":false,"error":"not_found","reason":"no such order"}`)),
			expect("life_panic", `{}`, failure(`{"ok":false,"error":"internal"`)),
			expect("life_missing", `{}`, thrown(`life_missing'? not found`)),
		)
		assert.Equal(t, []string{
			"life_count", "life_fail", "life_hang", "life_panic", "life_why",
			"types_echo", "types_holes", "types_list", "types_media", "types_spoilt", "types_zero",
		}, tools)
	})
}

func TestProgressAndCancellation(t *testing.T) {
	eachClientOfFixture(t, sdks(), func(t *testing.T, c client, to server) {
		meet(t, c, to,
			expectation{call{Name: "life_hang", Cancel: true}, func(t *testing.T, r result) {
				assert.Equal(t, []float64{1, 2, 3}, r.Progress)
				assert.Regexp(t, "context canceled|aborted", r.Thrown)
			}},
			expectation{call{Name: "life_why"}, structured(`{"said":"context canceled"}`)},
			expectation{call{Name: "life_count"}, structured(`{"said":"counted"}`)},
		)
	})
}

// Three streams of one client are open at once, and each has its own progress.
func TestOverlappingCalls(t *testing.T) {
	for _, revision := range []string{legacy, modern} {
		t.Run(revision, func(t *testing.T) {
			to := server{URL: serveFixture(t, harness.Build(t, fixtureFolder))}
			started := make(chan any, 3)
			session := connectGoSDK(t, to, revision, func(p *mcp.ProgressNotificationParams) {
				if p.Progress == p.Total {
					started <- p.ProgressToken
				}
			})
			ctx, cancel := context.WithCancel(t.Context())
			var calls sync.WaitGroup
			for _, token := range []string{"a", "b", "c"} {
				calls.Go(func() {
					params := &mcp.CallToolParams{Name: "life_hang"}
					params.SetProgressToken(token)
					_, err := session.CallTool(ctx, params)
					if !assert.ErrorIs(t, err, context.Canceled) {
						started <- err
					}
				})
			}
			assert.ElementsMatch(t, []any{"a", "b", "c"}, []any{<-started, <-started, <-started})
			cancel()
			calls.Wait()
		})
	}
}
