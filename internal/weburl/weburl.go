// Package weburl holds the rules for URLs that secrets may be sent to.
package weburl

import (
	"errors"
	"net/netip"
	"net/url"
	"strings"
)

// Parse accepts an absolute https URL, or an http URL on loopback. Its errors
// never quote raw, which may hold a password.
func Parse(raw string) (*url.URL, error) {
	u, err := url.Parse(raw)
	switch {
	case err != nil || u.Hostname() == "" || (u.Scheme != "https" && u.Scheme != "http"):
		return nil, errors.New("must be a URL such as https://example.com")
	case u.User != nil:
		return nil, errors.New("must not hold a user name or password")
	case u.Scheme == "http" && !IsLoopback(u.Hostname()):
		return nil, errors.New("must use https; http is accepted for loopback only")
	}
	return u, nil
}

// Origin returns u's scheme, host and port in the form that browsers send: in
// lower case, and without a default port.
func Origin(u *url.URL) string {
	host := strings.ToLower(u.Host)
	switch u.Scheme {
	case "https":
		host = strings.TrimSuffix(host, ":443")
	case "http":
		host = strings.TrimSuffix(host, ":80")
	}
	return u.Scheme + "://" + host
}

// IsLoopback reports whether host, which has no port, names this machine.
func IsLoopback(host string) bool {
	if strings.EqualFold(host, "localhost") {
		return true
	}
	addr, err := netip.ParseAddr(host)
	return err == nil && addr.IsLoopback()
}
