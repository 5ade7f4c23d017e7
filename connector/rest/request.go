package rest

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"time"

	"github.com/mcp-connectors/mcp-connectors/connector"
)

// Request is an address in an [API], with its query and headers. Its methods
// return changed copies. A fault in building it is reported when it is sent.
type Request struct {
	api    *API
	host   string
	url    string
	query  url.Values
	header http.Header
	err    error
}

// At returns the request for a path below BaseURL. Each {name} in the template
// takes the next value, escaped so that it stays one segment. A {name...} takes
// a path of several segments. A value that is empty, or has a segment "." or
// "..", is refused as invalid input under that name.
func (a *API) At(template string, values ...any) Request {
	base, err := a.base()
	if err != nil {
		return Request{err: err}
	}
	path, err := expand(template, values)
	if path != "" {
		path = "/" + strings.TrimPrefix(path, "/")
	}
	root := base.Scheme + "://" + base.Host + strings.TrimRight(base.EscapedPath(), "/")
	return Request{api: a, host: base.Host, url: root + path, err: err}
}

// Query sets a query parameter, which is repeated if there are several values.
// An empty string is left out, so optional arguments need no test.
func (r Request) Query(name string, values ...any) Request {
	query := url.Values{}
	maps.Copy(query, r.query)
	query.Del(name)
	for _, value := range values {
		if text := format(value); text != "" {
			query.Add(name, text)
		}
	}
	r.query = query
	return r
}

// Header sets a header, in place of the API's. An empty value is left out.
func (r Request) Header(name, value string) Request {
	if value != "" {
		header := http.Header{}
		maps.Copy(header, r.header)
		header.Set(name, value)
		r.header = header
	}
	return r
}

func (r Request) address() string {
	if len(r.query) == 0 {
		return r.url
	}
	return r.url + "?" + r.query.Encode()
}

// format gives a value's text. A pointer stands for what it points to, and nil for "".
func format(value any) string {
	v := reflect.Indirect(reflect.ValueOf(value))
	if !v.IsValid() {
		return ""
	}
	if at, ok := v.Interface().(time.Time); ok {
		return at.Format(time.RFC3339Nano)
	}
	return fmt.Sprint(v.Interface())
}

func expand(template string, values []any) (string, error) {
	if strings.ContainsAny(template, "?#") || strings.Count(template, "{") != len(values) || strings.Count(template, "}") != len(values) {
		return "", fmt.Errorf("rest: the path %q needs one {name} for each of its %d values, and no query", template, len(values))
	}
	var path strings.Builder
	for _, value := range values {
		before, after, _ := strings.Cut(template, "{")
		name, after, _ := strings.Cut(after, "}")
		escaped, err := escape(name, format(value))
		if err != nil {
			return "", err
		}
		path.WriteString(before + escaped)
		template = after
	}
	return path.String() + template, nil
}

func escape(name, value string) (string, error) {
	name, several := strings.CutSuffix(name, "...")
	// Some servers decode an escaped slash or backslash before they resolve dots.
	for piece := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == '/' || r == '\\' }) {
		if piece == "." || piece == ".." {
			return "", connector.Errorf(connector.InvalidInput, `%s must not have "." or ".." as a segment`, name)
		}
	}
	if value == "" {
		return "", connector.Errorf(connector.InvalidInput, "%s must not be empty", name)
	}
	if !several {
		return url.PathEscape(value), nil
	}
	segments := strings.Split(value, "/")
	for i, segment := range segments {
		if segment == "" {
			return "", connector.Errorf(connector.InvalidInput, "%s must not start or end with a slash, or have two in a row", name)
		}
		segments[i] = url.PathEscape(segment)
	}
	return strings.Join(segments, "/"), nil
}
