package remote

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcp-connectors/mcp-connectors/connector"
)

// The pause before a stream of notifications is opened again. It doubles after each failure.
const (
	shortestRelisten = time.Second
	longestRelisten  = 30 * time.Second
)

// answer replies to the upstream's own requests. We declare no capability, but
// one that asks regardless must not be left waiting.
func answer(_ context.Context, req transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	var result string
	switch mcp.MCPMethod(req.Method) {
	case mcp.MethodPing:
		result = `{}`
	case mcp.MethodListRoots:
		result = `{"roots":[]}`
	case mcp.MethodElicitationCreate:
		result = `{"action":"decline"}`
	default:
		return transport.NewJSONRPCErrorResponse(req.ID, mcp.METHOD_NOT_FOUND, "Method not found", nil), nil
	}
	return transport.NewJSONRPCResultResponse(req.ID, json.RawMessage(result)), nil
}

// notified runs on the transport's reader, and so must not block.
func (s *session) notified(n mcp.JSONRPCNotification) {
	switch n.Method {
	// The tools may have changed between the last list and the subscription.
	case mcp.MethodNotificationToolsListChanged, mcp.MethodNotificationSubscriptionsAcknowledged:
		s.toolsChanged()
	case string(mcp.MethodNotificationProgress):
		fields := n.Params.AdditionalFields
		token, _ := fields["progressToken"].(string)
		message, _ := fields["message"].(string)
		if id, err := strconv.ParseInt(token, 10, 64); err == nil {
			s.report(id, connector.Progress{Done: number(fields["progress"]), Total: number(fields["total"]), Message: s.redact.text(message)})
		}
	}
}

// number reads a float64 or a json.Number, and takes anything else as 0.
func number(value any) float64 {
	n, _ := strconv.ParseFloat(fmt.Sprint(value), 64)
	return n
}

// toolsChanged ignores callers' sessions, whose tools are not what is published.
func (s *session) toolsChanged() {
	if s.lists.Load() {
		s.pool.changed()
	}
}

// subscribe asks a modern upstream to announce changes, as a legacy one does unasked.
func (s *session) subscribe() {
	if !s.modern() || s.capabilities.Tools == nil || !s.capabilities.Tools.ListChanged {
		return
	}
	listen := request{method: mcp.MethodSubscriptionsListen, params: params{Notifications: mcp.SubscriptionFilter{ToolsListChanged: true}}}
	s.subscribed.Do(func() {
		go func() {
			for delay := shortestRelisten; s.usable(); delay = min(2*delay, longestRelisten) {
				began := time.Now()
				_, _ = s.send(s.ctx, s.nextID(), listen) // Polling covers an upstream that refuses.
				if time.Since(began) > delay {
					delay = shortestRelisten
				}
				pause(s.ctx, delay)
			}
		}()
	})
}
