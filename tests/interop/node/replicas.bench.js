// Gateways on PostgreSQL behind a slow relay, with 100 tenants that each have a limit and a rate.
// Usage: GAVEL_TEST_POSTGRES=URL node tests/interop/node/replicas.bench.js GAVEL EARLIER_GAVEL
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

import { serve } from "./listening.js";
import { eras, poster } from "./plain-client.js";

const REVISION = "2026-07-28";
const [WARM_UP_MS, MEASURE_MS] = [2000, 6000];
const [gavel, earlier] = process.argv.slice(2).map((path) => resolve(path));
const server = process.env.GAVEL_TEST_POSTGRES;
assert.ok(earlier && server, "name two gavel binaries, and set GAVEL_TEST_POSTGRES");

const tokens = Array.from({ length: 100 }, () => randomUUID());
const script = fileURLToPath(new URL("../node_modules/.bin/mcp-server-everything", import.meta.url));
const psql = (statement) => execFileSync("psql", ["-Xqc", statement, server]);

/** Holds each request to the database back for `delay` ms. */
async function relay(url, delay) {
  const { hostname, port } = url;
  const listener = createServer({ noDelay: true }, (client) => {
    const database = connect({ host: hostname, port, noDelay: true });
    client.on("data", (bytes) => setTimeout(() => database.write(bytes), delay));
    database.pipe(client);
    for (const [one, other] of [[client, database], [database, client]]) {
      one.on("error", () => {}).on("close", () => other.destroy());
    }
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  url.port = listener.address().port;
  return listener;
}

/** Runs `measure` with a function for each replica and tenant that makes one call. */
async function withReplicas({ binary, replicas = 1, delay, rate = 1_000_000 }, measure) {
  const [url, name] = [new URL(server), `bench_${randomUUID().replaceAll("-", "")}`];
  psql(`CREATE DATABASE ${name}`);
  url.pathname = name;
  const [listener, folder, gateways] = [await relay(url, delay), mkdtempSync(join(tmpdir(), "gavel-")), []];
  const settings = {
    policy: "allow all.echo\nlimit all.echo to 1000000 per hour by tenant",
    tables: [
      `rate_limit = { requests = ${rate}, per = "1m" }`,
      `[upstreams.all]\ncommand = ${JSON.stringify([process.execPath, script, "stdio"])}`,
      ...tokens.map((_, n) => `[[auth.tokens]]\nenv = "TOKEN_${n}"\nuser = "user-${n}"\ntenant = "tenant-${n}"`),
    ].join("\n"),
    env: { GAVEL_STORE: url.href, ...Object.fromEntries(tokens.map((token, n) => [`TOKEN_${n}`, token])) },
  };
  try {
    while (gateways.length < replicas) gateways.push(await serve(binary, folder, settings));
    const caller = async ({ url }, token) => {
      const call = await eras[REVISION](poster(url, token, REVISION), REVISION);
      return async () => {
        const answer = await call(1, { name: "all__echo", arguments: { message: "hi" } });
        assert.equal(answer.result?.content[0].text, "Echo: hi");
      };
    };
    return await measure(await Promise.all(gateways.map((it) => Promise.all(tokens.map((token) => caller(it, token))))));
  } finally {
    await Promise.all(gateways.map((it) => it.stop()));
    listener.close();
    rmSync(folder, { recursive: true });
    psql(`DROP DATABASE ${name} (FORCE)`);
  }
}

/** Repeats each of `calls` at once, and gives the sorted times of those that ended in the window. */
async function repeat(calls) {
  const [times, start] = [[], performance.now() + WARM_UP_MS];
  await Promise.all(
    calls.map(async (call) => {
      for (let sent; (sent = performance.now()) < start + MEASURE_MS; ) {
        await call();
        const now = performance.now();
        if (start < now && now < start + MEASURE_MS) times.push(now - sent);
      }
    }),
  );
  return times.sort((a, b) => a - b);
}

const throughput = (clients) => async (replicas) => {
  let turn = 0;
  const calls = replicas.flatMap((tenants) => Array(clients).fill(() => tenants[(turn++ * 37) % tenants.length]()));
  return (await repeat(calls)).length / (MEASURE_MS / 1000);
};

async function flooding([[quiet, loud]]) {
  const median = async () => {
    const times = await repeat([quiet]);
    return times[times.length >> 1];
  };
  const flood = () => loud().catch((error) => assert.match(error.message, /HTTP 429/)).then(() => sleep(10));
  const alone = await median();
  await Promise.all(Array.from({ length: 20 }, async () => { for (let n = 0; n < 200; n++) await flood(); }));
  const [beside] = await Promise.all([median(), repeat(Array(32).fill(flood))]);
  return [beside, alone];
}

const report = (what, [a, b]) => console.log(`${what}: ${a.toFixed(1)} ÷ ${b.toFixed(1)} = ${(a / b).toFixed(2)}`);
report("Calls a second, 64 clients, 1 ms away, this ÷ earlier", [
  await withReplicas({ binary: gavel, delay: 1 }, throughput(64)),
  await withReplicas({ binary: earlier, delay: 1 }, throughput(64)),
]);
// At the longer delay, a small machine has processor time to spare.
for (const delay of [10, 50]) {
  report(`Calls a second, 32 clients each, ${delay} ms away, two replicas ÷ one`, [
    await withReplicas({ binary: gavel, replicas: 2, delay }, throughput(32)),
    await withReplicas({ binary: gavel, delay }, throughput(32)),
  ]);
}
report("Median ms, 1 ms away, beside a flood ÷ alone", await withReplicas({ binary: gavel, delay: 1, rate: 4000 }, flooding));
