package mount

import (
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/internal/weburl"
)

// checkOrigin keeps web pages from using a visitor's browser to reach the
// server. It reports whether r is still to be answered.
func (s *Server) checkOrigin(w http.ResponseWriter, r *http.Request) bool {
	if s.rebound(r) {
		s.auditUnread(r, connector.Forbidden)
		http.Error(w, "Forbidden: this Host is not allowed on a loopback address (see AllowedHosts)", http.StatusForbidden)
		return false
	}
	origin := r.Header.Get("Origin")
	if origin == "" {
		return true
	}
	u, err := url.Parse(origin)
	if err == nil && strings.EqualFold(u.Host, r.Host) && weburl.IsLoopback(u.Hostname()) {
		return true
	}
	if err != nil || !slices.Contains(s.opts.AllowedOrigins, weburl.Origin(u)) {
		s.auditUnread(r, connector.Forbidden)
		http.Error(w, "Forbidden: this Origin is not allowed (see AllowedOrigins)", http.StatusForbidden)
		return false
	}
	header := w.Header()
	header.Add("Vary", "Origin")
	header.Set("Access-Control-Allow-Origin", origin)
	header.Set("Access-Control-Expose-Headers", "WWW-Authenticate")
	if r.Method != http.MethodOptions {
		return true
	}
	header.Set("Access-Control-Allow-Methods", "GET, POST")
	header.Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
	header.Set("Access-Control-Max-Age", "600")
	w.WriteHeader(http.StatusNoContent)
	return false
}

// rebound reports whether r reached a loopback address under a foreign name, as
// after DNS rebinding. With Auth that gains a page nothing, since it has no token.
func (s *Server) rebound(r *http.Request) bool {
	local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	if s.opts.Auth != nil || !ok || !local.IP.IsLoopback() {
		return false
	}
	name := (&url.URL{Host: r.Host}).Hostname()
	return !weburl.IsLoopback(name) && !slices.ContainsFunc(s.opts.AllowedHosts, func(allowed string) bool {
		return strings.EqualFold(allowed, name) || strings.EqualFold(allowed, r.Host)
	})
}
