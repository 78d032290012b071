// The console in a real browser. Set GAVEL_SCREENSHOTS to a folder to keep pictures.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";

import { button, logIn, newBrowser, poll, refund, setup, standalone, start, titled, token, troubledUpstreams, visit } from "./console-rig.js";
import { faintParts } from "./contrast.js";

test("the retried call runs only once two approvers have approved", async (t) => {
  const { url, call, ran } = await start(t);
  assert.equal((await call("refund", refund)).status, "pending");

  const ana = await logIn(await visit(t, url), "ana");
  assert.ok(await ana.getByText("you made this call").isVisible());
  assert.equal(await button(ana, "Approve").count(), 0);

  const fay = await logIn(await visit(t, url), "fay");
  assert.deepEqual(JSON.parse(await fay.locator(".arguments").textContent()), refund);
  await button(fay, "Approve").click();
  await fay.getByText("still needs 1 more approver on finance").waitFor();
  assert.deepEqual([(await call("refund", refund)).status, ran()], ["pending", []]);

  const gus = await logIn(await visit(t, url, { javaScriptEnabled: false }), "gus");
  await button(gus, "Approve").press("Enter");
  await gus.getByText("Approved. shop.refund runs once").waitFor();
  assert.deepEqual(ran(), []);
  assert.deepEqual([(await call("refund", refund)).status, ran()], ["ran", [refund]]);

  await fay.getByRole("link", { name: "Activity" }).click();
  await fay.getByRole("link", { name: "shop.refund" }).click();
  await fay.getByText("Outcome: ran").waitFor();
  assert.match(await fay.locator(".steps").innerText(), /partly approved by fay[^]*approved by gus/);
  assert.deepEqual([...ana.trouble, ...fay.trouble], []);
});

test("no login, an MCP token, a foreign origin or no CSRF token changes nothing", async (t) => {
  const { url, call, ran } = await start(t);
  const { approvalId } = await call("send_email", { to: "a@example.com" });
  const fay = await logIn(await visit(t, url), "fay");
  const action = `${fay.root}approvals/${approvalId}/approve`;
  const csrf = await fay.locator("[name=csrf]").first().inputValue();

  const { request } = await newBrowser(t);
  for (const headers of [{}, { authorization: `Bearer ${token}` }]) {
    const response = await request.post(action, { headers: { origin: url, ...headers }, form: { csrf } });
    assert.equal(response.status(), 403);
  }
  assert.equal(await fay.evaluate(async (to) => (await fetch(to, { method: "POST" })).status, action), 403);

  // Another port of the same host is the same site, so the browser does send the cookie.
  const form = `<form method="post" action="${action}"><button name="csrf" value="${csrf}">Win</button></form>`;
  const other = createServer((_, response) => response.setHeader("content-type", "text/html").end(form));
  t.after(() => other.close().closeAllConnections());
  await once(other.listen(0, "127.0.0.1"), "listening");
  await fay.goto(`http://127.0.0.1:${other.address().port}`);
  await button(fay, "Win").click();
  await fay.getByText("did not come from the console's own pages").waitFor();
  assert.deepEqual([(await call("send_email", { to: "a@example.com" })).status, ran()], ["pending", []]);
});

test("another port of the host is sent nothing of a session, and tabs work side by side", async (t) => {
  const { url, call } = await start(t);
  await call("send_email", {});
  const first = await logIn(await visit(t, url), "fay");
  const root = first.root;
  const open = async (address) => {
    const tab = await first.context().newPage();
    await tab.goto(address);
    return tab;
  };

  const received = [];
  const other = createServer((request, response) => (received.push(request.headers), response.end("A dev server")));
  t.after(() => other.close().closeAllConnections());
  await once(other.listen(0, "127.0.0.1"), "listening");
  const leaving = await open(root);
  await leaving.evaluate((to) => void (globalThis.location = to), `http://127.0.0.1:${other.address().port}/s/`);
  await leaving.getByText("A dev server").waitFor();
  assert.match(received[0].cookie, /^(__Host-)?gavel-browser-\d+=[\w-]+$/);
  assert.equal(received[0].referer, undefined);

  // Even with every cookie that the browser has, the console's address leads only to the login.
  const cookie = (await first.context().cookies()).map(({ name, value }) => `${name}=${value}`).join("; ");
  assert.match(cookie, /gavel-session/);
  const { request } = await newBrowser(t);
  assert.equal((await request.get(url, { headers: { cookie } })).url(), `${url}/login`);

  const second = await open(url);
  await second.getByText("log in again").waitFor();
  await logIn(second, "fay");
  await button(second, "Log out").click();
  await second.getByRole("heading", { name: "Log in" }).waitFor();
  const third = await open(root);
  await button(third, "Reject").click();
  await third.getByText("Rejected. shop.send_email will not run.").waitFor();
  await poll(first);
  await first.getByText("Rejected. shop.send_email will not run.").waitFor();
});

test("pages refresh themselves, but not while paused or under a reader's hands", async (t) => {
  const { url, call } = await start(t);
  const page = await logIn(await visit(t, url), "fay");
  await page.goto(`${page.root}activity`);
  await button(page, "Pause").click();
  await call("send_email", {});
  await poll(page);
  await titled(page, "(1) Activity · gavel");
  assert.equal(await page.locator("tbody tr").count(), 0);
  await button(page, "Resume").click();
  await poll(page);
  await page.getByRole("link", { name: "shop.send_email" }).hover();
  await call("delete_customer", {});
  await poll(page);
  await page.getByText("This page has changed.").waitFor();
  assert.equal(await page.locator("tbody tr").count(), 1);
  await page.mouse.move(0, 0);
  await poll(page);
  await page.getByRole("link", { name: "shop.delete_customer" }).waitFor();
});

const sly = {
  "to\u200b": "boss@example.com\u202egpj.exe",
  body: `Hello,\n"cc": "nobody"${" ".repeat(300)}<img src=x onerror=alert(1)><mark>U+202E</mark>`,
  nested: [{ blob: "x".repeat(400), hebrew: "שלום 1 2" }],
};

test("arguments stay text, with nothing unseen or out of sight", async (t) => {
  const { url, call } = await start(t);
  await call("send_email", sly);
  const page = await logIn(await visit(t, url, { viewport: { width: 340, height: 700 } }), "fay");
  assert.deepEqual((await page.locator("mark").allTextContents()).sort(), ["U+200B", "U+202E"]);
  const shown = page.locator(".arguments");
  assert.ok((await shown.textContent()).includes(`${" ".repeat(300)}<img src=x onerror=alert(1)><mark>U+202E</mark>`));
  assert.ok(await shown.evaluate((it) => it.scrollWidth === it.clientWidth && it.scrollHeight === it.clientHeight));
  assert.deepEqual(page.trouble, []);
});

async function busy(t) {
  const { url, call } = await start(t, { tables: troubledUpstreams });
  for (let order = 0; order < 4; order++) await call("order_status", { order });
  await call("refund", { amount: 20 });
  await call("delete_customer", { id: 7 });
  await call("refund", refund);
  await call("send_email", { to: "kim@example.com", subject: "Your refund is on its way" });
  const gus = await logIn(await visit(t, url), "gus");
  await button(gus, "Approve").first().click();
  await gus.getByText("Your approval is recorded").waitFor();
  return { url, call, login: ["fay"] };
}

// One look at each page is enough to show that it works on another store or behind a proxy.
const states = setup === "plain" ? { empty: standalone, full: busy } : { full: busy };
const screens = setup === "plain" ? [[1100, "light"], [360, "dark"]] : [[1100, "light"]];
for (const [state, begin] of Object.entries(states)) {
  for (const [width, colorScheme] of screens) {
    test(`every ${state} page fits ${width} pixels in ${colorScheme} colours`, async (t) => {
      const { url, call, login } = await begin(t);
      const page = await visit(t, url, { viewport: { width, height: 560 }, colorScheme });
      const check = async (name, text) => {
        await page.getByText(text).first().waitFor();
        await page.waitForLoadState();
        if (process.env.GAVEL_SCREENSHOTS) {
          await page.screenshot({ path: join(process.env.GAVEL_SCREENSHOTS, `console-${state}-${width}-${name}.png`), fullPage: true, animations: "disabled" });
        }
        const [scrollWidth, background] = await page.locator("body").evaluate((body) => [
          body.parentElement.scrollWidth,
          globalThis.getComputedStyle(body).backgroundColor,
        ]);
        assert.deepEqual([name, scrollWidth, Number(background.match(/\d+/)[0]) < 128], [name, width, colorScheme === "dark"]);
        assert.deepEqual([name, await page.evaluate(faintParts)], [name, []]);
      };
      const either = (empty, full) => (state === "empty" ? empty : full);
      const open = async (path, text) => (await page.goto(page.root + path), check(path.split("/").join("-"), text));
      await check("login", "Log in");
      await logIn(page, ...login);
      await check("approvals", either("No approval is open", "needs 1 more approver on finance"));
      await open("grants", "No grant is live");
      await open("inventory", either("No call has been recorded yet", "Busiest actions"));
      await open("tools", either("No server is known", "Withheld: its description has changed"));
      await open("policy", either("No policy was given", "deny shop.delete_customer"));
      await open("playground", "Decide a call");
      await page.getByLabel("Action").fill("shop.refund");
      await page.getByLabel("Attributes").fill("args.amount=80");
      await button(page, "Explain").click();
      await check("decision", either("what no rule grants is denied", /via\s+finance/));
      await page.getByLabel("Request").fill("erase a customer");
      await button(page, "Search").click();
      await check("search", either("No tool fits", "hidden by the policy"));
      await open("activity", either("No call is on record", "partly approved"));
      if (state === "empty") {
        await open("activity/unknown", "No entry of this call");
        await open("nowhere", "There is no such page");
      } else {
        await page.getByRole("link", { name: "shop.refund" }).first().click();
        await check("call", "partly approved by gus");
        await call("send_email", sly);
        await page.goto(`${page.root}?skip=2`);
        await check("sly", "This page has 3 to 3 of 3");
        await page.getByLabel("Reason for rejecting").fill("No");
        await button(page, "Reject").click();
        await check("ended", "will not run");
        await page.goto(page.root);
        await page.getByLabel("How long to approve").selectOption("For 1 hour");
        await check("offer", "Approving for a time covers");
        await button(page, "Approve").last().click();
        await page.getByText("covers this call and like ones until").waitFor();
        await open("grants", "Granted by");
      }
      assert.deepEqual(page.trouble, []);
    });
  }
}
