package exchange_test

import (
	"context"
	"fmt"
	"log"

	"github.com/mcp-connectors/mcp-connectors/credential"
	"github.com/mcp-connectors/mcp-connectors/credential/exchange"
)

// The CRM sees each caller as themselves, and the status page has one fixed token.
func ExampleCallerToken() {
	clientSecret, statusToken := "read-me-from-a-secret-store", "and-me-too"
	perCaller, err := exchange.CallerToken(exchange.Config{
		Issuer:       "https://login.example.com",
		ClientID:     "tools",
		ClientSecret: credential.NewSecret(clientSecret),
		Connectors:   map[string]exchange.Target{"crm": {Audience: "crm-api", Scopes: []string{"contacts"}}},
	})
	if err != nil {
		log.Fatal(err)
	}
	credentials := credential.Chain(perCaller, credential.Fixed(map[string]string{"status": statusToken}))

	for _, id := range []string{"status", "crm"} {
		found, err := credentials(context.Background(), id, credential.Request{}) // Nobody is signed in.
		fmt.Println(id, !found.Token.IsZero(), err)
	}
	// Output:
	// status true <nil>
	// crm false no credential: the caller has no token to exchange
}
