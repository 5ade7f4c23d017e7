// The twin of the Go package launch.
import { createServer } from 'node:http';
import { parseArgs } from 'node:util';

const string = { type: 'string' };
export const setup = parseArgs({ options: { transport: string, era: string, searches: string } }).values;

// Serves on the inherited socket. Both SDKs take a parsed body, which spares them a web stream.
export function serveHTTP(handle) {
  createServer({ keepAliveTimeout: 0 }, (request, response) => {
    const chunks = [];
    request.on('data', (chunk) => chunks.push(chunk));
    request.on('end', () => handle(request, response, JSON.parse(Buffer.concat(chunks).toString())));
  }).listen({ fd: 3 });
}
