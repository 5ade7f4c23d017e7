package connect_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/credential"
	"github.com/mcp-connectors/mcp-connectors/mount"
)

// BenchmarkGrantAgainstFixedToken calls a tool that does nothing, with no
// authentication or audit to hide the difference behind. The two servers take
// short turns, so that whatever else the machine does falls on both.
func BenchmarkGrantAgainstFixedToken(b *testing.B) {
	w := newWorld(b)
	r, req := w.start(), w.request("alice")
	token := r.connect("alice")
	fixed := credential.Resolver(func(context.Context, string, credential.Request) (credential.Credential, error) {
		return credential.Credential{Token: token}, nil
	})
	forge := connector.MustDefine(connector.Definition{
		ID: "forge", Auth: connector.Auth{Type: connector.AuthOAuth, Scopes: req.Scopes}, Origins: req.Origins,
		Tools: []connector.Tool{{
			Name: "ping", Description: "Answer.", ReadOnly: true,
			Handler: connector.Func(func(context.Context, *connector.Call, struct{}) (string, error) { return "pong", nil }),
		}},
	})
	for name, caller := range map[string]func(*testing.B, *mount.Server, credential.Caller) func(){"in-process": callInProcess, "http": callOverHTTP} {
		b.Run(name, func(b *testing.B) {
			var calls [2]func()
			for i, resolver := range []credential.Resolver{fixed, r.Resolve} {
				srv, err := mount.Compose([]*connector.Connector{forge}, &mount.Options{Credentials: resolver, Limits: mount.Limits{CallerRate: 1e9}})
				require.NoError(b, err)
				calls[i] = caller(b, srv, req.Caller)
			}
			const turn = 20
			var spent [2]time.Duration
			for b.Loop() {
				for i, call := range calls {
					began := time.Now()
					for range turn {
						call()
					}
					spent[i] += time.Since(began)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(spent[0])/float64(b.N*turn), "ns/fixed")
			b.ReportMetric(float64(spent[1])/float64(b.N*turn), "ns/grant")
			b.ReportMetric(float64(spent[1])/float64(spent[0]), "ratio")
		})
	}
}

func callInProcess(b *testing.B, srv *mount.Server, caller credential.Caller) func() {
	ctx := mount.WithCaller(b.Context(), caller)
	return func() {
		if _, err := srv.Call(ctx, "forge_ping", []byte(`{}`), nil); err != nil {
			b.Fatal(err)
		}
	}
}

func callOverHTTP(b *testing.B, srv *mount.Server, caller credential.Caller) func() {
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		srv.ServeHTTP(w, r.WithContext(mount.WithCaller(r.Context(), caller)))
	}))
	b.Cleanup(web.Close)
	return func() {
		resp, err := web.Client().Post(web.URL, "application/json",
			strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"forge_ping","arguments":{}}}`))
		require.NoError(b, err)
		defer resp.Body.Close()
		if body, _ := io.ReadAll(resp.Body); !strings.Contains(string(body), "pong") {
			b.Fatalf("%s", body)
		}
	}
}
