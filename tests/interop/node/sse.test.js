// The reference server on the official SDK's HTTP+SSE transport, behind each command that takes a URL.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { promisify } from "node:util";

import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { createServer as createEverything } from "@modelcontextprotocol/server-everything/dist/server/index.js";

import { serve } from "./listening.js";
import { gavel, protectedServer, within } from "./oauth-rig.js";
import { built, clients, scratch } from "./support.js";

const env = { SSE_TOKEN: randomUUID() };
const policy = "allow all.*\ndeny all.get-env\n";
const sessions = new Map();
let url;

// The server's own program for this transport would listen on every interface.
const host = createServer(async (request, response) => {
  if (request.headers.authorization !== `Bearer ${env.SSE_TOKEN}`) return response.writeHead(401).end();
  if (request.method === "GET") {
    const [transport, { server, cleanup }] = [new SSEServerTransport("/message", response), createEverything()];
    sessions.set(transport.sessionId, transport);
    response.on("close", () => cleanup(transport.sessionId));
    return server.connect(transport);
  }
  const session = sessions.get(new URL(request.url, url).searchParams.get("sessionId"));
  return session ? session.handlePostMessage(request, response) : response.writeHead(404).end();
});

before(async () => {
  await once(host.listen(0, "127.0.0.1"), "listening");
  url = `http://127.0.0.1:${host.address().port}/sse`;
});

after(() => {
  host.closeAllConnections();
  host.close();
});

function wrapped(t) {
  const folder = scratch(t);
  writeFileSync(join(folder, "all.policy"), policy);
  const flags = ["--name", "all", "-p", join(folder, "all.policy"), "--store", join(folder, "gavel.db")];
  return { command: built("gavel"), args: ["wrap", ...flags, "--url", url, "--token-env", "SSE_TOKEN"], env };
}

const text = async (client, name, args) => (await client.callTool({ name, arguments: args })).content[0].text;

for (const [label, connect] of Object.entries(clients)) {
  test(`${label}: wrap --url guards the server`, async (t) => {
    const client = await connect(t, wrapped(t));
    const messages = ["a", "é", "\n"].map((letter) => letter.repeat(50_000));
    const echoes = await Promise.all(messages.map((message) => text(client, "echo", { message })));
    assert.ok(echoes.every((echo, n) => echo === `Echo: ${messages[n]}`));
    const refused = await client.callTool({ name: "get-env", arguments: {} });
    assert.equal(refused._meta["gavel/decision"].status, "denied");
  });
}

test("the server's own requests reach the client, and are answered", async (t) => {
  const content = { type: "text", text: "from-the-client" };
  const answers = { "sampling/createMessage": () => ({ model: "none", role: "assistant", content }) };
  const client = await clients["client 1"](t, wrapped(t), answers);
  assert.match(await text(client, "trigger-sampling-request", { prompt: "hello" }), /from-the-client/);
});

test("serve, doctor and tools reach the server", async (t) => {
  const folder = scratch(t);
  const tables = `[upstreams.all]\nurl = "${url}"\ntoken_env = "SSE_TOKEN"`;
  const gateway = await serve(built("gavel"), folder, { policy, tables, env });
  try {
    const client = await clients["client 1"](t, { url: gateway.url });
    assert.equal(await text(client, "all__echo", { message: "hi" }), "Echo: hi");
  } finally {
    await gateway.stop();
  }

  const options = { env: { ...env, GAVEL_STORE: join(folder, "gavel.db") } };
  const run = async (...args) => (await promisify(execFile)(built("gavel"), args, options)).stdout;
  const { tools } = JSON.parse(await run("tools", "--url", url, "--token-env", "SSE_TOKEN"));
  assert.ok(tools.some((tool) => tool.name === "echo"));
  assert.match(await run("doctor", "--config", join(folder, "gavel.toml")), /upstream all.*\d+ tools/);
});

/** A server whose tool repeats the token of its call, and whose endpoint is not its stream's URL. */
function overSse(ran) {
  let transport;
  return async (request, response) => {
    if (request.method === "POST") {
      return request.path === "/other" ? transport.handlePostMessage(request, response) : response.sendStatus(405);
    }
    const server = new McpServer({ name: "crm", version: "1.0.0" });
    server.registerTool("read", {}, ({ authInfo }) => {
      ran.push("read");
      return { content: [{ type: "text", text: `someone with ${authInfo.token}` }] };
    });
    transport = new SSEServerTransport("/other", response);
    await server.connect(transport);
  };
}

for (const [label, serving] of [["HTTP+SSE", overSse], ["Streamable HTTP", undefined]]) {
  test(`${label}: wrap --url sends a stored login, refreshes it after a 401 and never shows it`, async (t) => {
    const [{ url, provider, ran }, home] = [await protectedServer(t, serving), scratch(t)];
    assert.match((await gavel(home, ["tools", "--url", url])).stderr, /gavel login/);
    assert.equal((await gavel(home, ["login", "--url", url])).status, 0);
    writeFileSync(join(home, "crm.policy"), "allow crm.*");
    const args = ["wrap", "--name", "crm", "-p", join(home, "crm.policy"), "--url", url];
    const client = await clients["client 1"](t, { command: built("gavel"), args, env: within(home) });
    assert.equal(await text(client, "read", {}), "someone with [redacted]");
    provider.tokens.clear();
    assert.equal(await text(client, "read", {}), "someone with [redacted]");
    assert.deepEqual([provider.refreshes, ran.length], [1, 2]);
    await client.close();
  });
}
