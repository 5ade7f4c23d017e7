package oauth_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/credential"
	"github.com/mcp-connectors/mcp-connectors/mount"
	"github.com/mcp-connectors/mcp-connectors/mount/oauth"
)

var notes = connector.MustDefine(connector.Definition{ID: "notes", Tools: []connector.Tool{{
	Name: "add", Description: "Add a note.",
	Handler: connector.Func(func(_ context.Context, call *connector.Call, _ struct{}) (string, error) {
		return "added by " + call.Caller.Subject, nil
	}),
}}})

// A client without a token is told where to find out how to get one.
func Example() {
	auth, err := oauth.New(oauth.Config{
		URL:    "https://tools.example.com/mcp",
		Issuer: "https://login.example.com",
	})
	if err != nil {
		log.Fatal(err)
	}
	srv, err := mount.Compose([]*connector.Connector{notes}, &mount.Options{Auth: auth})
	if err != nil {
		log.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.Handle("/mcp", srv)
	mux.Handle("/.well-known/", srv)

	w := httptest.NewRecorder()
	mux.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "/mcp", nil))
	fmt.Println(w.Code, w.Header().Get("WWW-Authenticate"))
	// Output: 401 Bearer resource_metadata="https://tools.example.com/.well-known/oauth-protected-resource/mcp"
}

// Scopes limit what a client may do for its user. Policy limits the user.
func Example_policy() {
	opts := &mount.Options{
		Scopes: map[string]mount.Scopes{
			"notes": {All: []string{"notes"}, Tools: map[string][]string{"add": {"notes:write"}}},
		},
		Policy: func(_ context.Context, caller credential.Caller, tool mount.Tool) bool {
			groups, _ := caller.Claims["groups"].([]any)
			return tool.ReadOnly || slices.Contains(groups, "editors")
		},
	}
	srv, err := mount.Compose([]*connector.Connector{notes}, opts)
	if err != nil {
		log.Fatal(err)
	}
	for _, group := range []string{"guests", "editors"} {
		caller := credential.Caller{Subject: "alice", Scopes: []string{"notes"}, Claims: map[string]any{"groups": []any{group}}}
		_, err := srv.Call(mount.WithCaller(context.Background(), caller), "notes_add", nil, nil)
		fmt.Println(group, connector.CodeOf(err))
	}
	// Output:
	// guests tool_unavailable
	// editors forbidden
}

func ExampleAPIKeys() {
	aliceKey := "read-me-from-a-secret-store"
	auth, err := oauth.APIKeys(
		oauth.APIKey{Subject: "alice", Key: credential.NewSecret(aliceKey), Scopes: []string{"notes"}},
	)
	if err != nil {
		log.Fatal(err)
	}
	srv, err := mount.Compose([]*connector.Connector{notes}, &mount.Options{
		Auth:  auth,
		Audit: mount.LogAudit(slog.New(slog.NewJSONHandler(os.Stderr, nil))),
	})
	if err != nil {
		log.Fatal(err)
	}
	w := httptest.NewRecorder()
	srv.ServeHTTP(w, request("notes_add", aliceKey))
	fmt.Println(w.Body)
	// Output: {"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"added by alice"}]}}
}
