package credential_test

import (
	"context"
	"fmt"

	"github.com/mcp-connectors/mcp-connectors/credential"
)

func ExampleChain() {
	resolver := credential.Chain(
		credential.Env(map[string]string{"tracker": "ACME_TRACKER_TOKEN"}),
		credential.File(map[string]string{"wiki": "/run/secrets/wiki"}),
		credential.EnvHints("github"), // This connector may name its own variable.
		credential.Fixed(map[string]string{"library": "demo-token"}),
	)

	found, err := resolver(context.Background(), "library", credential.Request{})
	fmt.Println(found.Token, found.Token.Reveal(), err)
	// Output: [redacted] demo-token <nil>
}

func ExampleResolver() {
	tokens := map[string]string{} // by connector and caller, as a vault might keep them

	var perCaller credential.Resolver = func(_ context.Context, id string, req credential.Request) (credential.Credential, error) {
		token, ok := tokens[id+" "+req.Caller.Key()]
		if !ok {
			return credential.Credential{}, credential.ErrNotFound
		}
		return credential.Credential{Token: credential.NewSecret(token)}, nil
	}

	_, err := perCaller(context.Background(), "library", credential.Request{})
	fmt.Println(err)
	// Output: no credential
}
