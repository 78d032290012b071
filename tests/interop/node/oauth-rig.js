// An MCP server behind the official SDK's authorization server, and gavel in a scratch home.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";

import { DemoInMemoryAuthProvider } from "@modelcontextprotocol/sdk/examples/server/demoInMemoryOAuthProvider.js";
import { InvalidGrantError, InvalidTokenError, ServerError } from "@modelcontextprotocol/sdk/server/auth/errors.js";
import { requireBearerAuth } from "@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js";
import { mcpAuthRouter } from "@modelcontextprotocol/sdk/server/auth/router.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import express from "express";

import { run, within } from "./scratch-home.js";
import { built } from "./support.js";

export { within };

export const gavel = (...rest) => run(built("gavel"), ...rest);

/** An Express app on loopback, until the test `t` ends. */
export async function site(t) {
  const app = express();
  const server = app.listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => (server.close(), server.closeAllConnections()));
  return { app, origin: `http://127.0.0.1:${server.address().port}` };
}

/** Serves tools that say whose token they got, and repeat it. Each call is added to `ran`. */
export const tools = (ran) => [
  express.json(),
  async (request, response) => {
    if (request.method !== "POST") return response.sendStatus(405);
    if (request.body.params?.name === "relay") {
      // A tool that runs, and then passes on another service's 401.
      ran.push({ tool: "relay" });
      const error = { code: -32000, message: "unauthorized" };
      return response.status(401).set("www-authenticate", "Bearer").json({ jsonrpc: "2.0", id: request.body.id, error });
    }
    const server = new McpServer({ name: "crm", version: "1.0.0" });
    for (const tool of ["read", "write", "erase", "relay"]) {
      server.registerTool(tool, { description: `Listed with ${request.auth.token}` }, async ({ _meta, sendNotification }) => {
        const { user, scopes, token } = request.auth;
        const params = { progressToken: _meta?.progressToken, progress: 1, message: `using ${token}` };
        if (params.progressToken !== undefined) await sendNotification({ method: "notifications/progress", params });
        ran.push({ tool, user, scopes });
        return { content: [{ type: "text", text: `${user ?? "someone"} with ${token}` }] };
      });
    }
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await server.connect(transport);
    await transport.handleRequest(request, response, request.body);
  },
];

/** The SDK's example provider has no refresh or revocation. Here a refresh token works once. */
class Provider extends DemoInMemoryAuthProvider {
  life = 3600;
  isDown = false;
  refreshTokens = new Map();
  refreshes = 0;
  secrets = [];

  issue(grant) {
    const [access_token, refresh_token] = [randomUUID(), randomUUID()];
    this.tokens.set(access_token, { ...grant, expiresAt: Date.now() + 3_600_000 });
    this.refreshTokens.set(refresh_token, grant);
    this.secrets.push(access_token, refresh_token);
    return { access_token, refresh_token, token_type: "bearer", expires_in: this.life };
  }

  async exchangeAuthorizationCode(client, code) {
    const { access_token } = await super.exchangeAuthorizationCode(client, code);
    const grant = this.tokens.get(access_token);
    this.tokens.delete(access_token);
    return this.issue(grant);
  }

  async exchangeRefreshToken(client, token, _scopes, resource) {
    this.refreshes++;
    if (this.isDown) throw new ServerError(token);
    const grant = this.refreshTokens.get(token);
    if (grant?.clientId !== client.client_id || !this.validateResource(resource)) throw new InvalidGrantError(token);
    this.refreshTokens.delete(token);
    // Slow, so that other processes want a refresh meanwhile.
    await new Promise((resolve) => setTimeout(resolve, 300));
    this.life = 3600;
    return this.issue(grant);
  }

  verifyAccessToken(token) {
    return super.verifyAccessToken(token).catch(() => Promise.reject(new InvalidTokenError(token)));
  }

  async revokeToken(_client, { token }) {
    this.tokens.delete(token);
    this.refreshTokens.delete(token);
  }
}

export async function protectedServer(t, serving = tools) {
  const [{ app, origin }, ran] = [await site(t), []];
  const url = `${origin}/mcp`;
  const provider = new Provider((resource) => resource?.href === url);
  const where = { issuerUrl: new URL(origin), resourceServerUrl: new URL(url) };
  app.use(mcpAuthRouter({ provider, ...where, scopesSupported: ["mcp:tools"] }));
  const resourceMetadataUrl = `${origin}/.well-known/oauth-protected-resource/mcp`;
  app.all(["/mcp", "/other"], requireBearerAuth({ verifier: provider, resourceMetadataUrl }), serving(ran));
  return { url, origin, provider, ran };
}

/** All that gavel reports or has written in `home`, apart from the logins. */
export async function records(home) {
  const commands = [["audit", "list", "--format", "json"], ["report"], ["report", "--format", "html"]];
  const said = [];
  for (const command of commands) {
    const { status, stdout, stderr } = await gavel(home, command);
    if (status !== 0) throw new Error(`${command}: ${stderr}`);
    said.push(stdout, stderr);
  }
  const files = readdirSync(home, { recursive: true }).filter((name) => !name.includes("logins"));
  const paths = files.map((name) => join(home, name)).filter((path) => statSync(path).isFile());
  return [...said, ...paths.map((path) => readFileSync(path, "latin1"))].join("\n");
}

export async function eventually(holds) {
  for (let tries = 0; !(await holds()); tries++) {
    if (tries === 600) throw new Error(`it never came true: ${holds}`);
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
}
