// What the conformance suite runs as its client: a user of gavel, who logs in whenever gavel says
// to. gavel makes every request but the browser's.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { serve } from "./listening.js";
import { gavel, within } from "./oauth-rig.js";
import { built, clients } from "./support.js";

const MAX_LOGINS = 3;

const { client_id, client_secret = "" } = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
const flags = client_id ? ["--client-id", client_id, "--client-secret-env", "SECRET"] : [];
if (process.env.MCP_CONFORMANCE_SCENARIO === "auth/basic-cimd") {
  // Only a name that the suite expects: nobody fetches it.
  flags.push("--client-id", "https://conformance-test.local/client-metadata.json");
}

async function callTool(home) {
  const tables = `[upstreams.subject]\nurl = "${process.argv.at(-1)}"\nprefix = false`;
  const gateway = await serve(built("gavel"), home, { policy: "default allow", tables, env: within(home) });
  let close;
  try {
    const client = await clients["client 1"]({ after: (it) => (close = it) }, { url: gateway.url });
    const { tools } = await client.listTools();
    const result = await client.callTool({ name: tools[0].name, arguments: {} });
    return result.isError ? JSON.stringify(result) + gateway.log() : undefined;
  } catch (error) {
    return error + gateway.log();
  } finally {
    await close?.();
    await gateway.stop();
  }
}

const home = mkdtempSync(join(tmpdir(), "gavel-"));
try {
  for (let logins = 0, failure; (failure = await callTool(home)); logins++) {
    if (logins === MAX_LOGINS || !failure.includes("gavel login")) throw new Error(failure);
    const login = await gavel(home, ["login", "subject", "--no-browser", ...flags], { env: { SECRET: client_secret } });
    if (login.status !== 0) throw new Error(login.stderr);
  }
} finally {
  rmSync(home, { recursive: true });
}
