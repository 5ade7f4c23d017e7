// Package host turns a configuration into a running server, with the
// credentials, store, audit and telemetry that it asks for.
package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/mcp-connectors/mcp-connectors/cmd/mcp-connectors/internal/config"
	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/credential/connect"
	"github.com/mcp-connectors/mcp-connectors/mount"
	"github.com/mcp-connectors/mcp-connectors/mount/lock"
)

// Host holds what a configuration describes. Nothing is started, opened or read
// from the environment before it is needed, so that listing tools takes no secret.
type Host struct {
	File *config.File
	// Connectors are those that [Host.Start] mounts.
	Connectors []*connector.Connector
	// Server is set by [Host.Start].
	Server *mount.Server

	opts     Options
	accounts func() (*connect.Accounts, error)
	defined  map[string]defined
	closers  closers
	// storeUse is set before accounts is first called.
	storeUse storeUse
}

// defined is a connector, its part of the file, and the source of its credential.
type defined struct {
	connector *connector.Connector
	entry     *config.Connector
	source    source
}

// Options say how a host is run.
type Options struct {
	// HTTP says that callers are identified as File.Auth says. Otherwise the one
	// caller is the operator.
	HTTP    bool
	Version string
	Logger  *slog.Logger
	// Console gets the telemetry that is to be printed.
	Console io.Writer
}

// New defines the file's connectors. The error lists every problem with its line.
func New(ctx context.Context, file *config.File, opts Options) (*Host, error) {
	h := &Host{File: file, opts: opts, defined: map[string]defined{}}
	h.accounts = sync.OnceValues(func() (*connect.Accounts, error) { return h.openAccounts(ctx) })
	var problems []error
	for i := range file.Connectors {
		entry := &file.Connectors[i]
		c, err := h.define(entry)
		h.Connectors, problems = append(h.Connectors, c), append(problems, file.At(entry.Line, err))
		h.defined[entry.MountedID()] = defined{c, entry, h.source(entry)}
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	return h, nil
}

// Narrow keeps only some connectors from here on, and reports whether it found any. If not, it keeps all.
func (h *Host) Narrow(keep func(*connector.Connector) bool) bool {
	found := slices.ContainsFunc(h.Connectors, keep)
	h.Connectors = slices.DeleteFunc(h.Connectors, func(c *connector.Connector) bool { return found && !keep(c) })
	return found
}

// Purpose says how much of the configuration a server needs.
type Purpose int

// Each purpose adds to the one before.
const (
	Review Purpose = iota // Every tool is published, whatever the lock says.
	List                  // The lock applies.
	Call                  // Calls are audited and traced.
	Serve                 // The store and the client secrets must be usable from the start.
)

// Start composes the server, which starts the upstreams.
func (h *Host) Start(ctx context.Context, purpose Purpose) error {
	file, limits := h.File, h.File.Limits
	opts := &mount.Options{
		Name: cmp.Or(file.Name, "mcp-connectors"), Version: h.opts.Version, Instructions: file.Instructions,
		ReadOnly: file.ReadOnly, Credentials: h.resolve, Scopes: map[string]mount.Scopes{}, Logger: h.opts.Logger,
		AllowedOrigins: file.AllowedOrigins, AllowedHosts: file.AllowedHosts,
		Limits: mount.Limits{
			MessageBytes: limits.MessageBytes, ResultBytes: limits.ResultBytes, Depth: limits.Depth,
			Calls: limits.Calls, CallerCalls: limits.CallerCalls, CallerRate: limits.CallerRate,
			CallTimeout: limits.CallTimeout, ShutdownTimeout: limits.ShutdownTimeout,
		},
	}
	for _, c := range h.Connectors {
		entry := h.defined[c.ID()].entry
		opts.Scopes[c.ID()] = mount.Scopes{All: entry.Scopes, Tools: entry.ToolScopes}
		if entry.Use == config.Remote {
			opts.Limits.ListTimeout = max(opts.Limits.ListTimeout, startTimeout(entry))
		}
	}

	var problems []error
	if purpose >= List {
		locked, err := h.Lock()
		if problems = append(problems, err); locked != nil {
			opts.Admit = locked.Admit
		}
	}
	if purpose >= Serve {
		h.storeUse = ownStore
		problems = append(problems, h.prepareSources())
	}
	if purpose >= Serve && h.protected() {
		auth, err := h.authenticator()
		opts.Auth, problems = auth, append(problems, err)
	}
	if purpose >= Call {
		problems = append(problems, h.addAudit(opts), h.addTelemetry(ctx, opts))
	}
	err := errors.Join(problems...)
	if err == nil {
		h.Server, err = mount.Compose(h.Connectors, opts)
	}
	return err
}

// Close ends the upstreams, and then flushes and closes all else.
func (h *Host) Close() error {
	var err error
	if h.Server != nil {
		err = h.Server.Close()
	}
	return errors.Join(err, h.closers.close())
}

// Lock returns the configuration's lock, or nil if it has none.
func (h *Host) Lock() (*lock.Lock, error) {
	if h.File.Path == "" {
		return nil, nil
	}
	locked, err := lock.Read(h.File.LockPath())
	switch {
	case errors.Is(err, os.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("%w; restore it, or delete it, run `%s` and review the whole new one", err, h.Command("lock"))
	}
	return locked, nil
}

func (h *Host) addAudit(opts *mount.Options) error {
	if h.File.Audit == "" {
		return nil
	}
	file, err := os.OpenFile(h.File.Audit, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return fmt.Errorf("the audit cannot be written: %w", err)
	}
	h.closers.add(file.Close)
	opts.Audit = mount.LogAudit(slog.New(slog.NewJSONHandler(file, nil)))
	return nil
}

func startTimeout(entry *config.Connector) time.Duration {
	return cmp.Or(entry.StartTimeout, 10*time.Second)
}
