package github

import (
	"context"
	"crypto/sha256"
	"fmt"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/connector/rest"
)

// pageSize is GitHub's largest. It never follows the limit, since a page number
// means other items at another size.
const pageSize = 100

// listing is the list at r, whose pages decode as Page and are turned into items by items.
func listing[Page, Item any](call *connector.Call, r rest.Request, id func(Item) string, items func(Page) []Item) rest.Listing[Item] {
	fetch := func(ctx context.Context, token string) ([]Item, string, error) {
		at := r.Query("per_page", pageSize)
		for name, values := range position(token) {
			at = at.Query(name, values[0])
		}
		page, header, err := rest.SendWithHeader[Page](ctx, call, http.MethodGet, at, nil)
		if err != nil {
			return nil, "", err
		}
		next, err := nextToken(header)
		return items(page), next, err
	}
	return rest.Listing[Item]{Of: r, Fetch: fetch, ID: id}
}

// position keeps the parameters of a query that say where in a list a page is.
// Nothing else of a link or a cursor is ever used, so neither can steer a request.
func position(query string) url.Values {
	values, _ := url.ParseQuery(query) // A pair that does not parse is left out.
	maps.DeleteFunc(values, func(name string, _ []string) bool {
		return name != "page" && name != "after" && name != "before"
	})
	return values
}

var linkPattern = regexp.MustCompile(`<([^>]*)>[^<]*?;\s*rel="?([^";,]*)`)

// nextToken returns the position of the page that the Link header calls next, or "".
func nextToken(header http.Header) (string, error) {
	for _, link := range linkPattern.FindAllStringSubmatch(strings.Join(header.Values("Link"), ","), -1) {
		if slices.Contains(strings.Fields(link[2]), "next") {
			_, query, _ := strings.Cut(link[1], "?")
			if token := position(query).Encode(); token != "" {
				return token, nil
			}
			return "", connector.Errorf(connector.Unavailable, "GitHub links to a next page in a way that this connector does not know")
		}
	}
	return "", nil
}

// piece marks an item that holds one part of a long text. It is zero for a whole one.
type piece struct {
	Part  int `json:"part,omitempty" jsonschema_description:"Set when a long text is split over several items in a row: which part this is, from 1."`
	Parts int `json:"parts,omitempty" jsonschema_description:"How many parts the text has."`

	// version keeps a cursor from joining the parts of two different texts.
	version [sha256.Size]byte
}

func (p piece) id() string {
	if p.Part == 0 {
		return ""
	}
	return fmt.Sprintf(" part %d of %x", p.Part, p.version)
}

// pieces yields text whole, or in marked parts if it is long.
func pieces(text string) iter.Seq2[piece, string] {
	return func(yield func(piece, string) bool) {
		parts := rest.Split(text)
		if len(parts) == 1 {
			yield(piece{}, text)
			return
		}
		version := sha256.Sum256([]byte(text))
		for i, part := range parts {
			if !yield(piece{i + 1, len(parts), version}, part) {
				return
			}
		}
	}
}
