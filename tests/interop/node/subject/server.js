// The server that the conformance suite is run against: the names that its scenarios call, on the
// official SDK, in both eras. It listens on loopback and logs `listening on URL`.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

import {
  localhostHostValidation,
  localhostOriginValidation,
  NodeStreamableHTTPServerTransport,
  toNodeHandler,
  toWebRequest,
} from "@modelcontextprotocol/node";
import { createMcpHandler, isLegacyRequest, McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";

import { addPrompts, addResources, addTools } from "./content.js";
import { addRequests, addRounds, states } from "./questions.js";
import { addTasks, newTasksExtension } from "./tasks.js";

const noArguments = z.object({});

function subject() {
  const tasks = newTasksExtension();
  const server = new McpServer(
    { name: "subject", version: "1.0.0" },
    {
      capabilities: { logging: {}, resources: { subscribe: true } },
      extensions: [tasks],
      requestState: { verify: states.verify },
    },
  );
  const tool = (name, run, inputSchema = noArguments) => server.registerTool(name, { description: name, inputSchema }, run);
  addTools(tool, stateless.notify);
  addRequests(tool);
  addRounds(tool, server);
  addTasks(tool, tasks);
  addResources(server);
  addPrompts(server);
  return server;
}

const stateless = createMcpHandler(subject, { legacy: "reject" });
const sessions = new Map();

async function inSession(request, response, body) {
  const id = request.headers["mcp-session-id"];
  if (id) return sessions.get(id)?.handleRequest(request, response, body) ?? response.writeHead(404).end();
  const transport = new NodeStreamableHTTPServerTransport({
    sessionIdGenerator: randomUUID,
    onsessioninitialized: (id) => void sessions.set(id, transport),
    onsessionclosed: (id) => void sessions.delete(id),
  });
  await subject().connect(transport);
  return transport.handleRequest(request, response, body);
}

const withoutSession = toNodeHandler(stateless);
const checks = [localhostHostValidation(), localhostOriginValidation()];
const http = createServer(async (request, response) => {
  if (!checks.every((passes) => passes(request, response))) return;
  const body = request.method === "POST" ? await json(request).catch(() => null) : undefined;
  const isLegacy = await isLegacyRequest(await toWebRequest(request, body), body);
  await (isLegacy ? inSession : withoutSession)(request, response, body);
});
http.listen(0, "127.0.0.1", () => console.error(`listening on http://127.0.0.1:${http.address().port}/mcp`));
