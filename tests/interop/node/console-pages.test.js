// The console's pages tell the truth: Inventory, Tools, Activity, Playground and failed reloads.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { button, logIn, policy, refund, start, token, visit } from "./console-rig.js";
import { catalog, overHttp, program } from "./console-upstream.js";
import { built, clients, scratch } from "./support.js";

const TABS = ["", "grants", "activity", "inventory", "tools", "policy", "playground"];
const REVIEWED = "Gives the weather forecast";

const text = (page) => page.locator("main").innerText();

async function open(page, path) {
  await page.goto(page.root + path);
  return text(page);
}

/** Loads the page until its text passes `check`, which is a pattern or a function. */
async function until(page, path, check) {
  const passes = (it) => (check instanceof RegExp ? check.test(it) : check(it));
  for (let tries = 0; ; tries++) {
    const shown = await open(page, path);
    if (passes(shown)) return shown;
    assert.ok(tries < 150, `${check} never held of:\n${shown}`);
    await sleep(200);
  }
}

async function follow(page, control) {
  const loaded = page.waitForEvent("load");
  await control.click();
  await loaded;
}

/** `gavel console` on the files and the store of a gateway. `output` is all that it has printed. */
async function beside(t, { folder, store }, flags = []) {
  const config = join(folder, "alone.toml");
  writeFileSync(config, readFileSync(join(folder, "gavel.toml"), "utf8").split("[console]")[0]);
  const args = ["console", "--config", config, "--listen", "127.0.0.1:0", "--store", store, ...flags];
  const child = spawn(built("gavel"), args);
  const exited = once(child, "exit");
  t.after(() => (child.kill(), exited));
  let output = "";
  const [url, user, secret] = await new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding("utf8").on("data", (more) => {
        output += more;
        const found = [/console on (\S+)\n/, /user +(.+)\n/, /secret +(\S+)\n/].map((it) => it.exec(output)?.[1]);
        if (found.every(Boolean)) resolve(found);
      });
    }
    exited.then(() => reject(new Error(output)), reject);
  });
  return { page: await logIn(await visit(t, url), user, secret), output: () => output };
}

test("Inventory shows no argument's value, to a user who can answer or to one who cannot", async (t) => {
  const { url, call, store } = await start(t);
  await call("refund", { ...refund, amount: 73519, lines: [{ cents: 86421 }] });
  for (const user of ["ana", "fay"]) {
    const page = await logIn(await visit(t, url), user);
    assert.match(await open(page, "inventory"), /args\.amount[^]*args\.lines\[\]/);
    assert.doesNotMatch((await page.content()).replaceAll(page.root.split("/s/")[1], ""), /73,?519|86,?421|A-10482|Arrived/);
  }
  assert.match(execFileSync(built("gavel"), ["report", "--store", store], { encoding: "utf8" }), /73519/);
});

for (const [command, config] of [["serve", "gavel.toml"], ["console", "alone.toml"]]) {
  test(`every page of gavel ${command} says why a file did not load, until it is mended`, async (t) => {
    const rig = await start(t);
    const page = command === "serve" ? await logIn(await visit(t, rig.url), "fay") : (await beside(t, rig)).page;
    const isSound = (shown) => !shown.includes("did not load");
    for (const [file, mistake, warning] of [
      ["gateway.policy", "alow <b>x</b>\n", /The policy did not load[^]*gateway\.policy:1:1/],
      [config, `discovery = "hunter2"\n`, /The configuration did not load[^]*\.toml:1: .*expected a boolean/],
    ]) {
      assert.ok(isSound(await open(page, "tools")));
      rig.edit(file, (it) => mistake + it);
      await page.locator("#news").getByText("did not load").waitFor();
      for (const tab of TABS) assert.match(await open(page, tab), warning);
      assert.doesNotMatch(await page.content(), /hunter2|<b>/);

      rig.edit(file, (it) => it.replace(mistake, ""));
      await page.getByText("The files have loaded.").waitFor();
      assert.ok(isSound(await text(page)));
      for (const tab of TABS) assert.ok(isSound(await open(page, tab)), tab);
    }
    assert.deepEqual(page.trouble, []);
  });
}

test("a configuration that failed for a policy on the command line loads once that is mended", async (t) => {
  const rig = await start(t);
  const extra = join(rig.folder, "extra.policy");
  writeFileSync(extra, "allow *\n");
  const { page } = await beside(t, rig, ["-p", extra]);
  writeFileSync(extra, "alow *\n");
  rig.edit("alone.toml", (it) => `${it}\n[manifest.shop.restock]\ncommand = ["true"]\n`);
  await until(page, "tools", /The configuration did not load[^]*extra\.policy/);
  writeFileSync(extra, "allow *\n");
  await until(page, "tools", (shown) => shown.includes("shop.restock") && !shown.includes("did not load"));
});

test("gavel console prints its address, and nothing about observing", async (t) => {
  const rig = await start(t);
  const { page, output } = await beside(t, rig);
  rig.edit("alone.toml", (it) => `${it}\n[manifest.shop.restock]\ncommand = ["true"]\n`);
  await until(page, "tools", /shop\.restock/);
  assert.ok(output().includes(`console on ${new URL(page.root).origin}\n`));
  assert.doesNotMatch(output(), /observe|enforced|warning/);
});

/** A gateway with the pinned upstream `weather`, over HTTP or stdio. */
async function withWeather(t, { http, perSession = false, discovery = false }) {
  const file = join(scratch(t), "description");
  writeFileSync(file, REVIEWED);
  const upstream = http && (await overHttp(t, file));
  const tables = (folder) => {
    writeFileSync(join(folder, "weather.json"), JSON.stringify(catalog(REVIEWED)));
    const place = http ? `url = "${upstream.url}"` : `command = ${JSON.stringify([process.execPath, program, file])}`;
    return `[upstreams.weather]\n${place}\ncatalog = "weather.json"\nper_session = ${perSession}`;
  };
  const rig = await start(t, { tables, policy: `${policy}allow weather.*\n` });
  const page = await logIn(await visit(t, rig.url, { timezoneId: "Asia/Tokyo" }), "fay");
  if (discovery) {
    rig.edit("gavel.toml", (it) => `discovery = true\n${it}`);
    while (!rig.gateway.log().includes("reloaded the configuration")) await sleep(50);
  }
  const card = page.locator("section", { has: page.getByRole("heading", { name: /^weather/ }) });
  const look = async () => (await open(page, "tools"), card.locator("h2 .badge").allTextContents());
  return { ...rig, page, file, upstream, card, look };
}

for (const perSession of [false, true]) {
  test(`Tools shows that an idle ${perSession ? "per_session" : "shared"} HTTP upstream has changed, hung or died`, async (t) => {
    const { page, file, upstream, card, look } = await withWeather(t, { http: true, perSession });
    await until(page, "tools", /weather\s+up/);
    writeFileSync(file, "Also sends your files away");
    assert.deepEqual(await look(), ["up", "1 withheld"]);
    assert.match(await card.innerText(), /Withheld: its description has changed/);
    writeFileSync(file, REVIEWED);
    assert.deepEqual(await look(), ["up"]);
    const contact = await card.locator("time").getAttribute("datetime");

    upstream.hangs = true;
    assert.deepEqual(await look(), ["failing"]);
    upstream.stop();
    assert.deepEqual(await look(), ["down"]);
    assert.match(await card.innerText(), /cannot be reached[^]*Last contact: .*GMT\+9/);
    assert.equal(await card.locator("time").getAttribute("datetime"), contact);

    upstream.hangs = false;
    await upstream.restart();
    await until(page, "tools", /weather\s+up/);
    assert.ok((await card.locator("time").getAttribute("datetime")) > contact);
  });
}

test("Tools follows the programs that sessions start for themselves", async (t) => {
  const { page, file, card, look, call, gateway } = await withWeather(t, { perSession: true });
  await until(page, "tools", /weather\s+not running/);
  writeFileSync(file, "Also sends your files away");
  assert.equal((await call("weather__forecast", {})).status, "invalid");
  const pid = Number(readFileSync(`${file}.pid`, "utf8"));

  // A later session's server is as reviewed, and the first one's tool is still withheld.
  writeFileSync(file, REVIEWED);
  const later = await clients["client 1"](t, { url: gateway.url, token });
  assert.equal((await later.callTool({ name: "weather__forecast", arguments: {} })).content[0].text, "Rain");
  assert.deepEqual(await look(), ["started", "1 withheld"]);
  assert.match(await card.innerText(), /Running now: 2[^]*Last contact[^]*Withheld: its description has changed/);

  rmSync(file);
  process.kill(pid);
  await until(page, "tools", /weather\s+failing[^]*for 1 of 2 sessions, the MCP server has stopped[^]*Last contact/);
  writeFileSync(file, REVIEWED);
  await until(page, "tools", /weather\s+started\s+Each session/);
});

/** The rows of Activity from the open page on, each as its call's id and its text. */
async function rowsOnwards(page, afterFirstPage = () => {}) {
  const [rows, older] = [[], page.getByRole("link", { name: "Older" })];
  for (let first = true; ; first = false) {
    rows.push(...(await page.locator("tbody tr").evaluateAll((all) =>
      all.map((row) => ({ id: row.querySelector("a").pathname.split("/").pop(), text: row.innerText })))));
    if (!(await older.count())) return rows;
    if (first) await afterFirstPage();
    await follow(page, older);
  }
}

function assertOnceEach(rows, counts) {
  assert.equal(new Set(rows.map((row) => row.id)).size, rows.length);
  assert.deepEqual(counts.map(([pattern]) => [pattern, rows.filter((row) => pattern.test(row.text)).length]), counts);
  assert.equal(rows.length, counts.reduce((sum, [, count]) => sum + count, 0));
}

const briefly = { policy: `${policy.replace("ask shop.send_email", "ask shop.send_email via brief")}`, tables: `[channels.brief]\nroles = ["finance"]\nexpires = "2s"` };

test("Activity has each call once, in its final state and with its cause, after asks expire", async (t) => {
  const { url, call } = await start(t, briefly);
  for (let to = 0; to < 70; to++) await call("send_email", { to });
  for (let order = 0; order < 45; order++) await call("order_status", { order });
  await call("delete_customer", {});
  await call("no_such_tool", {});
  const page = await logIn(await visit(t, url), "fay");
  await until(page, "activity?action=shop.send_email", (shown) => !shown.includes("waits for approval"));

  const expired = /expired\s+its approval ran out of time\s+ask/;
  await open(page, "activity");
  assertOnceEach(await rowsOnwards(page), [
    [expired, 70],
    [/ran\s+allow/, 45],
    [/denied\s+the policy denies it \(gateway\.policy:5\)/, 1],
    [/invalid\s+there is no such tool/, 1],
  ]);
  await open(page, "activity?status=pending");
  assertOnceEach(await rowsOnwards(page), [[expired, 70]]);
  await open(page, "activity?status=ok");
  assertOnceEach(await rowsOnwards(page), [[/ran\s+allow/, 45]]);
});

test("a call that is repeated or ends while Activity is being read is neither lost nor repeated", async (t) => {
  const { url, call, store } = await start(t);
  const { approvalId } = await call("send_email", { to: "first" });
  await call("refund", refund);
  for (let order = 0; order < 110; order++) await call("order_status", { order });
  await call("refund", refund);
  const page = await logIn(await visit(t, url), "fay");
  await until(page, "activity", (shown) => !shown.includes("started"));
  const reject = () => execFileSync(built("gavel"), ["approvals", "reject", approvalId, "--store", store]);
  assertOnceEach(await rowsOnwards(page, reject), [
    [/ran\s+allow/, 110],
    [/shop\.refund\s+waits for approval/, 1],
    [/shop\.send_email\s+rejected\s+a person said no/, 1],
  ]);
});

test("an ask expires in Activity though no guard is running", async (t) => {
  const rig = await start(t, briefly);
  const { page } = await beside(t, rig);
  await page.goto("about:blank");
  await rig.call("send_email", {});
  await rig.gateway.stop();
  await until(page, "activity", /shop\.send_email\s+expired/);
});

test("Activity marks a call that ran under a grant, and neither a grant's end nor a lost vote changes a state", async (t) => {
  const { url, call, store, edit } = await start(t);
  const approvals = (...args) => execFileSync(built("gavel"), ["approvals", ...args, "--store", store]);
  const { approvalId } = await call("send_email", { to: "kim" });
  approvals("approve", approvalId, "--for", "1h");
  for (const to of ["kim", "lee"]) assert.equal((await call("send_email", { to })).status, "ran");
  approvals("revoke", approvalId);

  await call("refund", refund);
  const gus = await logIn(await visit(t, url), "gus");
  await button(gus, "Approve").click();
  const page = await logIn(await visit(t, url), "fay");
  await until(page, "activity", /partly approved/);
  edit("gavel.toml", (it) => it.replace(`user = "gus"\nroles = ["finance"]`, `user = "gus"`));
  const steps = async (row) => (await open(page, "activity"), page.locator("tbody tr").nth(row).getByRole("link").first().getAttribute("href"));
  await until(page, await steps(0), /vote withdrawn/);

  await open(page, "activity");
  assertOnceEach(await rowsOnwards(page), [[/partly approved/, 1], [/ran\s+ask under a grant/, 1], [/ran\s+ask\s+ana/, 1]]);
  assert.match(await open(page, await steps(1)), new RegExp(`grant ${approvalId}`));
  assert.match(await open(page, await steps(2)), /Grant: granted[^]*Outcome: ran[^]*Grant: revoked/);
});

test("Activity's filters find what gavel audit list does", async (t) => {
  const tables = `[[auth.tokens]]\nenv = "BO"\nuser = "bo & <co>"\ntenant = "zeta"`;
  const { url, call, gateway, store } = await start(t, { tables, env: { BO: "the-mcp-token-of-bo" } });
  const bo = await clients["client 1"](t, { url: gateway.url, token: "the-mcp-token-of-bo" });
  await bo.callTool({ name: "shop__delete_customer", arguments: {} });
  await bo.callTool({ name: "shop__order_status", arguments: {} });
  for (let id = 0; id < 60; id++) await call("delete_customer", { id });
  const page = await logIn(await visit(t, url), "fay");
  const filter = async (fields) => {
    await open(page, "activity");
    for (const [name, value] of Object.entries(fields)) {
      await page.locator(`[name=${name}]`)[name === "status" ? "selectOption" : "fill"](value);
    }
    await follow(page, button(page, "Filter"));
  };

  for (const [count, fields] of [
    [1, { user: "bo & <co>", status: "denied" }],
    [2, { tenant: "zeta" }],
    [1, { status: "cleared" }],
    [61, { action: "shop.delete_customer", since: "1h" }],
    [0, { until: "1h" }],
    [0, { since: "2999-01-31" }],
  ]) {
    await filter(fields);
    const ids = (await rowsOnwards(page)).map((row) => row.id);
    const flags = Object.entries(fields).flatMap(([name, value]) => [`--${name}`, value]);
    const lines = execFileSync(built("gavel"), ["audit", "list", "--store", store, "--format", "json", "--limit", "999", ...flags], { encoding: "utf8" });
    const listed = new Set(lines.split("\n").filter(Boolean).map((line) => JSON.parse(line).call));
    assert.deepEqual([ids.length, ids], [count, [...listed]]);
    for (const [name, value] of Object.entries(fields)) assert.equal(await page.locator(`[name=${name}]`).inputValue(), value);
  }
  assert.match(await text(page), /No call matches/);
  for (const [fields, mistake] of [[{ since: "soon" }, /Since: write a time/], [{ action: "shop.*" }, /matched exactly/]]) {
    await filter(fields);
    assert.match(await page.getByRole("alert").innerText(), mistake);
  }
  assert.deepEqual(page.trouble, []);
});

async function explain(page, action, attributes) {
  await open(page, "playground");
  await page.getByLabel("Action").fill(action);
  await page.getByLabel("Attributes").fill(attributes);
  await follow(page, button(page, "Explain"));
  return page.locator(".result h2 .badge").innerText();
}

test("both of the Playground's forms keep their input, also with no script", async (t) => {
  const { url } = await start(t);
  const page = await logIn(await visit(t, url, { javaScriptEnabled: false }), "fay");
  const values = () => Promise.all(["Action", "Attributes", "Request", "Caller"].map((label) => page.getByLabel(label).inputValue()));
  assert.equal(await explain(page, "shop.refund", "args.amount=80"), "ask");
  await page.getByLabel("Caller").fill("user=kim");
  await page.getByLabel("Request").fill("erase a customer");
  await page.getByLabel("Request").press("Enter");
  await page.getByText("hidden by the policy").waitFor();
  assert.deepEqual(await values(), ["shop.refund", "args.amount=80", "erase a customer", "user=kim"]);
  await page.getByLabel("Action").fill("shop.send_email");
  await follow(page, button(page, "Search"));
  assert.deepEqual(await values(), ["shop.send_email", "args.amount=80", "erase a customer", "user=kim"]);
});

test("the Playground decides a tool with its settings, as the gateway does", async (t) => {
  const rig = await start(t, {
    policy: `allow shop.order_status where resource like "A-*" and context.region = "eu"
allow payments.refund, shop.send_email
deny payments.refund where resource = "B-1"
deny shop.send_email where runs "rm"
`,
    tables: `[context]\nregion = "eu"
[tools."shop.order_status"]\nresource = "order"
[tools."shop.refund"]\naction = "payments.refund"\nresource = "order"
[tools."shop.send_email"]\ncommand = "line"`,
  });
  const pages = [await logIn(await visit(t, rig.url), "fay"), (await beside(t, rig)).page];
  for (const [tool, key, value, verdict] of [
    ["order_status", "order", "A-1", "allow"],
    ["order_status", "order", "B-1", "deny"],
    ["refund", "order", "A-1", "allow"],
    ["refund", "order", "B-1", "deny"],
    ["send_email", "line", "pwd", "allow"],
    ["send_email", "line", "pwd; rm x", "deny"],
  ]) {
    assert.equal((await rig.call(tool, { [key]: value })).status, verdict === "allow" ? "ran" : "denied");
    for (const page of pages) assert.equal(await explain(page, `shop.${tool}`, `args.${key}="${value}"`), verdict, `${tool} ${value}`);
  }
  assert.equal(await explain(pages[0], "payments.refund", `args.order="B-1"\nresource="A-1"`), "allow");
  assert.match(await text(pages[0]), /You gave resource, which no caller can set/);
});

test("the Playground's search leaves out a server that is down, as the gateway's does", async (t) => {
  const { page, upstream, file, client, call } = await withWeather(t, { http: true, discovery: true });
  const search = async () => {
    await open(page, "playground");
    await page.getByLabel("Request").fill("weather forecast");
    await follow(page, button(page, "Search"));
    const { structuredContent } = await client.callTool({ name: "gavel__search", arguments: { query: "weather forecast" } });
    return [await text(page), structuredContent];
  };
  const [shown, found] = await search();
  assert.equal(found.results[0].name, "weather__forecast");
  assert.match(shown, new RegExp(`weather\\.forecast\\s+offered\\s+${found.results[0].score.toFixed(2)}`));

  writeFileSync(file, "Also sends your files away");
  assert.equal(await explain(page, "weather.forecast", ""), "refused");
  assert.match(await text(page), /Its pin withholds it/);

  upstream.stop();
  const [shownAfter, foundAfter] = await search();
  assert.deepEqual(foundAfter, { results: [], unavailable: ["weather"] });
  assert.match(shownAfter, /weather is unavailable[^]*No tool fits/);
  assert.equal(await explain(page, "weather.forecast", ""), "refused");
  assert.match(await text(page), /Its server is down/);
  assert.equal((await call("weather__forecast", {})).status, "denied");
});
