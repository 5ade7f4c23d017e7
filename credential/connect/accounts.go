package connect

import (
	"context"
	"fmt"
	"time"

	"github.com/mcp-connectors/mcp-connectors/credential"
	"github.com/mcp-connectors/mcp-connectors/credential/connect/internal/store"
)

// Account is a stored grant, without its tokens.
type Account struct {
	ConnectorID string
	// Name is the upstream's, or the id again if the connector is no longer configured.
	Name string
	// Scopes are those that the upstream granted, or if it did not say, those that
	// were asked for. Missing were asked for and are not among them: the person left
	// them out, or the upstream names them otherwise.
	Scopes, Missing []string
	Connected       time.Time
}

// List returns the accounts that caller has connected, by connector id. On one
// person's machine, caller is the zero Caller.
func (a *Accounts) List(ctx context.Context, caller credential.Caller) ([]Account, error) {
	person, err := a.people.ofCaller(caller)
	if err != nil {
		return nil, fmt.Errorf("connect: %w", err)
	}
	return a.list(ctx, person)
}

// Disconnect deletes caller's grant for a connector, if there is one. It takes
// effect here at once, and in other processes within 5 s. The upstream is not told.
func (a *Accounts) Disconnect(ctx context.Context, caller credential.Caller, id string) error {
	person, err := a.people.ofCaller(caller)
	if err != nil {
		return fmt.Errorf("connect: %w", err)
	}
	return a.disconnect(ctx, keyOf(person, id))
}

func (a *Accounts) list(ctx context.Context, person owner) ([]Account, error) {
	rows, err := a.vault.store.Grants(ctx, string(person))
	if err != nil {
		return nil, storeError(err)
	}
	var accounts []Account
	for _, row := range rows {
		g, err := a.vault.open(row)
		if err != nil {
			return nil, err
		}
		if g != nil {
			granted, missing := g.scopes()
			accounts = append(accounts, Account{row.Connector, a.nameOf(row.Connector), granted, missing, g.Connected})
		}
	}
	return accounts, nil
}

func (a *Accounts) nameOf(id string) string {
	if up := a.upstreams[id]; up != nil {
		return up.Name
	}
	return id
}

func (a *Accounts) disconnect(ctx context.Context, key store.Key) error {
	defer a.vault.cache.forget(key)
	if err := a.vault.store.Delete(ctx, key); err != nil {
		return storeError(err)
	}
	a.logger.InfoContext(ctx, "account disconnected", "connector", key.Connector, "owner", key.Owner)
	return nil
}
