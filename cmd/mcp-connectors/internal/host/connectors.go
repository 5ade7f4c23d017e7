package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-connectors/mcp-connectors/cmd/mcp-connectors/internal/config"
	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/connectors/github"
	"github.com/mcp-connectors/mcp-connectors/connectors/googledrive"
	"github.com/mcp-connectors/mcp-connectors/connectors/northstar"
	"github.com/mcp-connectors/mcp-connectors/connectors/remote"
	"github.com/mcp-connectors/mcp-connectors/examples/library"
)

// Demo returns a host whose connectors need no configuration, credential or network.
func Demo(ctx context.Context, opts Options) (*Host, error) {
	h, err := New(ctx, &config.File{Name: "demo", Connectors: []config.Connector{{Use: config.Northstar, Profile: string(northstar.Lab)}}}, opts)
	if err == nil {
		h.Connectors = append(h.Connectors, library.Connector)
		h.defined[library.Connector.ID()] = defined{library.Connector, &config.Connector{}, h.source(&config.Connector{})}
	}
	return h, err
}

func (h *Host) define(entry *config.Connector) (c *connector.Connector, err error) {
	switch entry.Use {
	case config.Northstar:
		c, err = northstar.New(northstar.Profile(entry.Profile))
	case config.GitHub:
		c, err = github.New(&github.Options{BaseURL: entry.BaseURL})
	case config.Drive:
		c, err = h.drive(entry)
	case config.Remote:
		c, err = remote.New(h.remoteOptions(entry))
	}
	if err != nil {
		return nil, err
	}
	shape := connector.Shape{
		ID: entry.ID, Tools: entry.Tools, ReadOnly: entry.ReadOnly,
		Descriptions: entry.Descriptions, Bind: map[string]any{}, Unbound: entry.Unbound,
	}
	for name, value := range entry.Bind {
		shape.Bind[name] = value
	}
	if c, err = c.Shape(shape); err != nil || entry.Use == config.Remote {
		return c, explainShape(err)
	}
	return c, checkToolScopes(entry, c.Definition().Tools)
}

var unquoted = regexp.MustCompile(`^bind: .*expected a string.*, got a (number|boolean)$`)

// explainShape gives a bad bound value once, however many tools it spoils, and with advice that fits a file.
func explainShape(err error) error {
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		return err
	}
	var told []error
	seen := map[string]bool{}
	for _, part := range joined.Unwrap() {
		if problem, ok := errors.AsType[*connector.Problem](part); ok && strings.HasPrefix(problem.Err.Error(), "bind: ") {
			text := problem.Err.Error()
			if seen[text] {
				continue
			}
			if seen[text] = true; unquoted.MatchString(text) {
				part = fmt.Errorf("%w; if it is meant as text, quote it", part)
			}
		}
		told = append(told, part)
	}
	return errors.Join(told...)
}

// drive asks people for write access only if a tool that writes will be mounted.
func (h *Host) drive(entry *config.Connector) (*connector.Connector, error) {
	full, err := googledrive.New(&googledrive.Options{BaseURL: entry.BaseURL, AllowPublicSharing: entry.AllowPublicSharing})
	writes := func(tool connector.Tool) bool {
		return !tool.ReadOnly && !entry.ReadOnly && !h.File.ReadOnly && (entry.Tools == nil || slices.Contains(entry.Tools, tool.Name))
	}
	if err != nil || slices.ContainsFunc(full.Definition().Tools, writes) {
		return full, err
	}
	reader, err := googledrive.New(&googledrive.Options{BaseURL: entry.BaseURL, ReadOnly: true})
	if err != nil {
		return nil, err
	}
	def := reader.Definition()
	def.Tools = full.Definition().Tools // The file may still name those that readOnly drops.
	return connector.Define(def)
}

// checkToolScopes says in the file's terms what Compose would refuse.
func checkToolScopes(entry *config.Connector, tools []connector.Tool) (err error) {
	var names []string
	for _, tool := range tools {
		names = append(names, tool.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(entry.ToolScopes)) {
		if !slices.Contains(names, name) {
			err = errors.Join(err, fmt.Errorf("toolScopes names %q, which is not mounted; the tools are %s", name, strings.Join(names, ", ")))
		}
	}
	return err
}

func (h *Host) remoteOptions(entry *config.Connector) remote.Options {
	opts := remote.Options{
		ID: entry.ID, Instructions: entry.Instructions, Command: entry.Command, Env: entry.Env, URL: entry.URL,
		Timeout: startTimeout(entry), Logger: h.opts.Logger,
	}
	if entry.Command != nil {
		opts.Dir = cmp.Or(entry.Dir, h.File.Dir)
	}
	if entry.ListCredential != nil {
		opts.ListCredential = tokenResolver(entry.ID, entry.ListCredential)
	}
	cred := entry.Credential
	if cred == nil {
		return opts
	}
	opts.Auth = connector.Auth{Type: connector.AuthOAuth, Header: cred.Header}
	switch grant := cmp.Or(cred.Exchange, cred.ClientCredentials); {
	case cred.Connect != nil:
		opts.Auth.Scopes = cred.Connect.Scopes
	case grant != nil:
		opts.Auth.Scopes = grant.Scopes
	default:
		opts.Auth.Type = connector.AuthPAT
	}
	if entry.Command != nil {
		opts.CredentialEnv = cred.As
	}
	return opts
}

var plainWord = regexp.MustCompile(`^[\w./-]+$`)

// Command returns a subcommand on this configuration, as it would be typed into a shell.
func (h *Host) Command(name string) string {
	path := h.File.Path
	if !plainWord.MatchString(path) {
		path = "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
	}
	return "mcp-connectors " + name + " --config " + path
}
