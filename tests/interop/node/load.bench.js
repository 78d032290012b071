// 200 authenticated clients, half in each era, call one shared server through `gavel serve` as fast
// as it answers. Exits 1 if a call fails. Memory is read from /proc, so this needs Linux.
// Usage: node tests/interop/node/load.bench.js target/release/gavel [SECONDS]
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

import { serve } from "./listening.js";
import { eras, poster } from "./plain-client.js";

const CLIENTS = 200;
const TENANTS = 10;
const SAMPLES = 10;
const WARM_UP_SAMPLES = 2;
const FLAT_GROWTH = 0.1;

const [gavel, seconds = 30] = process.argv.slice(2);
assert.ok(gavel, "name the gavel binary to measure");
assert.ok(seconds >= 1 && seconds <= 600, "SECONDS is from 1 to 600");

const times = Object.fromEntries(Object.keys(eras).map((revision) => [revision, []]));
const errors = new Map();
const fail = ({ message }) => errors.set(message, (errors.get(message) ?? 0) + 1);
let phase = "warming up";

async function client(url, token, n) {
  const revision = Object.keys(eras)[n % 2];
  const call = await eras[revision](poster(url, token, revision), revision);
  for (let id = 1; phase !== "over"; id++) {
    const [message, start] = [`client ${n}, call ${id}`, performance.now()];
    try {
      const answer = await call(id, { name: "all__echo", arguments: { message } });
      const echo = answer.result?.content[0].text;
      if (echo !== `Echo: ${message}`) throw new Error(echo ?? answer.error.message);
      if (phase === "measuring") times[revision].push(performance.now() - start);
    } catch (error) {
      fail(error);
    }
  }
}

const tokens = Array.from({ length: CLIENTS }, () => randomUUID());
const script = fileURLToPath(new URL("../node_modules/.bin/mcp-server-everything", import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "gavel-"));
const gateway = await serve(resolve(gavel), folder, {
  policy: 'allow all.echo where tenant like "tenant-*"\ndeny all.echo where args.message like "*secret*"',
  tables: [
    `[upstreams.all]\ncommand = ${JSON.stringify([process.execPath, script, "stdio"])}`,
    ...tokens.map((_, n) => `[[auth.tokens]]\nenv = "TOKEN_${n}"\nuser = "user-${n}"\ntenant = "tenant-${n % TENANTS}"`),
  ].join("\n"),
  env: Object.fromEntries(tokens.map((token, n) => [`TOKEN_${n}`, token])),
});
const residentMiB = () => /VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${gateway.pid}/status`, "utf8"))[1] / 1024;

const [idle, memory, interval] = [residentMiB(), [], (seconds * 1000) / SAMPLES];
const running = tokens.map((token, n) => client(gateway.url, token, n).catch(fail));
let elapsed;
try {
  await sleep(interval * WARM_UP_SAMPLES);
  phase = "measuring";
  const start = performance.now();
  while (memory.length < SAMPLES) memory.push(await sleep(interval).then(residentMiB));
  elapsed = (performance.now() - start) / 1000;
} finally {
  phase = "over";
  await Promise.all(running);
  await gateway.stop();
  rmSync(folder, { recursive: true });
  for (const [message, count] of [...errors].slice(0, 10)) console.error(`${count} times: ${message}`);
  if (errors.size > 0) console.error(gateway.log().slice(0, 2000));
}

console.log(`${CLIENTS} clients for ${elapsed.toFixed(0)} s`);
for (const [name, taken] of Object.entries({ ...times, both: Object.values(times).flat() })) {
  assert.ok(taken.length > 0, `no call was answered on ${name}`);
  taken.sort((a, b) => a - b);
  const [p50, p99] = [0.5, 0.99].map((share) => taken[Math.floor(taken.length * share)].toFixed(1));
  console.log(`${name.padEnd(10)} ${(taken.length / elapsed).toFixed(0).padStart(6)} calls/s  p50 ${p50} ms  p99 ${p99} ms`);
}
const growth = Math.max(...memory.slice(SAMPLES / 2)) / Math.max(...memory.slice(0, SAMPLES / 2)) - 1;
console.log(`resident MiB: ${idle.toFixed(0)} idle, then ${memory.map((it) => it.toFixed(0)).join(" ")}`);
console.log(`memory: ${growth <= FLAT_GROWTH ? "flat" : "growing"} (${(growth * 100).toFixed(1)}% from the first half's peak to the second's)`);
console.log(`errors: ${[...errors.values()].reduce((sum, count) => sum + count, 0)}`);
process.exitCode = errors.size > 0 ? 1 : 0;
