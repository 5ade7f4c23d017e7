// Serves the benchmark's tools with @modelcontextprotocol/sdk, which speaks only the legacy era.
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { serveHTTP, setup } from './launch.mjs';
import { serverFactory } from './tools.mjs';

const server = serverFactory(McpServer, Number(setup.searches))();

if (setup.transport === 'stdio') {
  const { StdioServerTransport } = await import('@modelcontextprotocol/sdk/server/stdio.js');
  await server.connect(new StdioServerTransport());
} else {
  // One reused session, since its stateless mode makes a server for each request.
  const { StreamableHTTPServerTransport } = await import('@modelcontextprotocol/sdk/server/streamableHttp.js');
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: () => crypto.randomUUID(), enableJsonResponse: true });
  await server.connect(transport);
  serveHTTP((request, response, body) => transport.handleRequest(request, response, body));
}
