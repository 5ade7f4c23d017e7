// Serves the benchmark's tools with @modelcontextprotocol/server.
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { serveHTTP, setup } from './launch.mjs';
import { serverFactory } from './tools.mjs';

const newServer = serverFactory(McpServer, Number(setup.searches));

if (setup.transport === 'stdio') {
  const { serveStdio } = await import('@modelcontextprotocol/server/stdio');
  serveStdio(newServer);
} else if (setup.era === '2026-07-28') {
  // The handler asks for a server on each request. Reusing those that are done
  // spares it registering every tool every time.
  const idle = [];
  const { toNodeHandler } = await import('@modelcontextprotocol/node');
  serveHTTP(toNodeHandler(createMcpHandler(() => {
    const server = idle.pop() ?? newServer();
    server.server.onclose = () => idle.push(server);
    return server;
  })));
} else {
  // One reused session, which is cheaper than the handler's stateless fallback.
  const { NodeStreamableHTTPServerTransport } = await import('@modelcontextprotocol/node');
  const transport = new NodeStreamableHTTPServerTransport({ sessionIdGenerator: () => crypto.randomUUID(), enableJsonResponse: true });
  await newServer().connect(transport);
  serveHTTP((request, response, body) => transport.handleRequest(request, response, body));
}
