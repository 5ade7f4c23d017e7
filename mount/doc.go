// Package mount serves many connectors as one MCP server.
//
// [Compose] publishes each tool as id_tool. The [Server] it returns speaks stdio
// ([Server.ServeStdio]) and streamable HTTP ([Server.ListenAndServe], or as an
// [net/http.Handler]) to clients of every protocol revision, or adds its tools to
// an mcp-go server ([Server.AddTo]).
//
// One call takes one path, whatever carries it:
//
//	authenticate → route → policy → validate → credential → handler → encode → audit
//
// No option is needed to be safe: arguments are validated, errors and panics
// leak nothing, and sizes, time and concurrency are bounded (see [Limits]).
package mount
