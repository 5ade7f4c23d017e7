package mount

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcp-connectors/mcp-connectors/internal/incident"
	"github.com/mcp-connectors/mcp-connectors/mount/internal/front"
)

// listTools answers a tools/list with the tools that ctx's caller may see.
func (s *Server) listTools(ctx context.Context, m *front.Message) (out outcome) {
	out.reply = newBuffer()
	if m.Cursor != "" {
		out.reply.data = front.AppendError(out.reply.data, m.ID, mcp.INVALID_PARAMS, "Invalid cursor: the list has one page")
		out.status = refusalStatus(m)
		return out
	}
	defer func() {
		if cause := recover(); cause != nil {
			_, reason := incident.Report(ctx, s.opts.Logger, "", "", fmt.Sprintf("panic in the policy: %v\n%s", cause, debug.Stack()))
			out.reply.data = front.AppendError(out.reply.data, m.ID, mcp.INTERNAL_ERROR, reason)
		}
	}()
	current := s.await(ctx, "")
	joined := current.joined
	if s.opts.Policy != nil {
		caller, _ := callerOf(ctx)
		joined = joinJSON(slices.DeleteFunc(slices.Clone(current.tools), func(tool *Tool) bool { return !s.allows(ctx, caller, tool) }))
	}
	out.reply.data = s.engine.AppendList(out.reply.data, m, joined)
	return out
}
