// `gavel login` and `gavel logout`, against the official SDK's authorization server.
import assert from "node:assert/strict";
import { chmodSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { serve } from "./listening.js";
import { eventually, gavel, protectedServer, records, within } from "./oauth-rig.js";
import { built, clients, scratch } from "./support.js";

const folder = (home) => join(home, "state/gavel/logins");
const stored = (home) => readdirSync(folder(home)).filter((it) => it.endsWith(".json")).map((it) => join(folder(home), it));

async function loggedIn(t, life = 3600) {
  const [server, home] = [await protectedServer(t), scratch(t)];
  server.provider.life = life;
  const login = await gavel(home, ["login", "crm", "--url", server.url]);
  assert.deepEqual([login.status, login.stdout], [0, "Logged in to crm.\n"], login.stderr);
  return { ...server, home, list: (url = server.url) => gavel(home, ["tools", "--url", url]) };
}

test("a running gateway picks up a login, refreshes it, shows no token and loses it at logout", async (t) => {
  const { url, provider, ran } = await protectedServer(t);
  let gateway;
  t.after(() => gateway?.stop());
  const [home, said] = [scratch(t), []];
  const tables = `[upstreams.crm]\nurl = "${url}"`;
  gateway = await serve(built("gavel"), home, { policy: "default allow", tables, env: within(home) });
  const client = await clients["client 1"](t, { url: gateway.url });
  const call = async (name) => {
    said.push(JSON.stringify(await client.callTool({ name, arguments: {} }).catch(String)));
    return said.at(-1);
  };
  const run = async (...args) => {
    const { stdout, stderr } = await gavel(home, args);
    said.push(stdout + stderr);
    return said.at(-1);
  };
  assert.match(await call("crm__read"), /status 401: sign in to it with `gavel login`/);
  assert.match(await run("doctor"), /FAIL +upstream crm: .* Fix: run `gavel login crm`/);

  assert.match(await run("login", "crm"), /Logged in to crm/);
  await eventually(async () => (await call("crm__read")).includes("someone with [redacted]"));
  assert.match(await run("doctor"), /ok +upstream crm: 4 tools/);
  said.push(JSON.stringify(await client.listTools()));

  provider.tokens.clear();
  assert.match(await call("crm__write"), /someone with \[redacted\]/);
  assert.equal(provider.refreshes, 1);
  assert.match(await call("crm__relay"), /may have acted on the request/);
  assert.deepEqual(ran.map((it) => it.tool), ["read", "write", "relay"]);

  const current = JSON.parse(readFileSync(stored(home)[0])).tokens;
  assert.equal(await run("logout", "crm"), "Logged out of crm.\n");
  assert.deepEqual([stored(home), provider.tokens.has(current.access), provider.refreshTokens.size], [[], false, 0]);
  assert.match(await call("crm__read"), /gavel login/);
  assert.equal(await run("logout", "crm"), "There is no login for crm.\n");

  await client.close();
  await gateway.stop();
  const everything = [...said, gateway.log(), await records(home)].join("\n");
  assert.equal(provider.secrets.length, 6);
  assert.deepEqual(provider.secrets.filter((it) => everything.includes(it)), []);
});

test("a login is private to its user, and goes to its own URL alone", async (t) => {
  const { home, origin, url, list } = await loggedIn(t);
  const [file] = stored(home);
  assert.deepEqual([folder(home), file].map((it) => statSync(it).mode & 0o777), [0o700, 0o600]);
  assert.equal((await list()).status, 0);
  // The server would take the token at both.
  for (const other of [`${origin}/other`, `${url}?tenant=b`]) assert.match((await list(other)).stderr, /status 401/);
  const own = await gavel(home, ["tools", "--url", url, "--token-env", "OWN"], { env: { OWN: "wrong" } });
  assert.equal(own.stderr, "error: the MCP server answered with HTTP status 401\n");

  chmodSync(file, 0o644);
  assert.match((await list()).stderr, /the stored login is open to other users: run `gavel login`/);
  chmodSync(file, 0o600);
  writeFileSync(file, "{");
  assert.match((await list()).stderr, /the stored login is damaged/);
  assert.equal((await gavel(home, ["login", "--url", url])).status, 0);
  assert.equal((await list()).status, 0);
});

test("processes that share an expired login refresh it once", async (t) => {
  const { home, provider, list } = await loggedIn(t, 1);
  const { expires_at } = JSON.parse(readFileSync(stored(home)[0])).tokens;
  await eventually(() => Date.now() > expires_at * 1000);
  const runs = await Promise.all(Array.from({ length: 6 }, () => list()));
  assert.deepEqual(runs.map((it) => [it.status, it.stderr]), Array(6).fill([0, ""]));
  assert.equal(provider.refreshes, 1);
});

test("a login outlasts its issuer's outage, and one that has ended says so", async (t) => {
  const { provider, list } = await loggedIn(t);
  provider.tokens.clear();
  provider.isDown = true;
  const outage = await list();
  assert.match(outage.stderr, /error: the login could not be refreshed: .* status 500 \(server_error\)/);
  provider.isDown = false;
  assert.equal((await list()).status, 0);

  provider.tokens.clear();
  provider.refreshTokens.clear();
  const ended = await list();
  assert.match(ended.stderr, /invalid_grant[^]*sign in to it with `gavel login`/);
  assert.match((await list()).stderr, /gavel login/);
  assert.equal(provider.refreshes, 3);
  assert.deepEqual(provider.secrets.filter((it) => (outage.stderr + ended.stderr).includes(it)), []);
});

test("an answer with another state is ignored, and a refusal keeps the earlier login", async (t) => {
  const { home, url, list } = await loggedIn(t);
  const visit = async (address) => {
    const asked = new URL(address).searchParams;
    assert.deepEqual([asked.get("scope"), asked.get("resource")], ["a b", url]);
    assert.equal((await fetch(`${asked.get("redirect_uri")}?code=a&state=b`)).status, 400);
    await fetch(`${asked.get("redirect_uri")}?error=access_denied&state=${asked.get("state")}`);
  };
  const login = await gavel(home, ["login", "--url", url, "--no-browser", "--scope", "a", "--scope", "b"], { visit });
  assert.equal(login.status, 2);
  assert.match(login.stderr, /error: the login was refused \(access_denied\)/);
  assert.equal((await list()).status, 0);
});

test("a login that would not be used is refused", async (t) => {
  const home = scratch(t);
  const config = '[upstreams.a]\ncommand = ["a"]\n[upstreams.b]\nurl = "http://127.0.0.1:1"\ntoken_env = "B"';
  writeFileSync(join(home, "gavel.toml"), config);
  for (const [name, cause] of [["a", /only an upstream with a `url`/], ["b", /would not be used/], ["c", /has no \[upstreams.c\]/]]) {
    assert.match((await gavel(home, ["login", name])).stderr, cause);
  }
});
