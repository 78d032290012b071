// The median `echo` round trip through `gavel wrap`, against a direct connection in the same run.
// Usage: node tests/interop/node/round-trip.bench.js target/release/gavel
import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const WARM_UP_ROUNDS = 20;
const ROUNDS = 100;
const CALLS_PER_ROUND = 50;

assert.ok(process.argv[2], "name the gavel binary to measure");
const folder = mkdtempSync(join(tmpdir(), "gavel-"));
const policy = join(folder, "echo.policy");
writeFileSync(policy, 'allow all.echo\ndeny all.echo where args.message like "*secret*"');

const script = fileURLToPath(new URL("../node_modules/.bin/mcp-server-everything", import.meta.url));
const server = [process.execPath, script, "stdio"];
const wrap = [resolve(process.argv[2]), "wrap", "--name", "all", "--store", join(folder, "gavel.db")];
const commands = {
  direct: server,
  // The least that any process in between costs.
  cat: ["sh", "-c", 'cat | "$@" | cat', "sh", ...server],
  observing: [...wrap, "--observe", "--", ...server],
  enforcing: [...wrap, "-p", policy, "--", ...server],
};

const routes = [];
for (const [name, [command, ...args]] of Object.entries(commands)) {
  const client = new Client({ name: "gavel-bench", version: "1.0.0" });
  await client.connect(new StdioClientTransport({ command, args, stderr: "ignore" }));
  routes.push({ name, client, times: [] });
}

// The routes take turns, so that a change in the machine's load falls on all of them.
for (let round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
  for (const { client, times } of routes) {
    for (let n = 0; n < CALLS_PER_ROUND; n++) {
      const message = `hello ${round} ${n}`;
      const start = performance.now();
      const result = await client.callTool({ name: "echo", arguments: { message } });
      if (round >= 0) times.push(performance.now() - start);
      assert.equal(result.content[0].text, `Echo: ${message}`);
    }
  }
}

const median = ({ times }) => times.toSorted((a, b) => a - b)[times.length >> 1];
for (const route of routes) {
  const [micros, ratio] = [median(route) * 1000, median(route) / median(routes[0])];
  console.log(`${route.name.padEnd(10)} ${micros.toFixed(0).padStart(5)} µs  ${ratio.toFixed(2)}x`);
  await route.client.close();
}
rmSync(folder, { recursive: true });
