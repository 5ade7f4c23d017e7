package rest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strings"

	"github.com/mcp-connectors/mcp-connectors/connector"
)

// Get fetches r and decodes its JSON.
func Get[T any](ctx context.Context, call *connector.Call, r Request) (T, error) {
	return Send[T](ctx, call, http.MethodGet, r, nil)
}

// Post sends body to r as JSON, and decodes the answer.
func Post[T any](ctx context.Context, call *connector.Call, r Request, body any) (T, error) {
	return Send[T](ctx, call, http.MethodPost, r, body)
}

// Send makes a request with body as JSON, unless that is nil, and decodes the
// answer. With []byte as T the body is returned as it is, and with struct{} it
// is ignored.
func Send[T any](ctx context.Context, call *connector.Call, method string, r Request, body any) (T, error) {
	value, _, err := SendWithHeader[T](ctx, call, method, r, body)
	return value, err
}

// SendWithHeader is [Send] that also returns the answer's header, such as its Link.
func SendWithHeader[T any](ctx context.Context, call *connector.Call, method string, r Request, body any) (value T, header http.Header, err error) {
	resp, err := r.open(ctx, call, method, body, 0)
	if err != nil {
		return value, nil, err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	if err != nil {
		return value, nil, err
	}
	if raw, ok := any(&value).(*[]byte); ok {
		*raw = data
		return value, resp.Header, nil
	}
	if _, ignored := any(value).(struct{}); ignored || resp.StatusCode == http.StatusNoContent {
		return value, resp.Header, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\ufeff"))))
	decoder.UseNumber() // Large ids stay exact inside an any.
	if err := decoder.Decode(&value); err != nil {
		reason := fmt.Sprintf("%s answered %d, but %s", r.host, resp.StatusCode, mismatch(err))
		if method != http.MethodGet {
			reason += ". " + checkWriteAdvice
		}
		// The decoder's words name Go types, so they are for the log alone.
		return *new(T), nil, connector.Errorf(connector.Unavailable, "%s%.0w", reason, err)
	}
	return value, resp.Header, nil
}

// mismatch says why an answer did not decode, with none of its values.
func mismatch(err error) string {
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return "not with the JSON that was expected; a proxy or a wrong base URL may be the cause"
	}
	sent, _, _ := strings.Cut(wrong.Value, " ") // A number is followed by its digits.
	expected := wrong.Type.Kind().String()
	switch wrong.Type.Kind() {
	case reflect.Struct, reflect.Map:
		expected = "object"
	case reflect.Slice:
		expected = "array"
	}
	return fmt.Sprintf("%s is a JSON %s where the connector expects %s; trying again will not help", cmp.Or(wrong.Field, "the answer"), sent, expected)
}

// open returns the response only if it is a success. A maxBytes of 0 is the default bound.
func (r Request) open(ctx context.Context, call *connector.Call, method string, body any, maxBytes int64) (*http.Response, error) {
	if r.err != nil {
		return nil, r.err
	}
	header := http.Header{"Accept": {"application/json"}, "User-Agent": {"mcp-connectors"}}
	var payload []byte
	if body != nil {
		if ctx.Value(bodiless{}) != nil {
			return nil, errors.New("rest: Fetch sends a body, so set Listing.Body to that of the first page; a cursor would fit any other query")
		}
		var err error
		if payload, err = json.Marshal(body); err != nil {
			return nil, fmt.Errorf("rest: encoding the request: %w", err)
		}
		header.Set("Content-Type", "application/json")
	}
	for _, own := range []http.Header{r.api.Header, r.header} {
		for name, values := range own {
			header[http.CanonicalHeaderKey(name)] = values
		}
	}
	ctx = connector.WithHTTPOptions(ctx, connector.HTTPOptions{MaxResponseBytes: maxBytes, RateLimit: r.api.RateLimit})
	req, err := http.NewRequestWithContext(ctx, method, r.address(), bytes.NewReader(payload))
	if err != nil {
		return nil, fmt.Errorf("rest: %w", err)
	}
	req.Header = header
	resp, err := call.HTTP.Do(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode/100 != 2 {
		defer resp.Body.Close()
		return nil, r.failed(method, resp)
	}
	return resp, nil
}
