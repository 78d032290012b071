// The official conformance suite, against one server directly and then through the gateway.
// docs/conformance.md gives these counts, and the reason for each difference.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

import { listening, serve } from "./listening.js";
import { built, scratch } from "./support.js";

const eras = {
  "2025-11-25": {
    direct: { SUCCESS: 81, WARNING: 2 },
    differences: {
      "server-sse-polling: server-sse-priming-event": ["WARNING", "SUCCESS"],
      "server-sse-polling: server-sse-retry-field": ["WARNING", "SUCCESS"],
    },
  },
  "2026-07-28": {
    direct: { SUCCESS: 196, SKIPPED: 1 },
    differences: {
      "server-sse-multiple-streams: server-sse-streams-functional": [undefined, "SUCCESS"],
    },
  },
};

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));

/** Every check by its scenario and id. `INFO` entries are the suite's log, and judge nothing. */
async function checks(t, url, revision) {
  const [folder, found] = [scratch(t), new Map()];
  const suite = [path("../node_modules/.bin/conformance"), "server", "--url", url, "--requirements", revision];
  // It exits 1 when a check fails, which the comparison reports better.
  await promisify(execFile)(process.env.GAVEL_NODE_22, [...suite, "--output-dir", folder]).catch((error) => {
    if (readdirSync(folder).length === 0) throw error;
  });
  for (const entry of readdirSync(folder)) {
    const [, scenario] = /^server-(.*)-\d{4}-\d\d-\d\dT/.exec(entry);
    const judged = JSON.parse(readFileSync(join(folder, entry, "checks.json"))).filter((it) => it.status !== "INFO");
    for (const check of judged) {
      let key = `${scenario}: ${check.id}`;
      while (found.has(key)) key += ", again";
      found.set(key, check);
    }
  }
  return found;
}

function counts(checks) {
  const counts = {};
  for (const { status } of checks.values()) counts[status] = (counts[status] ?? 0) + 1;
  return counts;
}

for (const [revision, expected] of Object.entries(eras)) {
  test(`${revision}: each check has the same result through the gateway, but for those listed`, async (t) => {
    const server = await listening(process.execPath, [path("subject/server.js")]);
    let gateway;
    t.after(() => Promise.all([gateway?.stop(), server.stop()]));
    gateway = await serve(built("gavel"), scratch(t), {
      policy: "default allow",
      tables: `[upstreams.subject]\nurl = "${server.url}"\nper_session = true\nprefix = false`,
    });

    // One after the other, since each run announces changes that the other would hear.
    const direct = await checks(t, server.url, revision);
    const through = await checks(t, gateway.url, revision);
    t.diagnostic(`directly ${JSON.stringify(counts(direct))}, through the gateway ${JSON.stringify(counts(through))}`);

    const differences = {};
    for (const key of new Set([...direct.keys(), ...through.keys()])) {
      const pair = [direct.get(key), through.get(key)];
      for (const check of pair.filter((it) => it?.status === "FAILURE")) t.diagnostic(`${key}: ${check.errorMessage}`);
      if (pair[0]?.status !== pair[1]?.status) differences[key] = pair.map((check) => check?.status);
    }
    assert.deepEqual({ direct: counts(direct), differences }, expected);
  });
}
