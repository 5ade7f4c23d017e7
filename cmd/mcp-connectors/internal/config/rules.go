package config

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcp-connectors/mcp-connectors/internal/issuer"
)

// This file has the rules that tie keys together. They go by which keys were
// written, so that a bad value is not reported as a missing one too.

// require reports a problem at key, or at its mapping, unless the rule holds or the mapping was refused whole.
func (d *decoder) require(holds bool, p *Place, key, format string, args ...any) {
	if !holds && p.Line > 0 {
		d.refuse(cmp.Or(p.keys[key], p.Line), format, args...)
	}
}

func (d *decoder) checkFile(f *File) {
	d.require(f.Connectors == nil || len(f.Connectors) > 0, &f.Place, "connectors", "connectors is empty; add one, such as {use: northstar, profile: lab}")
	if f.Auth != nil {
		d.checkAuth(f.Auth)
	}
	if s := f.Store; s != nil {
		d.require(s.count("url", "urlEnv") < 2, &s.Place, "urlEnv", "store takes either url or urlEnv")
		s.URL = cmp.Or(s.URL, filepath.Join(d.dir, "grants.db"))
	}
	lines := map[string]int{}
	for i := range f.Connectors {
		c := &f.Connectors[i]
		if !slices.Contains(kinds(), c.Use) {
			continue
		}
		if id := c.MountedID(); IsID(id) {
			d.require(lines[id] == 0, &c.Place, "id", "the connector on line %d also has the id %q; give this one another with id", lines[id], id)
			lines[id] = c.Line
		}
		d.checkConnector(c)
		if c.Credential != nil {
			d.checkCredential(f, c)
		}
	}
}

func (d *decoder) checkAuth(a *Auth) {
	p := &a.Place
	if a.has("apiKeys") {
		for _, key := range []string{"issuer", "audience", "clientID", "clientSecretEnv", "alwaysIntrospect", "neverIntrospect", "signInScopes", "implies", "callerClaim", "idTokenClaim"} {
			d.require(!a.has(key), p, key, "%s has no effect with apiKeys; remove one of the two", key)
		}
		return
	}
	d.require(a.count("url", "issuer") == 2, p, "", "auth needs url and issuer, or else apiKeys")
	d.require(a.has("clientID") || !a.has("clientSecretEnv"), p, "clientSecretEnv", "clientSecretEnv needs clientID beside it")
	d.require(!a.AlwaysIntrospect || a.has("clientSecretEnv"), p, "alwaysIntrospect", "alwaysIntrospect needs clientID and clientSecretEnv")
	d.require(!a.AlwaysIntrospect || !a.NeverIntrospect, p, "neverIntrospect", "neverIntrospect contradicts alwaysIntrospect; remove one of the two")
}

func (d *decoder) checkConnector(c *Connector) {
	p := &c.Place
	d.require(c.Tools == nil || len(c.Tools) > 0, p, "tools", "tools is empty, which leaves nothing to mount; name some, or remove the key to keep all")
	d.require(c.has("bind") || !c.has("unbound"), p, "unbound", "unbound has no effect without bind")
	d.require(c.Use != Northstar || c.has("profile"), p, "", "northstar needs profile: lab or profile: company")
	if c.Use != Remote {
		return
	}
	d.require(c.has("id"), p, "", "a remote connector needs an id, which prefixes its tools")
	d.require(c.count("command", "url") == 1, p, "", "a remote connector needs either command or url")
	d.require(c.Command == nil || len(c.Command) > 0, p, "command", "command must begin with a program")
	for _, key := range []string{"env", "dir"} {
		d.require(c.has("command") || !c.has(key), p, key, "%s is for a command, not a url", key)
	}
	if t := c.ListCredential; t != nil {
		d.require(t.count("env", "file") == 1, &t.Place, "", "listCredential needs either env or file")
		d.require(c.has("credential"), p, "listCredential", "listCredential only lists the tools; calls need a credential too")
	}
}

func (d *decoder) checkCredential(f *File, c *Connector) {
	cred, auth := c.Credential, cmp.Or(f.Auth, &Auth{})
	p := &cred.Place
	d.require(cred.count("env", "file", "connect", "exchange", "clientCredentials") == 1, p, "",
		"credential needs exactly one of env, file, connect, exchange and clientCredentials")
	if c.has("command") {
		d.require(cred.has("as"), p, "", "a command gets its credential in a variable; name that with as, such as as: API_KEY")
		d.require(!cred.has("header"), p, "header", "header is for a url, not a command")
	}
	if app := cred.Connect; app != nil {
		d.require(f.has("store"), p, "connect", "connect needs a place for its grants; add store: {url: grants.db, keyEnv: STORE_KEY}")
		d.require(f.Auth == nil || auth.has("clientID"), p, "connect", "behind auth, connect needs auth.issuer and auth.clientID to sign people in")
		d.require(c.Use != Remote || app.count("authURL", "tokenURL") == 2, &app.Place, "", "for a remote connector, connect needs authURL and tokenURL")
		d.require(app.Resource == "" || issuer.IsResource(app.Resource), &app.Place, "resource", `resource must be an absolute URI without a fragment, or "" to send none`)
		if !app.has("resource") {
			app.Resource = c.URL[:strings.IndexAny(c.URL+"?", "?#")] // A query may hold a secret.
		}
	}
	d.require(cred.Exchange == nil || auth.has("issuer"), p, "exchange", "exchange trades the caller's token, so it needs auth with an issuer")
	if g := cmp.Or(cred.Exchange, cred.ClientCredentials); g != nil {
		d.checkGrant(g, auth)
	}
}

// checkGrant also fills in the defaults. The client of auth is never sent to another issuer.
func (d *decoder) checkGrant(g *Grant, auth *Auth) {
	elsewhere := g.has("tokenURL") || (g.has("issuer") && g.Issuer != auth.Issuer)
	ownClient := g.count("clientID", "clientSecretEnv") > 0
	d.require(g.count("issuer", "tokenURL") == 1 || (g.count("issuer", "tokenURL") == 0 && auth.has("issuer")), &g.Place, "",
		"this token needs either issuer or tokenURL")
	d.require(g.count("clientID", "clientSecretEnv") == 2 || (!ownClient && !elsewhere && auth.has("clientSecretEnv")), &g.Place, "",
		"this token needs clientID and clientSecretEnv, here or (for the same issuer) under auth")
	if !elsewhere {
		g.Issuer = auth.Issuer
	}
	if !ownClient {
		g.ClientID, g.ClientSecretEnv = auth.ClientID, auth.ClientSecretEnv
	}
}
