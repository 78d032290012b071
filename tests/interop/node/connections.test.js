// An upstream's own connection and the exchange of callers' tokens, against a stand-in issuer
// that is written from RFC 6749 and RFC 8693.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import express from "express";
import { jwtVerify, SignJWT } from "jose";

import { serve } from "./listening.js";
import { eventually, gavel, records, site, tools, within } from "./oauth-rig.js";
import { built, clients, scratch } from "./support.js";

const EXCHANGE = "urn:ietf:params:oauth:grant-type:token-exchange";
const ACCESS_TOKEN = "urn:ietf:params:oauth:token-type:access_token";
const env = { CLIENT_SECRET: randomUUID(), JWT_SECRET: randomUUID(), STATIC_TOKEN: randomUUID() };
const key = new TextEncoder().encode(env.JWT_SECRET);

const jwt = (sub) =>
  new SignJWT({ sub }).setProtectedHeader({ alg: "HS256" }).setIssuer("https://id.example").setAudience("gavel").setExpirationTime("1h").sign(key);

const policy = "default allow\ndeny crm.erase\nask crm.write";

const config = (origin) => `
[auth.jwt]
issuer = "https://id.example"
audience = "gavel"
secret_env = "JWT_SECRET"
[[auth.tokens]]
env = "STATIC_TOKEN"
user = "ana"
[connections.service]
token_url = "${origin}/token"
client_id = "gavel"
client_secret_env = "CLIENT_SECRET"
[connections.user]
grant = "token_exchange"
token_url = "${origin}/token"
client_id = "gavel"
client_secret_env = "CLIENT_SECRET"
audience = "crm"
[upstreams.crm]
url = "${origin}/mcp"
connection = "service"
scopes = ["list"]
`;

const asUser = `
[tools."crm.read"]
scopes = ["read"]
[tools."crm.write"]
scopes = ["write"]
[tools."crm.*"]
connection = "user"
`;

async function start(t, tables, life = 3600) {
  const { app, origin } = await site(t);
  const [valid, issued, asked, borne, ran, said] = [new Map(), [], [], [], [], []];
  app.post("/token", express.urlencoded(), async ({ body, headers }, response) => {
    asked.push({ ...body });
    const refuse = (error) => response.status(400).json({ error, error_description: body.subject_token });
    if (headers.authorization !== `Basic ${btoa(`gavel:${env.CLIENT_SECRET}`)}`) return refuse("invalid_client");
    let user = "service";
    if (body.grant_type === EXCHANGE) {
      if (body.subject_token_type !== ACCESS_TOKEN || body.audience !== "crm") return refuse("invalid_request");
      user = (await jwtVerify(body.subject_token, key).catch(() => undefined))?.payload.sub;
      if (!user || user === "banned") return refuse("invalid_request");
    } else if (body.grant_type !== "client_credentials") return refuse("unsupported_grant_type");
    const token = `${randomUUID()}/+`;
    valid.set(token, { token, user, scopes: body.scope });
    issued.push(token);
    response.json({ access_token: token, issued_token_type: ACCESS_TOKEN, token_type: "Bearer", expires_in: life });
  });
  const guard = (request, response, next) => {
    borne.push(request.headers.authorization?.slice("Bearer ".length));
    request.auth = valid.get(borne.at(-1));
    return request.auth ? next() : response.status(401).set("www-authenticate", "Bearer").end();
  };
  app.all("/mcp", guard, tools(ran));

  let gateway;
  t.after(() => gateway?.stop());
  const home = scratch(t);
  gateway = await serve(built("gavel"), home, { policy, tables: config(origin) + tables, env: { ...env, ...within(home) } });
  const connect = async (token) => {
    const client = await clients["client 1"](t, { url: gateway.url, token });
    const onprogress = ({ message }) => said.push(message);
    return async (tool) => {
      const result = JSON.stringify(await client.callTool({ name: `crm__${tool}`, arguments: {} }, undefined, { onprogress }).catch(String));
      said.push(result);
      return result;
    };
  };
  const leaks = async (...others) => {
    await gateway.stop();
    const everything = [...said, gateway.log(), await records(home)].join("\n");
    return [...issued.map((it) => it.slice(0, -2)), ...Object.values(env), ...others].filter((it) => everything.includes(it));
  };
  return { home, valid, issued, asked, borne, ran, said, connect, leaks };
}

test("an upstream's connection gives every request its token, and renews it after a 401", async (t) => {
  const { home, valid, issued, asked, borne, ran, said, connect, leaks } = await start(t, "");
  const call = await connect(env.STATIC_TOKEN);
  assert.match(await call("read"), /service with \[redacted\]/);
  assert.deepEqual(asked, [{ grant_type: "client_credentials", scope: "list" }]);

  valid.clear();
  for (const result of await Promise.all([call("read"), call("read"), call("read")])) assert.match(result, /service with/);
  assert.deepEqual([asked.length, ran.length], [2, 4]);
  assert.match(await call("relay"), /may have acted on the request/);
  assert.equal(ran.length, 5);

  for (const [args, expected] of [
    [["doctor"], /ok +upstream crm: 4 tools/],
    [["tools", "--config", "gavel.toml", "--upstream", "crm"], /Listed with \[redacted\]/],
  ]) {
    const { stdout, stderr } = await gavel(home, args, { env });
    assert.match(stdout, expected, stderr);
    said.push(stdout, stderr);
  }
  const wrong = await gavel(home, ["doctor"], { env: { ...env, CLIENT_SECRET: "wrong" } });
  assert.match(wrong.stdout, /FAIL +upstream crm: the connection `service` has no token: .*invalid_client/);
  assert.deepEqual(borne.filter((it) => !issued.includes(it)), []);
  assert.deepEqual(await leaks(), []);
});

test("an upstream's token is renewed as it expires, with no 401", async (t) => {
  const { borne, issued, connect } = await start(t, "", 1);
  const call = await connect(env.STATIC_TOKEN);
  await call("read");
  const first = borne.at(-1);
  await eventually(async () => (assert.match(await call("read"), /service with/), borne.at(-1) !== first));
  assert.ok(issued.includes(borne.at(-1)));
});

test("a cleared call carries its own user's token, with its tool's scopes", async (t) => {
  const { home, valid, issued, asked, borne, ran, said, connect, leaks } = await start(t, asUser);
  const tokens = await Promise.all(["ana", "bo", "banned"].map(jwt));
  const [ana, bo, banned] = await Promise.all(tokens.map(connect));
  const exchanged = () => asked.filter((it) => it.grant_type === EXCHANGE).map((it) => [tokens.indexOf(it.subject_token), it.scope]);

  assert.match(await ana("erase"), /"isError":true/);
  assert.match(await ana("write"), /approv/);
  // This caller is `ana` too, but has no token of the issuer's.
  const byStaticToken = await connect(env.STATIC_TOKEN);
  assert.match(await byStaticToken("read"), /no credential/);
  assert.deepEqual([exchanged(), ran], [[], []]);

  const turns = Array.from({ length: 20 }, (_, turn) => (turn % 2 ? ["ana", ana] : ["bo", bo]));
  await Promise.all(turns.map(async ([user, call]) => assert.match(await call("read"), new RegExp(`"${user} with \\[redacted\\]`))));
  assert.deepEqual(exchanged().sort(), [[0, "read"], [1, "read"]]);
  assert.match(await byStaticToken("read"), /no credential/);
  assert.match(await banned("read"), /no credential/);
  assert.equal(ran.length, 20);
  assert.ok(said.includes("using [redacted]"));

  const open = (await gavel(home, ["approvals", "list", "--format", "json"])).stdout;
  const approval = await gavel(home, ["approvals", "approve", /"id": ?"([^"]+)"/.exec(open)[1]]);
  assert.equal(approval.status, 0, approval.stderr);
  await ana("write");
  assert.deepEqual(ran.at(-1), { tool: "write", user: "ana", scopes: "write" });

  // A refused token is dropped, and the service's own never stands in for it.
  for (const { token, user } of valid.values()) if (user === "bo") valid.delete(token);
  assert.match(await bo("read"), /status 401/);
  assert.match(await bo("read"), /bo with/);
  assert.deepEqual(ran.filter((it) => it.user === "service"), []);
  assert.deepEqual(borne.filter((it) => !issued.includes(it)), []);

  // This leaves an approval open, with its caller in the store.
  assert.match(await bo("write"), /approv/);
  assert.deepEqual(await leaks(...tokens.map((it) => it.split(".")[2])), []);
});

test("a connection that cannot work is a mistake in the file", async (t) => {
  const [home, good] = [scratch(t), config("http://127.0.0.1:1")];
  writeFileSync(join(home, "a.policy"), "default allow");
  for (const [text, cause] of [
    [good.replace('connection = "service"', 'connection = "user"'), /a handshake has no caller/],
    [good.replace('connection = "service"', 'connection = "other"'), /there is no \[connections.other\]/],
    [good.replace('connection = "service"', ""), /`scopes` needs a `connection`/],
    [good.replace(/\nurl = .*/, '\ncommand = ["a"]'), /`connection` goes only with `url`/],
    [good.replace(/\nurl = .*/, '\nurl = "http://crm.example"'), /plain http only to this machine/],
    [`${good}token_env = "A"`, /set twice/],
    [good.slice(good.indexOf("[connections")), /`token_exchange` needs \[auth.jwt\]/],
  ]) {
    writeFileSync(join(home, "gavel.toml"), text);
    const { stdout, stderr } = await gavel(home, ["check", "--config", "gavel.toml", "a.policy"]);
    assert.match(stdout + stderr, cause);
  }
});
