package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcp-connectors/mcp-connectors/cmd/mcp-connectors/internal/config"
	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/credential"
	"github.com/mcp-connectors/mcp-connectors/mount"
	"github.com/mcp-connectors/mcp-connectors/mount/lock"
)

// Status is how a check went.
type Status string

// Only a failure needs mending.
const (
	OK   Status = "ok"
	Note Status = "note"
	Fail Status = "FAIL"
)

// Finding is the outcome of one check. Text may come from an upstream.
type Finding struct {
	Status             Status
	Subject, Text, Fix string
}

// Check looks at all that serving needs. The host must have started for [Review].
func (h *Host) Check(ctx context.Context) []Finding {
	findings := slices.Concat(h.checkAuth(ctx), h.checkStore(), h.checkAudit())
	tools, problems := h.Server.Tools(ctx), h.Server.Problems(ctx)
	for _, c := range h.Connectors {
		own := slices.Concat(h.CheckCredential(ctx, c.ID()), h.checkReach(ctx, c), checkTools(h.defined[c.ID()].entry, problems))
		if !slices.ContainsFunc(own, func(f Finding) bool { return f.Status == Fail }) {
			others := func(tool mount.Tool) bool { return tool.ConnectorID != c.ID() }
			findings = append(findings, Finding{OK, c.ID(), Count(len(slices.DeleteFunc(slices.Clone(tools), others)), "tool"), ""})
		}
		findings = append(findings, own...)
	}
	return append(findings, h.checkLock(ctx))
}

// Count returns a number with its noun.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

func (h *Host) checkAuth(ctx context.Context) []Finding {
	settings := h.File.Auth
	if settings == nil && len(h.Scopes()) > 0 {
		return []Finding{{Note, "auth", "scopes have no effect over stdio, and stop serve --listen", "add auth, which says who holds them"}}
	} else if settings == nil {
		return nil
	}
	auth, err := h.authenticator()
	if err != nil {
		return []Finding{{Fail, "auth", err.Error(), ""}}
	}
	if err := auth.Check(ctx); err != nil {
		fix := "see that " + settings.Issuer + " is up, is spelt exactly as in its tokens, and knows auth.clientID if that is set"
		if settings.ClientSecretEnv != "" && !settings.NeverIntrospect && !settings.AlwaysIntrospect {
			fix += "; if its tokens are all JWTs and that client may not introspect, set auth.neverIntrospect: true"
		}
		return []Finding{{Fail, "auth", err.Error(), fix}}
	}
	return []Finding{{OK, "auth", cmp.Or(settings.Issuer, Count(len(settings.APIKeys), "API key")), ""}}
}

func (h *Host) checkStore() []Finding {
	if len(h.Connectable()) == 0 {
		return nil
	}
	if store := h.File.Store; store.URLEnv == "" && !config.IsPostgres(store.URL) {
		if unwritable := checkWritable("store", store.URL); unwritable != nil {
			return unwritable
		}
	}
	if _, err := h.accounts(); err != nil {
		return []Finding{{Fail, "store", err.Error(), ""}}
	}
	return []Finding{{OK, "store", "opens with the key in " + h.File.Store.KeyEnv, ""}}
}

func (h *Host) checkAudit() []Finding {
	if h.File.Audit == "" {
		return nil
	}
	if unwritable := checkWritable("audit", h.File.Audit); unwritable != nil {
		return unwritable
	}
	return []Finding{{OK, "audit", h.File.Audit, ""}}
}

// checkWritable leaves no file behind.
func checkWritable(subject, path string) []Finding {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if errors.Is(err, os.ErrNotExist) {
		if file, err = os.CreateTemp(filepath.Dir(path), ".check"); err == nil {
			defer os.Remove(file.Name())
		}
	}
	if err != nil {
		return []Finding{{Fail, subject, fmt.Sprintf("%s cannot be written: %v", path, errors.Unwrap(err)), "create its folder, or name another file"}}
	}
	defer file.Close()
	return nil
}

// CheckCredential says why a connector has no credential, as far as that can be known without a caller.
func (h *Host) CheckCredential(ctx context.Context, id string) []Finding {
	def, entry := h.defined[id].connector.Definition(), h.defined[id].entry
	if def.Auth.Type == connector.AuthNone {
		return nil
	}
	cred := entry.Credential
	fail := func(text, fix string) []Finding { return []Finding{{Fail, id, text, fix}} }
	if cred == nil {
		variable := cmp.Or(def.Auth.Env, strings.ToUpper(strings.ReplaceAll(id, "-", "_"))+"_TOKEN")
		return fail("it needs a credential, and the file gives it none",
			fmt.Sprintf("add `credential: {env: %s}` to the connector on line %d; no variable is read unless the file names it", variable, entry.Line))
	}
	resolve, err := h.defined[id].source()
	switch {
	case err != nil && cred.Connect != nil && h.opts.HTTP: // Check has given the cause.
		return fail("its accounts are in the store, which cannot be opened", "")
	case err != nil:
		return fail(err.Error(), "")
	case h.protected() && (cred.Exchange != nil || cred.Connect != nil):
		return nil
	case cred.Exchange != nil:
		return fail("its token is exchanged for the caller's, and only a caller over HTTP has one", "call it through serve --listen")
	}
	_, err = resolve(ctx, id, credential.Request{Scopes: def.Auth.Scopes, Origins: def.Origins})
	token := cmp.Or(def.Auth.Description, "the token")
	switch _, unconnected := errors.AsType[*credential.ConnectError](err); {
	case err == nil:
		return nil
	case unconnected:
		return fail("no account is connected", "run `"+h.Command("login "+id)+"`")
	case cred.Env != "":
		return fail(err.Error(), "set "+cred.Env+" to "+token)
	case cred.File != "":
		return fail(err.Error(), "make that file hold "+token)
	}
	return fail(err.Error(), "see that the token endpoint is up, and accepts this client and its secret")
}

// checkTools picks a connector's own from the server's problems. A tool that is
// left out is only a note, unless the file asks for it or is the cause.
func checkTools(entry *config.Connector, problems []error) (findings []Finding) {
	for _, err := range problems {
		problem, ok := errors.AsType[*connector.Problem](err)
		if !ok || problem.ConnectorID != entry.MountedID() {
			continue
		}
		found := Finding{Fail, problem.ConnectorID, problem.Err.Error(), ""}
		if problem.Tool != "" {
			found.Text = fmt.Sprintf("tool %q: %s", problem.Tool, found.Text)
		}
		switch {
		case errors.Is(problem, mount.ErrSourceDown) && entry.URL != "":
			found.Fix = "see that the server is up, that url is its MCP endpoint, and that it has the credential it wants"
		case errors.Is(problem, mount.ErrSourceDown):
			found.Fix = "see that the command runs by hand in " + cmp.Or(entry.Dir, "the file's folder") + "; if it is only slow, raise startTimeout"
		case !problem.Misfit && !slices.Contains(entry.Tools, problem.Tool):
			found.Status, found.Text = Note, "withheld: "+found.Text
		default:
			found.Fix = fmt.Sprintf("make the connector on line %d agree with the server's tools", entry.Line)
		}
		findings = append(findings, found)
	}
	return findings
}

func (h *Host) checkLock(ctx context.Context) Finding {
	locked, err := h.Lock()
	switch {
	case err != nil:
		return Finding{Fail, "lock", err.Error(), ""}
	case locked == nil:
		return Finding{Note, "lock", "there is none, so whatever the connectors offer is served", "run `" + h.Command("lock") + "`"}
	}
	current, err := lock.Record(ctx, h.Server)
	if err != nil {
		return Finding{Fail, "lock", "it cannot be compared until every upstream is up", ""}
	}
	if diff := locked.Diff(current); diff != "" {
		return Finding{Fail, "lock", "the tools have drifted from " + h.File.LockPath() + "\n" + diff,
			"review the changes, then run `" + h.Command("lock") + "`; until then, new and changed tools are withheld"}
	}
	return Finding{OK, "lock", "the tools match " + h.File.LockPath(), ""}
}
