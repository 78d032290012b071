// The official conformance suite's authorization scenarios for clients. docs/conformance.md gives
// these counts.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { fileURLToPath } from "node:url";

import { scratch } from "./support.js";

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const suite = path("../node_modules/@modelcontextprotocol/conformance/");

/** These end in an error, which must be this one. */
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
  const required = readFileSync(join(suite, `requirements/${revision}.yaml`), "utf8").match(/(?<=^ +- )auth\/\S+/gm);
  assert.equal(required.length, count);

  describe(revision, { concurrency: 2 }, () => {
    for (const scenario of required) {
      test(scenario, async (t) => {
        const folder = scratch(t);
        const command = `"${process.execPath}" "${path("conformance-client.js")}"`;
        const args = ["client", "--command", command, "--scenario", scenario, "--spec-version", revision];
        args.push("--timeout", "120000", "--output-dir", folder);
        const { error, log } = await new Promise((resolve) => {
          const done = (error, stdout, stderr) => resolve({ error, log: stdout + stderr });
          execFile(process.env.GAVEL_NODE_22, [join(suite, "dist/index.js"), ...args], done);
        });
        const files = readdirSync(folder, { recursive: true });
        const read = (name) => readFileSync(join(folder, files.find((it) => it.endsWith(name))), "utf8");
        const judged = JSON.parse(read("checks.json")).filter((it) => it.status !== "INFO");
        assert.deepEqual(judged.filter((it) => it.status !== "SUCCESS"), [], read("stderr.txt"));
        assert.ok(judged.length > 0 && !error, log);
        assert.match(read("stderr.txt"), refusals[scenario] ?? /^$/);
      });
    }
  });
}
