package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/credential"
)

const maxPages = 10_000

// source is an upstream as a [connector.Source].
type source struct {
	opts *Options
	pool *pool

	mu       sync.Mutex
	watchers map[*time.Ticker]func()
}

func newSource(opts *Options, up upstream) *source {
	src := &source{opts: opts, watchers: map[*time.Ticker]func(){}}
	src.pool = newPool(opts, up, src.changed)
	return src
}

// Watch polls as well as listens: many upstreams announce nothing, and any may
// have changed while its stream was down.
func (src *source) Watch(changed func()) (stop func()) {
	poll := time.NewTicker(src.opts.PollInterval)
	src.mu.Lock()
	defer src.mu.Unlock()
	src.watchers[poll] = changed
	ctx, cancel := context.WithCancel(src.pool.ctx)
	go func() {
		for {
			select {
			case <-poll.C:
				changed()
			case <-ctx.Done():
				return
			}
		}
	}()
	return func() {
		cancel()
		src.mu.Lock()
		defer src.mu.Unlock()
		delete(src.watchers, poll)
	}
}

func (src *source) changed() {
	src.mu.Lock()
	defer src.mu.Unlock()
	for _, changed := range src.watchers {
		changed()
	}
}

func (src *source) Close() error {
	src.pool.close()
	return nil
}

// List gives errors in full, since only the host sees them.
func (src *source) List(ctx context.Context, call *connector.Call) ([]connector.Tool, error) {
	if deadline, ok := ctx.Deadline(); ok {
		// Give up just before the host does, to be able to tell it why.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/50*49)
		defer cancel()
	}
	use := usage{token: call.Credential.Token, renew: call.Renew, lister: call.ConnectorID, repeatable: true}
	if use.token.IsZero() && src.opts.ListCredential != nil {
		use.renew = func(ctx context.Context, rejected credential.Secret) (credential.Credential, error) {
			return src.opts.ListCredential(ctx, call.ConnectorID, credential.Request{Scopes: src.opts.Auth.Scopes, Rejected: rejected})
		}
		found, err := use.renew(ctx, credential.Secret{})
		if err != nil {
			return nil, fmt.Errorf("resolving the list credential: %w", err)
		}
		use.token = found.Token
	}
	entries, err := withSession(ctx, src.pool, use, func(s *session) ([]json.RawMessage, error) { return s.listTools(ctx) })
	if err != nil {
		return nil, src.explainListing(err, use.token)
	}
	tools := make([]connector.Tool, 0, len(entries))
	for _, entry := range entries {
		tools = append(tools, src.tool(entry))
	}
	return tools, nil
}

func (src *source) explainListing(err error, token credential.Secret) error {
	switch {
	case !token.IsZero():
	case src.opts.Auth.Type == connector.AuthNone && isUnauthorized(err):
		return fmt.Errorf("%w; it needs a credential, and the connector has none", err)
	case src.opts.Auth.Type != connector.AuthNone && (isUnauthorized(err) || src.opts.URL == ""):
		return fmt.Errorf("%w; it was given no token, because tools are listed as the host and never as a caller: "+
			"if it needs one, give the host its own credential or a list credential", err)
	}
	return err
}

// listTools reads every page of the upstream's list.
func (s *session) listTools(ctx context.Context) (entries []json.RawMessage, _ error) {
	s.subscribe()
	var cursor string
	seen, size := map[string]bool{}, 0
	for len(seen) < maxPages {
		raw, err := s.request(ctx, request{method: mcp.MethodToolsList, params: params{Cursor: cursor}})
		if refusal, ok := errors.AsType[*rpcError](err); ok && refusal.Code == mcp.METHOD_NOT_FOUND && s.capabilities.Tools == nil {
			return nil, nil // It serves only resources or prompts.
		} else if err != nil {
			return nil, err
		}
		var page struct {
			Tools      []json.RawMessage `json:"tools"`
			NextCursor string            `json:"nextCursor"`
		}
		if err := decode(raw, &page); err != nil {
			return nil, fmt.Errorf("the upstream's tool list is malformed: %w", err)
		}
		entries, cursor = append(entries, page.Tools...), page.NextCursor
		switch size += len(raw); {
		case size > s.opts.MaxMessageBytes:
			return nil, fmt.Errorf("the upstream's tool list is over %d bytes", s.opts.MaxMessageBytes)
		case cursor == "":
			return entries, nil
		case seen[cursor]:
			return nil, errors.New("the upstream's tool list never ends: it repeats a cursor")
		}
		seen[cursor] = true
	}
	return nil, fmt.Errorf("the upstream's tool list is over %d pages", maxPages)
}
