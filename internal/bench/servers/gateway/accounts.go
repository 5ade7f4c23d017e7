package main

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/base64"
	"net/http"

	_ "modernc.org/sqlite"

	"github.com/mcp-connectors/mcp-connectors/credential"
	"github.com/mcp-connectors/mcp-connectors/credential/connect"
	"github.com/mcp-connectors/mcp-connectors/internal/bench/launch"
	"github.com/mcp-connectors/mcp-connectors/internal/bench/ourtools"
	"github.com/mcp-connectors/mcp-connectors/internal/oauthtest"
)

// accounts keeps grants in SQLite, with the issuer as the upstream too. Over HTTP
// each caller connects through the pages. On stdio the one user logs in here.
func (g *gateway) accounts(transport launch.Transport) (*connect.Accounts, error) {
	db, err := sql.Open("sqlite", "grants.db")
	if err != nil {
		return nil, err
	}
	key := make([]byte, 32)
	rand.Read(key)
	ctx, secret := context.Background(), credential.NewSecret(oauthtest.ClientSecret)
	config := connect.Config{
		DB: db, Keys: []credential.Secret{credential.NewSecret(base64.StdEncoding.EncodeToString(key))},
		Upstreams: map[string]connect.Upstream{ourtools.ID: {
			ClientID: oauthtest.ClientID, ClientSecret: secret, AuthURL: g.issuer + "/authorize", TokenURL: g.issuer + "/token",
		}},
	}
	if transport == launch.HTTP {
		config.URL, config.Issuer, config.ClientID, config.ClientSecret = g.origin+"/connect", g.issuer, oauthtest.ClientID, secret
		return connect.New(ctx, config)
	}
	accounts, err := connect.New(ctx, config)
	if err != nil {
		return nil, err
	}
	return accounts, accounts.Login(ctx, ourtools.ID, connect.LoginOptions{Open: func(url string) error {
		page, err := http.Get(url)
		if err != nil {
			return err
		}
		return page.Body.Close()
	}})
}
