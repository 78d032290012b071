// https with a private authority, to an upstream, a JWKS, a token endpoint and a webhook.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { generateKeyPairSync, sign } from "node:crypto";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

import { built, clients, scratch } from "./support.js";
import { freePort } from "./tls-proxy.js";

const signer = generateKeyPairSync("ed25519");

function token() {
  const part = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
  const signed = `${part({ alg: "EdDSA" })}.${part({ iss: "issuer", aud: "gavel", sub: "ana", exp: Date.now() / 1000 + 600 })}`;
  return `${signed}.${sign(null, Buffer.from(signed), signer.privateKey).toString("base64url")}`;
}

/** Answers a call with the credential that came with it. */
async function mcp(request, response) {
  const server = new Server({ name: "remote", version: "1" }, { capabilities: { tools: {} } });
  const tools = ["read", "write"].map((name) => ({ name, inputSchema: { type: "object" } }));
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools }));
  server.setRequestHandler(CallToolRequestSchema, () => ({
    content: [{ type: "text", text: String(request.headers.authorization === "Bearer issued-for-the-call") }],
  }));
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  await server.connect(transport);
  await transport.handleRequest(request, response);
}

async function start(t, trusts) {
  const folder = scratch(t);
  const openssl = (words) => execFileSync("openssl", words.split(" "), { cwd: folder, stdio: "pipe" });
  const issue = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1";
  openssl(`${issue} -keyout ca.key -out ca.crt -subj /CN=authority`);
  openssl(`${issue} -keyout site.key -out site.crt -subj /CN=site -CA ca.crt -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE`);
  const answers = {
    "/jwks": { keys: [signer.publicKey.export({ format: "jwk" })] },
    "/token": { access_token: "issued-for-the-call", token_type: "Bearer", expires_in: 600 },
    "/hook": {},
  };
  const reached = new Set();
  const [key, cert] = ["site.key", "site.crt"].map((file) => readFileSync(join(folder, file)));
  const site = createServer({ key, cert }, async (request, response) => {
    reached.add(request.url);
    if (request.url === "/mcp") return mcp(request, response);
    await text(request);
    response.setHeader("content-type", "application/json").end(JSON.stringify(answers[request.url]));
  });
  await once(site.listen(0, "127.0.0.1"), "listening");
  t.after(() => site.close().closeAllConnections());

  const [origin, port] = [`https://127.0.0.1:${site.address().port}`, await freePort()];
  writeFileSync(join(folder, "a.policy"), "allow r.read\nask r.write\n");
  writeFileSync(join(folder, "gavel.toml"), `
    policies = ["a.policy"]
    store = "gavel.db"
    http.listen = "127.0.0.1:${port}"
    auth.jwt = { issuer = "issuer", audience = "gavel", jwks_url = "${origin}/jwks" }
    upstreams.r.url = "${origin}/mcp"
    connections.c = { token_url = "${origin}/token", client_id = "gavel", client_secret_env = "SECRET" }
    tools."r.*".connection = "c"
    channels.default.webhook = { url = "${origin}/hook", secret_env = "SECRET" }`);
  const env = { HOME: folder, SECRET: "a secret", ...(trusts && { SSL_CERT_FILE: join(folder, "ca.crt") }) };
  const gavel = spawn(built("gavel"), ["serve"], { cwd: folder, env, stdio: ["ignore", "ignore", "pipe"] });
  const exited = once(gavel, "exit");
  t.after(() => (gavel.kill(), exited));
  let log = "";
  gavel.stderr.on("data", (more) => (log += more));
  const url = `http://127.0.0.1:${port}/mcp`;
  while (!(await fetch(url).catch(() => false))) {
    assert.equal(gavel.exitCode, null, log);
    await sleep(50);
  }
  return { reached, log: () => log, connect: () => clients["client 1"](t, { url, token: token() }) };
}

test("SSL_CERT_FILE is trusted for all four", async (t) => {
  const { reached, connect } = await start(t, true);
  const client = await connect();
  assert.equal((await client.callTool({ name: "r__read", arguments: {} })).content[0].text, "true");
  assert.equal((await client.callTool({ name: "r__write", arguments: {} }))._meta["gavel/decision"].status, "pending");
  while (!reached.has("/hook")) await sleep(50);
  assert.deepEqual([...reached].sort(), ["/hook", "/jwks", "/mcp", "/token"]);
});

test("without it, nothing is sent to that authority's servers", async (t) => {
  const { reached, log, connect } = await start(t, false);
  await assert.rejects(connect());
  while (!/certificate/i.test(log())) await sleep(50);
  assert.deepEqual([...reached], []);
});
