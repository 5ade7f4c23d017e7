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
	current := s.await(ctx, "")
	joined, err := current.joined, error(nil)
	if s.opts.Policy != nil {
		joined, err = s.visibleTools(ctx, m, current)
	}
	if err != nil {
		out.reply.data = front.AppendError(out.reply.data, m.ID, mcp.INTERNAL_ERROR, err.Error())
	} else {
		out.reply.data = s.engine.AppendList(out.reply.data, m, joined)
	}
	return out
}

// visibleTools asks the policy, which may be costly, within the limits of a call.
func (s *Server) visibleTools(ctx context.Context, m *front.Message, current *catalog) (joined []byte, err error) {
	x := s.newErrand(ctx, m)
	defer x.ctx.cancel()
	if err := s.quota.take(x); err != nil {
		return nil, err
	}
	defer s.quota.release(x)
	defer func() {
		if cause := recover(); cause != nil {
			_, reason := incident.Report(ctx, s.opts.Logger, "", "", fmt.Sprintf("panic in the policy: %v\n%s", cause, debug.Stack()))
			err = protocolError{message: reason}
		}
	}()
	hidden := func(tool *Tool) bool { return !s.allows(&x.ctx, x.Caller, tool) }
	// A policy that ran out of time may have hidden what it would allow.
	return joinJSON(slices.DeleteFunc(slices.Clone(current.tools), hidden)), x.ctx.Err()
}
