/** A first call by each way in. Each runs as pasted, and gives every message an id of its own. */

interface Access {
  /** Null after a rotation that kept it, since it cannot be shown again. */
  cardUrl: string | null;
  callersUrl: string;
  agentName: string;
  key: string;
  text: string;
}

type Call = Access & { cardUrl: string };

const shellQuoted = (text: string) => `'${text.replaceAll("'", `'\\''`)}'`;

/** A JSON string is also a string in TypeScript and in Python. */
const quoted = (text: string) => JSON.stringify(text);

const curl = ({ cardUrl, key, text }: Call) => `curl -sS ${shellQuoted(cardUrl)} \\
  -H ${shellQuoted(`Authorization: Bearer ${key}`)} \\
  -H 'A2A-Version: 1.0' \\
  -H 'Content-Type: application/json' \\
  -d '{"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": {"message": {
    "messageId": "'"$(date +%s)-$RANDOM"'", "role": "ROLE_USER",
    "parts": [{"text": ${shellQuoted(quoted(text)).slice(1, -1)}}]}}}'
`;

const typescript = ({ cardUrl, key, text }: Call) => `// Save as call.ts, then: npx tsx call.ts
const cardUrl = ${quoted(cardUrl)};
const key = ${quoted(key)};

async function send(text: string) {
  const message = { messageId: crypto.randomUUID(), role: "ROLE_USER", parts: [{ text }] };
  const response = await fetch(cardUrl, {
    method: "POST",
    headers: { Authorization: \`Bearer \${key}\`, "A2A-Version": "1.0", "Content-Type": "application/json" },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "SendMessage", params: { message } }),
  });
  return response.json();
}

send(${quoted(text)}).then((reply) => console.log(JSON.stringify(reply, null, 2)));
`;

const python = ({ cardUrl, key, text }: Call) => `# Save as call.py, then: python3 call.py
import json, urllib.request, uuid

card_url = ${quoted(cardUrl)}
key = ${quoted(key)}

message = {"messageId": str(uuid.uuid4()), "role": "ROLE_USER", "parts": [{"text": ${quoted(text)}}]}
body = {"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": {"message": message}}
headers = {"Authorization": f"Bearer {key}", "A2A-Version": "1.0", "Content-Type": "application/json"}

request = urllib.request.Request(card_url, json.dumps(body).encode(), headers)
print(json.dumps(json.load(urllib.request.urlopen(request)), indent=2))
`;

const sdk = ({
  cardUrl,
  key,
  text,
}: Call) => `// Save as stream.ts, then: npm install @a2a-js/sdk && npx tsx stream.ts
import { SendMessageRequest, StreamResponse } from "@a2a-js/sdk";
import { ClientFactory } from "@a2a-js/sdk/client";

const cardUrl = ${quoted(cardUrl)};
const key = ${quoted(key)};

async function stream(text: string) {
  const client = await new ClientFactory().createFromUrl(cardUrl);
  const message = { messageId: crypto.randomUUID(), role: "ROLE_USER", parts: [{ text }] };
  const options = { serviceParameters: { Authorization: \`Bearer \${key}\` } };
  for await (const event of client.sendMessageStream(SendMessageRequest.fromJSON({ message }), options)) {
    console.log(JSON.stringify(StreamResponse.toJSON(event)));
  }
}

stream(${quoted(text)});
`;

/** Clients put a server's name in front of its tools' names, where few characters are allowed. */
const serverName = (agentName: string) =>
  agentName
    .toLowerCase()
    .match(/[a-z\d]+/g)
    ?.join("-")
    .slice(0, 24) ?? "berth";

function mcp({ callersUrl, agentName, key }: Access) {
  const server = { type: "http", url: `${callersUrl}/mcp`, headers: { Authorization: `Bearer ${key}` } };
  return `${JSON.stringify({ mcpServers: { [serverName(agentName)]: server } }, null, 2)}\n`;
}

const openAi = ({
  callersUrl,
  key,
  text,
}: Access) => `// Save as chat.ts, then: npm install openai && npx tsx chat.ts
import OpenAI from "openai";

const client = new OpenAI({
  baseURL: ${quoted(`${callersUrl}/openai/v1`)},
  apiKey: ${quoted(key)},
});

async function ask(content: string) {
  const { data: [agent] } = await client.models.list();
  const reply = await client.chat.completions.create({ model: agent.id, messages: [{ role: "user", content }] });
  return reply.choices[0].message.content;
}

ask(${quoted(text)}).then(console.log);
`;

const a2a = (call: Call) => ({
  curl: curl(call),
  TypeScript: typescript(call),
  Python: python(call),
  "A2A SDK": sdk(call),
});

export const snippetsFor = (access: Access) => ({
  ...(access.cardUrl && a2a({ ...access, cardUrl: access.cardUrl })),
  MCP: mcp(access),
  OpenAI: openAi(access),
});

export const embedSnippet = (url: string) => `<iframe
  src="${url.replaceAll("&", "&amp;")}"
  title="Chat"
  allow="clipboard-write"
  style="width: 100%; max-width: 720px; height: 600px; border: 1px solid #8884; border-radius: 12px"
></iframe>
`;
