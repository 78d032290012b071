// Getting into the console in a real browser, by a link too, and what is left when a session ends.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";

import { button, logIn, poll, refund, secret, start, visit } from "./console-rig.js";

/** Follows a link to `address` from a page of another site, as from a chat. */
async function follow(t, context, address) {
  const chat = createServer((_, response) => response.setHeader("content-type", "text/html").end(`<a href="${address}">Review</a>`));
  t.after(() => chat.close().closeAllConnections());
  await once(chat.listen(0, "127.0.0.1"), "listening");
  const page = await context.newPage();
  await page.goto(`http://localhost:${chat.address().port}`);
  await page.getByRole("link").click();
  return page;
}

test("a link with no secret leads through the login to its approval, open or settled", async (t) => {
  const { url, call, ran } = await start(t);
  await call("refund", refund);
  const { approvalId } = await call("send_email", { to: "kim@example.com" });
  const link = `${url}/approvals/${approvalId}`;
  const context = (await visit(t, url)).context();
  const page = await follow(t, context, link);
  await page.getByLabel("User").fill("fay");
  await page.getByLabel("Secret").fill("a slip of the finger");
  await button(page, "Log in").click();
  await page.getByText("do not match").waitFor();
  assert.doesNotMatch(await page.content(), /kim@example/);
  await page.getByLabel("User").clear();
  await logIn(page, "fay");
  assert.equal(page.url(), `${page.root}approvals/${approvalId}`);
  assert.deepEqual(JSON.parse(await page.locator(".arguments").textContent()), { to: "kim@example.com" });
  await button(page, "Approve").click();
  await page.getByText("Approved. shop.send_email runs once").waitFor();
  await call("send_email", { to: "kim@example.com" });
  await poll(page);
  await page.getByText("shop.send_email was let through").waitFor();
  assert.equal(ran().length, 1);

  // A browser that is logged in skips the login, and stays one that the login knows.
  const cookies = await context.cookies();
  const again = await follow(t, context, link);
  await again.getByText("shop.send_email was let through").waitFor();
  assert.deepEqual([again.url(), await context.cookies()], [page.url(), cookies]);
  await again.getByRole("link", { name: "See the call’s steps" }).click();
  await again.getByText("approved by fay").waitFor();

  await again.goto(`${url}/approvals/${"0".repeat(32)}`);
  await again.getByText("No such approval is on record for you").waitFor();
  await button(page, "Log out").click();
  await page.getByRole("heading", { name: "Log in" }).waitFor();
  await page.goto(link);
  await logIn(page, "gus");
  assert.match(await page.locator(".approval").innerText(), /Approved by\s+fay/);
});

test("the login leads nowhere but into the console, and forgives spaces", async (t) => {
  const { url } = await start(t);
  const page = await visit(t, url, { javaScriptEnabled: false });
  const other = "//127.0.0.1:1";
  for (const approval of [other, `https:${other}`, "../../../login", "a\r\nlocation: /b", '"><b>']) {
    const address = `${url}/login?${new URLSearchParams({ approval })}`;
    await page.goto(address);
    assert.equal(await page.locator("form").getAttribute("action"), "/login");
    const form = { csrf: await page.locator("[name=csrf]").inputValue(), user: "fay", secret: secret("fay") };
    const response = await page.request.post(address, { form, headers: { origin: url }, maxRedirects: 0 });
    assert.match(response.headers().location, /^\/s\/[\w-]+\/$/);
  }
  await page.goto(url);
  await logIn(page, " gus ", ` ${secret("gus")}  `);
  assert.equal(await page.locator("header form span").textContent(), "gus");
});

test("a tab whose session has ended shows no arguments, even if it is paused", async (t) => {
  const { url, call } = await start(t);
  const { approvalId } = await call("refund", refund);
  const page = await logIn(await visit(t, url), "fay");
  await button(page, "Pause").click();
  const [own, playground, leaving] = await Promise.all([`approvals/${approvalId}`, "playground", ""].map(async (path) => {
    const tab = await page.context().newPage();
    await tab.goto(page.root + path);
    return tab;
  }));
  await playground.getByLabel("Attributes").first().fill("args.order=A-10482");
  await button(leaving, "Log out").click();
  for (const tab of [page, own, playground]) {
    await tab.getByRole("heading", { name: "You are logged out" }).waitFor();
    assert.doesNotMatch(await tab.content(), /A-10482|<textarea/);
    assert.equal(await tab.title(), "Logged out · gavel");
  }
  await own.getByRole("link", { name: "Log in again" }).click();
  await logIn(own, "fay");
  assert.equal(own.url(), `${own.root}approvals/${approvalId}`);
});

test("errors are headed in words", async (t) => {
  const { url, call } = await start(t);
  const { approvalId } = await call("send_email", {});
  const page = await logIn(await visit(t, url, { javaScriptEnabled: false }), "fay");
  const gus = await logIn(await visit(t, url), "gus");
  await button(gus, "Reject").click();
  await gus.getByText("will not run").waitFor();
  await button(page, "Approve").press("Enter");
  await page.getByRole("heading", { name: "Things have changed" }).waitFor();
  const unreadable = "The request could not be read";
  for (const [path, heading] of [["nowhere", "Nothing is here"], ["?skip=x", unreadable], [`approvals/${approvalId}/reject`, unreadable]]) {
    await page.goto(page.root + path);
    assert.deepEqual([await page.getByRole("heading").textContent(), await page.title()], [heading, `${heading} · gavel`]);
    assert.ok(await page.getByRole("link", { name: "Back to the console" }).isVisible());
  }
});
