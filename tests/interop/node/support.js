// The official TypeScript clients, and the programs that they are pointed at.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as StdioV1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as HttpV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import * as v1 from "@modelcontextprotocol/sdk/types.js";

const info = { name: "gavel-interop", version: "1.0.0" };

const schemas = {
  "elicitation/create": v1.ElicitRequestSchema,
  "roots/list": v1.ListRootsRequestSchema,
  "sampling/createMessage": v1.CreateMessageRequestSchema,
};

const capabilitiesFor = (answers) =>
  Object.fromEntries(Object.keys(answers).map((method) => [method.split("/")[0], {}]));

function transport(server, Stdio, Http) {
  if (!server.url) return new Stdio(server);
  return new Http(new URL(server.url), { requestInit: { headers: { authorization: `Bearer ${server.token}` } } });
}

function version2(mode, revision) {
  return async (t, server, answers = {}) => {
    const capabilities = capabilitiesFor(answers);
    const client = new Client(info, { capabilities, versionNegotiation: { mode } });
    for (const [method, answer] of Object.entries(answers)) {
      client.setRequestHandler(method, answer);
    }
    t.after(() => client.close());
    await client.connect(transport(server, StdioClientTransport, StreamableHTTPClientTransport));
    assert.equal(client.getNegotiatedProtocolVersion(), revision);
    return client;
  };
}

/**
 * Each connects to `{ command, args }` over stdio or to `{ url, token }` over HTTP, until the test
 * `t` ends. `answers` maps the methods that a server may ask of the client to their handlers.
 */
export const clients = {
  "client 1": async (t, server, answers = {}) => {
    const client = new ClientV1(info, { capabilities: capabilitiesFor(answers) });
    for (const [method, answer] of Object.entries(answers)) {
      client.setRequestHandler(schemas[method], answer);
    }
    t.after(() => client.close());
    await client.connect(transport(server, StdioV1, HttpV1));
    return client;
  },
  "client 2 on 2025-11-25": version2("legacy", "2025-11-25"),
  "client 2 on 2026-07-28": version2({ pin: "2026-07-28" }, "2026-07-28"),
};

/** The path of a program that `run` built. */
export function built(name) {
  assert.ok(process.env.GAVEL_BUILD_DIR, "start the tests with tests/interop/run");
  return join(process.env.GAVEL_BUILD_DIR, name);
}

/** The URL of the database that `run` started. */
export function postgres() {
  assert.ok(process.env.GAVEL_TEST_POSTGRES, "start the tests with tests/interop/run");
  return process.env.GAVEL_TEST_POSTGRES;
}

/** A folder that lasts until the test `t` ends. */
export function scratch(t) {
  const folder = mkdtempSync(join(tmpdir(), "gavel-"));
  t.after(() => rmSync(folder, { recursive: true }));
  return folder;
}
