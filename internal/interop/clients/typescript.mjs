// Drives a server with the TypeScript SDK's client. The arguments and the
// output are the server, calls and report of client_test.go, as JSON.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [server, calls] = process.argv.slice(2).map((text) => JSON.parse(text));

async function connect() {
  const client = new Client({ name: "interop", version: "1.0.0" });
  await client.connect(server.url ? new StreamableHTTPClientTransport(new URL(server.url)) : new StdioClientTransport(server));
  // From here on the client checks results against their output schemas.
  const { tools } = await client.listTools();
  return { client, tools };
}

let { client, tools } = await connect();
const results = [];
for (const { cancel, ...params } of calls) {
  const progress = [];
  const controller = new AbortController();
  const onprogress = (report) => {
    progress.push(report.progress);
    if (cancel && report.progress === report.total) controller.abort();
  };
  const result = await client
    .callTool(params, undefined, { onprogress, signal: controller.signal })
    .catch((error) => ({ thrown: error.message }));
  results.push({ ...result, progress });

  // Over HTTP this client cancels by a notification, which a stateless server
  // must ignore, and keeps the request open until it is closed itself.
  if (cancel && server.url) {
    await client.close();
    ({ client } = await connect());
  }
}
await client.close();
console.log(JSON.stringify({ tools: tools.map((tool) => tool.name), results }));
