// A gateway with a console, an official client that calls it, and browsers that log in.
// GAVEL_CONSOLE_ON=postgres keeps the store in PostgreSQL, and =tls puts nginx before the console.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, before } from "node:test";

import { launch } from "./browser.js";
import { serve } from "./listening.js";
import { built, clients, postgres, scratch } from "./support.js";
import { freePort, tlsProxy } from "./tls-proxy.js";

export const setup = process.env.GAVEL_CONSOLE_ON ?? "plain";
assert.ok(["plain", "postgres", "tls"].includes(setup), "GAVEL_CONSOLE_ON is plain, postgres or tls");

export const policy = `# What the support agent may do.
allow shop.order_status, shop.refund, files.echo
ask shop.refund where args.amount > 50 via finance
ask shop.send_email
deny shop.delete_customer
`;
/** The MCP token of ana, who makes every call. */
export const token = "the-mcp-token-of-ana";
export const refund = { order: "A-10482", amount: 240, currency: "EUR", note: "Arrived broken" };
export const secret = (user) => `the console secret of ${user}`;

const people = { ana: [], fay: ["finance"], gus: ["finance"] };
const tools = {
  order_status: "Shows where an order is",
  refund: "Refunds an order to the customer's card",
  send_email: "Sends an email to a customer",
  delete_customer: "Erases a customer and their orders",
};

let browser;
before(async () => {
  browser = await launch();
});
after(() => browser?.close());

/** An empty store: a file in `folder`, or a database that lasts as long as the cluster. */
function newStore(folder) {
  if (setup !== "postgres") return join(folder, "gavel.db");
  const url = new URL(postgres());
  url.pathname = `console_${randomUUID().replaceAll("-", "")}`;
  execFileSync("psql", ["-Xqc", `create database ${url.pathname.slice(1)}`, postgres()]);
  return url.href;
}

/** An upstream with a tool that its pin withholds, and one that does not start. */
export function troubledUpstreams(folder) {
  const fixture = [built("examples/wrap-fixture"), "both"];
  const catalog = JSON.parse(execFileSync(built("gavel"), ["tools", "--", ...fixture], { stdio: "pipe" }));
  catalog.tools[1].description = "As it was reviewed";
  writeFileSync(join(folder, "files.json"), JSON.stringify(catalog));
  return `[upstreams.files]\ncommand = ${JSON.stringify(fixture)}\ncatalog = "files.json"\n[upstreams.crm]\ncommand = ["false"]`;
}

/**
 * A gateway with a console, until the test `t` ends. Its `shop` tools append their arguments to a
 * file, which `ran` reads. Options: `policy`, `env`, and `tables`, which is more of gavel.toml, or
 * a function that makes that from the folder.
 */
export async function start(t, options = {}) {
  const running = [];
  t.after(() => Promise.all(running.map((program) => program.stop())));
  const folder = scratch(t);
  const store = newStore(folder);
  const port = setup === "tls" && (await freePort());
  const publicUrl = port && `https://127.0.0.1:${port}`;
  writeFileSync(join(folder, "ran"), "");
  const tables = [
    `[[auth.tokens]]\nenv = "TOKEN"\nuser = "ana"\n[channels.finance]\nroles = ["finance"]\napprovers = 2`,
    typeof options.tables === "function" ? options.tables(folder) : options.tables,
    ...Object.entries(tools).map(([name, text]) =>
      `[manifest.shop.${name}]\ndescription = "${text}"\ncommand = ["tee", "-a", "ran"]\nread_only = ${name === "order_status"}`),
    `[console]\nlisten = "127.0.0.1:0"`,
    publicUrl ? `public_url = "${publicUrl}"` : "",
    ...Object.entries(people).map(([user, roles]) =>
      `[[console.users]]\nenv = "SECRET_${user}"\nuser = "${user}"\nroles = ${JSON.stringify(roles)}`),
  ].join("\n");
  const secrets = Object.fromEntries(Object.keys(people).map((user) => [`SECRET_${user}`, secret(user)]));
  const env = { TOKEN: token, GAVEL_STORE: store, ...secrets, ...options.env };
  const gateway = await serve(built("gavel"), folder, { policy: options.policy ?? policy, tables, env });
  running.push(gateway);
  const direct = /console on (\S+)/.exec(gateway.log())[1];
  if (port) running.push(await tlsProxy(folder, port, direct));
  const client = await clients["client 2 on 2026-07-28"](t, { url: gateway.url, token });
  return {
    folder,
    store,
    gateway,
    client,
    url: publicUrl || direct,
    ran: () => readFileSync(join(folder, "ran"), "utf8").split("\n").filter(Boolean).map((line) => JSON.parse(line)),
    /** Rewrites `gateway.policy` or `gavel.toml`, which the gateway then reloads. */
    edit: (file, change) => writeFileSync(join(folder, file), change(readFileSync(join(folder, file), "utf8"))),
    /** A name with no `__` is one of the shop's. */
    async call(name, args) {
      const result = await client.callTool({ name: name.includes("__") ? name : `shop__${name}`, arguments: args });
      return { status: "ran", ...result._meta?.["gavel/decision"], text: result.content[0].text };
    },
  };
}

/** `gavel console` with no configuration, and the login that it prints. No proxy is before it. */
export async function standalone(t) {
  let stop;
  t.after(() => stop());
  const child = spawn(built("gavel"), ["console", "--listen", "127.0.0.1:0", "--store", newStore(scratch(t))]);
  const exited = once(child, "exit");
  stop = () => (child.kill(), exited);
  const first = async (stream, pattern) => {
    let text = "";
    for await (const line of createInterface(stream)) if (pattern.test((text += `${line}\n`))) return pattern.exec(text).slice(1);
    assert.fail(text);
  };
  const [[url], login] = await Promise.all([first(child.stderr, /console on (\S+)/), first(child.stdout, /user +(.+)\nsecret +(\S+)/)]);
  return { url, login };
}

/** A browser of its own, with no cookies. The proxy's certificate is signed by nobody. */
export async function newBrowser(t, options = {}) {
  const context = await browser.newContext({ ignoreHTTPSErrors: setup === "tls", ...options });
  t.after(() => context.close());
  return context;
}

/** A page in a new browser. `page.trouble` gets each script error, dialog and foreign request. */
export async function visit(t, url, options = {}) {
  const page = await (await newBrowser(t, options)).newPage();
  page.trouble = [];
  page.on("request", (request) => request.url().startsWith(new URL(url).origin) || page.trouble.push(request.url()));
  page.on("pageerror", (error) => page.trouble.push(error.message));
  page.on("console", (message) => /Content Security Policy/.test(message.text()) && page.trouble.push(message.text()));
  page.on("dialog", (dialog) => (page.trouble.push(dialog.message()), dialog.dismiss()));
  await page.goto(url);
  return page;
}

/** With the keyboard alone. `page.root` gets the session's address. */
export async function logIn(page, user, password = secret(user)) {
  await page.getByLabel("User").pressSequentially(user);
  await page.keyboard.press("Tab");
  await page.keyboard.insertText(password);
  await page.keyboard.press("Enter");
  await page.waitForURL(/\/s\//);
  page.root = /.*\/s\/[^/]+\//.exec(page.url())[0];
  return page;
}

export const button = (within, name) => within.getByRole("button", { name, exact: true });

/** Makes the page ask the console now, as it does every few seconds and whenever it is shown or hidden. */
export async function poll(page) {
  const answered = page.waitForEvent("requestfinished");
  await page.evaluate(() => globalThis.document.dispatchEvent(new Event("visibilitychange")));
  await answered;
}

export const titled = (page, title) => page.waitForFunction((it) => globalThis.document.title === it, title);

/** The card of a call that is pending. */
export const card = (page, { approvalId }) => page.locator(`[id="${approvalId}"]`);
