package rest

import (
	"cmp"
	"context"
	"slices"

	"github.com/mcp-connectors/mcp-connectors/connector"
)

const (
	defaultLimit = 30
	// maxFetches bounds the upstream pages that are read to fill a page, or to find one's place.
	maxFetches = 10
)

// Paging holds the arguments of a list. Embed it in a tool's arguments.
type Paging struct {
	Limit  int    `json:"limit,omitempty" jsonschema:"minimum=1,maximum=100,default=30" jsonschema_description:"The most items to return."`
	Cursor string `json:"cursor,omitempty" jsonschema_description:"The nextCursor of the previous result, to go on from there."`
}

// Listing is an upstream list. Its pages may be of any length, even empty.
type Listing[T any] struct {
	// Of is the request for the first page. A cursor works for this request only.
	Of Request
	// Fetch returns the wanted items of one upstream page, and the token of the
	// next page or "". The first page's token is "". A token comes back from the
	// client, so use it only as a query value. Ask for the same page size each time.
	Fetch func(ctx context.Context, token string) (items []T, next string, err error)
	// ID tells an item from all others in the list.
	ID func(T) string
}

// Page returns the items that follow in.Cursor, up to in.Limit and to the size
// of a result. It can be empty while more follows, if many upstream pages in a
// row had nothing.
//
// A cursor names the items on either side of it, so it keeps its place when
// others come and go. If both have gone, Page fails with a conflict. An item
// that moves across the cursor is not followed, so prefer an order that is stable.
func (l Listing[T]) Page(ctx context.Context, in Paging) ([]T, More, error) {
	page, last, err := l.resume(ctx, in.Cursor)
	if err != nil {
		return nil, More{}, err
	}
	items, room, seen := []T{}, resultBudget, map[string]bool{}
	for fetches := 1; ; fetches++ {
		for _, item := range page.items {
			id := l.ID(item)
			if seen[id] { // The list grew between two fetches.
				continue
			}
			size, err := encodedSize(item)
			switch {
			case err != nil:
				return nil, More{}, err
			case size > resultBudget && len(items) == 0:
				return nil, More{}, connector.Errorf(connector.TooLarge, "item %s alone is too large for a result; narrow the list to leave it out", id)
			case size > room || len(items) >= cmp.Or(in.Limit, defaultLimit):
				return items, l.continued(place{page.token, last, markOf(id)}), nil
			}
			items, room, last, seen[id] = append(items, item), room-size, markOf(id), true
		}
		switch {
		case page.next == "":
			return items, More{}, nil
		case fetches == maxFetches:
			return items, l.continued(place{token: page.next, last: last}), nil
		}
		if page, err = l.fetch(ctx, page.next); err != nil {
			return nil, More{}, err
		}
	}
}

// place is a gap in a list: after the item last and before the item next, on
// the upstream page token. Without a next, it is the start of that page.
type place struct {
	token      string
	last, next mark
}

func (l Listing[T]) continued(p place) More {
	return l.Of.continued(slices.Concat(p.last[:], p.next[:], []byte(p.token)))
}

type upstreamPage[T any] struct {
	items       []T
	token, next string
}

func (l Listing[T]) fetch(ctx context.Context, token string) (upstreamPage[T], error) {
	items, next, err := l.Fetch(ctx, token)
	if err == nil && next != "" && next == token {
		err = connector.Errorf(connector.Unavailable, "%s gives the same page again and again", l.Of.host)
	}
	return upstreamPage[T]{items, token, next}, err
}

// resume returns the rest of the page on which cursor stands, and the item before it.
func (l Listing[T]) resume(ctx context.Context, cursor string) (page upstreamPage[T], last mark, err error) {
	if cursor == "" {
		page, err = l.fetch(ctx, "")
		return page, last, err
	}
	raw, err := l.Of.position(cursor, 2*markSize)
	if err != nil {
		return page, last, err
	}
	at := place{last: mark(raw), next: mark(raw[markSize:]), token: string(raw[2*markSize:])}
	// The place may have been pushed onto the next page, or pulled onto an earlier one.
	page, found, err := l.seek(ctx, at, at.token, 2)
	if err == nil && !found {
		page, found, err = l.seek(ctx, at, "", maxFetches)
	}
	if err == nil && !found {
		err = connector.Errorf(connector.Conflict, "the list has changed too much since the cursor was made; start again without it")
	}
	return page, at.last, err
}

// seek looks for a place on some pages, starting with the page token.
func (l Listing[T]) seek(ctx context.Context, at place, token string, pages int) (page upstreamPage[T], found bool, err error) {
	for range pages {
		if page, err = l.fetch(ctx, token); err != nil {
			break
		}
		// The later of the two counts, since an edit moves an item to the front of many lists.
		start := -1
		for i, item := range page.items {
			switch markOf(l.ID(item)) {
			case at.last:
				start = i + 1
			case at.next:
				start = i
			}
		}
		if start >= 0 || at.next == (mark{}) {
			page.items = page.items[max(start, 0):]
			return page, true, nil
		}
		if token = page.next; token == "" {
			break
		}
	}
	return page, false, err
}
