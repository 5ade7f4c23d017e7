// The TypeScript SDK's client, given only a URL. It calls the named tools, signs
// in as bob whenever it is told to, and prints what happened.
import { UnauthorizedError } from '@modelcontextprotocol/sdk/client/auth.js';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';

const [url, ...tools] = process.argv.slice(2);
const redirectUrl = new URL('/signed-in', url).href;
const kept = {};

// A browser that fills in the one form that it meets, and stops short of redirectUrl.
async function signIn(address) {
  const cookies = new Map();
  for (let body; !address.startsWith(redirectUrl); ) {
    const headers = { cookie: [...cookies.values()].join('; ') };
    const answer = await fetch(address, { method: body ? 'POST' : 'GET', body, headers, redirect: 'manual' });
    if (answer.status >= 400) throw new Error(await answer.text());
    for (const cookie of answer.headers.getSetCookie()) cookies.set(cookie.split('=')[0], cookie.split(';')[0]);
    body = answer.ok ? new URLSearchParams({ login: 'bob' }) : undefined;
    address = new URL(answer.headers.get('location') ?? address, address).href;
  }
  const code = new URL(address).searchParams.get('code');
  if (!code) throw new Error(address);
  return code;
}

const authProvider = {
  redirectUrl,
  clientMetadata: { redirect_uris: [redirectUrl], token_endpoint_auth_method: 'none' },
  clientInformation: () => kept.client,
  saveClientInformation: (client) => { kept.client = client; },
  tokens: () => kept.tokens,
  saveTokens: (tokens) => { kept.tokens = tokens; },
  codeVerifier: () => kept.verifier,
  saveCodeVerifier: (verifier) => { kept.verifier = verifier; },
  async redirectToAuthorization(address) {
    console.log('sign in:', address.searchParams.get('scope'));
    kept.code = await signIn(address.href);
  },
};

let transport;
async function signedIn(attempt) {
  try {
    return await attempt();
  } catch (error) {
    if (!(error instanceof UnauthorizedError)) throw error;
    await transport.finishAuth(kept.code);
    return attempt();
  }
}

const client = new Client({ name: 'interop', version: '1' });
await signedIn(() => client.connect((transport = new StreamableHTTPClientTransport(new URL(url), { authProvider }))));
for (const name of tools) {
  const result = await signedIn(() => client.callTool({ name }));
  console.log(`${name}: ${result.content[0].text}`);
}
await client.close();
