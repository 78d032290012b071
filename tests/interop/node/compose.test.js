// deploy/ without Docker: the compose file's command, environment and health check, on PostgreSQL.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { parse } from "yaml";

import { listening } from "./listening.js";
import { built, clients, postgres } from "./support.js";

const deploy = new URL("../../../deploy/", import.meta.url);
const { gateway, database } = parse(readFileSync(new URL("compose.yaml", deploy), "utf8")).services;
const [source, mountPoint] = gateway.volumes[0].split(":");
const port = gateway.ports[0].split(":").at(-1);

const folder = mkdtempSync(join(tmpdir(), "gavel-"));
const [config, home] = [join(folder, "config"), join(folder, "home")];
const server = new URL(postgres());
const name = `compose_${randomUUID().replaceAll("-", "")}`;
const secrets = { POSTGRES_PASSWORD: server.password, AGENT_TOKEN: randomUUID() };
let env, running;

const psql = (statement) => execFileSync("psql", ["-Xqc", statement, postgres()]);

function replaceOnce(text, from, to) {
  assert.equal(text.split(from).length, 2, `${from} is not in this exactly once: ${text}`);
  return text.replace(from, to);
}

/** A service's variables. Only `${NAME:?message}` is filled in, since that form has no default. */
function environment(service) {
  const filled = (value) => value.replace(/^\$\{(\w+):\?[^}]*\}$/, (_, secret) => secrets[secret]);
  return Object.fromEntries(Object.entries(service.environment).map(([key, value]) => [key, filled(value)]));
}

/** The exit status of a service's health check, with `from` in its arguments changed to `to`. */
function health(service, from, to, variables = {}) {
  const [form, program, ...args] = service.healthcheck.test;
  assert.equal(form, "CMD");
  const moved = replaceOnce(args.join("\n"), from, to).split("\n");
  const { error, status } = spawnSync(program, moved, { env: { ...process.env, ...variables } });
  assert.ifError(error);
  return status;
}

const gatewayHealth = () => health(gateway, `//127.0.0.1:${port}/`, `//${new URL(running.url).host}/`);

async function until(condition) {
  const deadline = Date.now() + 60_000;
  while (!condition()) {
    assert.ok(Date.now() < deadline, running.log());
    await sleep(100);
  }
}

before(async () => {
  mkdirSync(home);
  cpSync(new URL(source, deploy), config, { recursive: true });
  const file = join(config, "gavel.toml");
  writeFileSync(file, replaceOnce(readFileSync(file, "utf8"), `"0.0.0.0:${port}"`, '"127.0.0.1:0"'));

  psql(`CREATE DATABASE ${name}`);
  env = { ...environment(gateway), HOME: home, XDG_STATE_HOME: "" };
  const inCompose = `@database:5432/${database.environment.POSTGRES_DB}?`;
  env.GAVEL_STORE = replaceOnce(env.GAVEL_STORE, inCompose, `@${server.host}/${name}?`);
  const command = gateway.command.map((word) => word.replace(mountPoint, config));
  running = await listening(built("gavel"), command, env);
  await until(() => gatewayHealth() === 0);
});

after(async () => {
  await running?.stop();
  psql(`DROP DATABASE IF EXISTS ${name} (FORCE)`);
  rmSync(folder, { recursive: true });
});

const gavel = (...args) =>
  execFileSync(built("gavel"), args, { env: { ...process.env, ...env }, encoding: "utf8" });

test("only the gateway's port is published, on loopback", () => {
  assert.deepEqual(gateway.ports, [`127.0.0.1:${port}:${port}`]);
  assert.equal(database.ports, undefined);
});

test("both services take the database's user and password from one place", () => {
  const { POSTGRES_USER, POSTGRES_PASSWORD } = environment(database);
  assert.deepEqual([POSTGRES_USER, POSTGRES_PASSWORD], [new URL(env.GAVEL_STORE).username, env.PGPASSWORD]);
});

test("the settings and the policy pass gavel's own checks", () => {
  gavel("check", "--config", join(config, "gavel.toml"), "--deny-warnings");
  gavel("fmt", "--check", config);
  gavel("test", config);
});

test("a request without the token gets 401", async () => {
  const headers = { "content-type": "application/json" };
  assert.equal((await fetch(running.url, { method: "POST", headers, body: "{}" })).status, 401);
});

test("one call runs and one is refused, and PostgreSQL has both", async (t) => {
  const client = await clients["client 1"](t, { url: running.url, token: secrets.AGENT_TOKEN });
  assert.deepEqual((await client.listTools()).tools.map((tool) => tool.name), ["demo__echo"]);
  const echo = (text) => client.callTool({ name: "demo__echo", arguments: { text } });

  assert.deepEqual((await echo("hello")).structuredContent, { text: "hello" });
  const refused = await echo("a secret");
  assert.ok(refused.isError);
  assert.equal(refused._meta["gavel/decision"].status, "denied");

  const logged = () => gavel("audit", "list", "--user", "agent", "--format", "json");
  await until(() => ["allow", "deny"].every((verdict) => logged().includes(`"verdict":"${verdict}"`)));
  // The container's file system is read-only.
  assert.deepEqual(readdirSync(home), []);
  assert.deepEqual(readdirSync(config), readdirSync(new URL(source, deploy)));
});

test("the database's health check passes over TCP", () => {
  assert.equal(health(database, "127.0.0.1", server.hostname, { PGPORT: server.port }), 0);
});

test("the gateway's health check fails while the database is gone", async () => {
  psql(`ALTER DATABASE ${name} ALLOW_CONNECTIONS false`);
  psql(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '${name}'`);
  const HTTP_ERROR = 22;
  await until(() => gatewayHealth() === HTTP_ERROR);

  psql(`ALTER DATABASE ${name} ALLOW_CONNECTIONS true`);
  await until(() => gatewayHealth() === 0);
});
