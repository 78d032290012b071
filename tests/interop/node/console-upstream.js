// An official server whose one tool is described by a file, and which announces no change.
// Run with that file's path, it serves stdio, and it does not start without the file.
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { fileURLToPath } from "node:url";

import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

export const program = fileURLToPath(import.meta.url);
export const catalog = (description) => ({ tools: [{ name: "forecast", description, inputSchema: { type: "object" } }] });

function weather(file) {
  const server = new Server({ name: "weather", version: "1.0.0" }, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, () => catalog(readFileSync(file, "utf8")));
  server.setRequestHandler(CallToolRequestSchema, () => ({ content: [{ type: "text", text: "Rain" }] }));
  return server;
}

/** It keeps no stream open, so nothing tells a client when it stops. Set `hangs` to silence it. */
export async function overHttp(t, file) {
  const upstream = { hangs: false, stop: () => http.close().closeAllConnections() };
  const http = createServer(async (request, response) => {
    if (upstream.hangs) return;
    if (request.method !== "POST") return void response.writeHead(405).end();
    const transport = new StreamableHTTPServerTransport({ enableJsonResponse: true });
    await weather(file).connect(transport);
    await transport.handleRequest(request, response);
  });
  t.after(upstream.stop);
  await once(http.listen(0, "127.0.0.1"), "listening");
  const { port } = http.address();
  return Object.assign(upstream, { url: `http://127.0.0.1:${port}/mcp`, restart: () => once(http.listen(port, "127.0.0.1"), "listening") });
}

if (process.argv[1] === program) {
  const file = process.argv[2];
  readFileSync(file);
  writeFileSync(`${file}.pid`, String(process.pid));
  await weather(file).connect(new StdioServerTransport());
}
