// The official conformance suite's authorization scenarios for clients. docs/conformance.md gives
// these counts.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import { built, scratch } from "./support.js";

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const suite = path("../node_modules/@modelcontextprotocol/conformance/");

/** These end in an error, and gavel must have said this. */
const refusals = {
  "auth/scope-retry-limit": /wants more scopes/,
  "auth/resource-mismatch": /another `resource`/,
  "auth/metadata-issuer-mismatch": /another `issuer`/,
  "auth/iss-supported-missing": /`iss` is not/,
  "auth/iss-wrong-issuer": /`iss` is not/,
  "auth/iss-unexpected": /`iss` is not/,
  "auth/iss-normalized": /`iss` is not/,
};

for (const [revision, count] of [["2025-11-25", 14], ["2026-07-28", 25]]) {
  test(`${revision}: every required authorization scenario passes`, async (t) => {
    const required = readFileSync(join(suite, `requirements/${revision}.yaml`), "utf8").match(/(?<=^ +- )auth\/\S+/gm);
    assert.equal(required.length, count);
    const folder = scratch(t);
    const command = `"${process.execPath}" "${path("conformance-client.js")}"`;
    const args = ["client", "--command", command, "--requirements", revision, "--timeout", "200000", "--output-dir", folder];
    const env = { ...process.env, GAVEL: built("gavel"), SCENARIOS: required.join(" ") };
    // It exits 1 for the scenarios on other subjects, which the client does not play.
    const log = await new Promise((resolve) => {
      execFile(process.env.GAVEL_NODE_22, [join(suite, "dist/index.js"), ...args], { env }, (_, out, err) => resolve(out + err));
    });

    const results = readdirSync(folder, { recursive: true });
    for (const scenario of required) {
      await t.test(scenario, () => {
        const result = results.find((it) => it.replace(/-\d{4}-\d\d-\d\dT[^/]*$/, "") === scenario);
        assert.ok(result, log);
        const [checks, said] = ["checks.json", "stderr.txt"].map((it) => readFileSync(join(folder, result, it), "utf8"));
        const judged = JSON.parse(checks).filter((it) => it.status !== "INFO");
        const faults = judged.filter((it) => it.status !== "SUCCESS").map((it) => `${it.id}: ${it.description}`);
        assert.ok(judged.length > 0 && faults.length === 0, `${faults.join("\n")}\n${said}`);
        assert.match(said, refusals[scenario] ?? /^$/);
      });
    }
  });
}
