// What the conformance suite runs as its client: a user of gavel, who logs in whenever gavel says
// to. gavel makes every request but the browser's.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { serve } from "./listening.js";
import { eras, poster } from "./plain-client.js";
import { run, within } from "./scratch-home.js";

const MAX_LOGINS = 3;
/** Between this script and the gateway. */
const REVISION = "2025-11-25";

const { GAVEL: gavel, SCENARIOS: wanted, MCP_CONFORMANCE_SCENARIO: scenario } = process.env;
if (!wanted.split(" ").includes(scenario)) throw new Error("this scenario is not played");

const { client_id, client_secret = "" } = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
const flags = client_id ? ["--client-id", client_id, "--client-secret-env", "SECRET"] : [];
if (scenario === "auth/basic-cimd") {
  // Only a name that the suite expects: nobody fetches it.
  flags.push("--client-id", "https://conformance-test.local/client-metadata.json");
}

async function callTool(home) {
  const tables = `[upstreams.subject]\nurl = "${process.argv.at(-1)}"\nprefix = false`;
  const gateway = await serve(gavel, home, { policy: "default allow", tables, env: within(home) });
  try {
    const post = poster(gateway.url, "none", REVISION);
    const call = await eras[REVISION](post, REVISION);
    const list = await post({ id: 1, method: "tools/list" });
    const answer = list.error ? list : await call(2, { name: list.result.tools[0].name, arguments: {} });
    if (answer.error || answer.result.isError) throw new Error(JSON.stringify(answer));
  } catch (error) {
    return error + gateway.log();
  } finally {
    await gateway.stop();
  }
}

const home = mkdtempSync(join(tmpdir(), "gavel-"));
try {
  const failures = [];
  for (let failure; (failure = await callTool(home)); ) {
    failures.push(failure);
    if (failures.length > MAX_LOGINS || !failure.includes("gavel login")) throw new Error(failures.join("\n"));
    const login = await run(gavel, home, ["login", "subject", "--no-browser", ...flags], { env: { SECRET: client_secret } });
    if (login.status !== 0) throw new Error(login.stderr);
  }
} finally {
  rmSync(home, { recursive: true });
}
