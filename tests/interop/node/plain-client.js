// MCP clients over plain HTTP, for benchmarks.
import { Agent, request } from "node:http";
import { text } from "node:stream/consumers";

const PATIENCE_MS = 30_000;
const clientInfo = { name: "gavel-bench", version: "1.0.0" };

// The SDK's clients cost more for each call than the gateway does, and would be what is measured.
export function poster(url, token, revision) {
  const agent = new Agent({ keepAlive: true });
  const headers = {
    authorization: `Bearer ${token}`,
    accept: "application/json, text/event-stream",
    "content-type": "application/json",
    "mcp-protocol-version": revision,
  };
  return async (message, more) => {
    const response = await new Promise((resolve, reject) => {
      const sent = request(url, { method: "POST", agent, headers: { ...headers, ...more }, timeout: PATIENCE_MS }, resolve);
      sent.on("error", reject).on("timeout", () => sent.destroy(new Error("no answer")));
      sent.end(JSON.stringify({ jsonrpc: "2.0", ...message }));
    });
    const body = await text(response);
    if (response.statusCode >= 300) throw new Error(`HTTP ${response.statusCode}: ${body}`);
    const session = response.headers["mcp-session-id"];
    if (session) headers["mcp-session-id"] = session;
    return JSON.parse(/^(?:data: ?)?(\{.*)$/m.exec(body)?.[1] ?? "null");
  };
}

/** Each connects, and gives a function that calls a tool. */
export const eras = {
  async "2025-11-25"(post, protocolVersion) {
    await post({ id: 0, method: "initialize", params: { protocolVersion, capabilities: {}, clientInfo } });
    await post({ method: "notifications/initialized" });
    return (id, params) => post({ id, method: "tools/call", params });
  },
  async "2026-07-28"(post, protocolVersion) {
    const own = Object.entries({ protocolVersion, clientInfo, clientCapabilities: {} });
    const _meta = Object.fromEntries(own.map(([key, value]) => [`io.modelcontextprotocol/${key}`, value]));
    return (id, params) =>
      post({ id, method: "tools/call", params: { ...params, _meta } }, { "mcp-method": "tools/call", "mcp-name": params.name });
  },
};
