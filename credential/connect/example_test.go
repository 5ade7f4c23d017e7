package connect_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"os"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/credential"
	"github.com/mcp-connectors/mcp-connectors/credential/connect"
)

var drive *connector.Connector

func ExampleAccounts_Login() {
	ctx := context.Background()
	db, err := sql.Open("sqlite", "grants.db")
	if err != nil {
		log.Fatal(err)
	}
	accounts, err := connect.New(ctx, connect.Config{
		DB: db, Keys: []credential.Secret{credential.NewSecret(os.Getenv("STORE_KEY"))},
		Upstreams: map[string]connect.Upstream{
			"google-drive": connect.Google(os.Getenv("DRIVE_CLIENT_ID"), credential.NewSecret(os.Getenv("DRIVE_SECRET"))),
		},
		LoginCommand: "mytool login",
	})
	if err != nil {
		log.Fatal(err)
	}
	defer accounts.Close()

	declared := drive.Definition()
	err = accounts.Login(ctx, declared.ID, connect.LoginOptions{
		Scopes: declared.Auth.Scopes, Origins: declared.Origins,
		Open: func(url string) error {
			_, err := fmt.Println("Open this in a browser:", url)
			return err
		},
	})
	if err != nil {
		log.Print(err)
	}
}
