package connector

import "net/http"

// newHTTPClient returns the client of one call.
func newHTTPClient(call *Call) *http.Client {
	return &http.Client{Transport: call.opts.Transport}
}
