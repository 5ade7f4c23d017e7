# One endpoint for a team.
name: acme-tools
instructions: |
  Acme's tools.
  Ask before writing.
readOnly: false
audit: audit.jsonl
auth:
  url: https://tools.example.com/mcp
  issuer: https://login.example.com
  clientID: tools
  clientSecretEnv: TOOLS_CLIENT_SECRET
store: {url: grants.db, keyEnv: STORE_KEY}
limits: {callTimeout: 2m}
connectors:
  - use: northstar
    profile: lab
  - use: github
    id: work
    baseURL: https://ghe.example.com/api/v3
    tools: [get-repo, get-file]
    bind: {owner: acme}
    scopes: [repos]
    credential: {env: GITHUB_TOKEN}
  - use: google-drive
    credential:
      connect:
        clientID: abc
        clientSecretEnv: DRIVE_SECRET
  - use: remote
    id: memory
    command: [npx, -y, "@modelcontextprotocol/server-memory"]
    env: {MEMORY_FILE_PATH: memory.jsonl}
    credential: {env: HOST_VAR, as: API_KEY}
