// Answering approvals in a real browser, while more arrive.
import assert from "node:assert/strict";
import { test } from "node:test";

import { button, card, logIn, poll, refund, start, titled, visit } from "./console-rig.js";

const top = async (locator) => Math.round((await locator.boundingBox()).y);
const hasFocus = (locator) => locator.evaluate((it) => it === it.ownerDocument.activeElement);
const selected = (page) => page.evaluate(() => globalThis.getSelection().toString());

test("a selected word on the empty page holds no call back", async (t) => {
  const { url, call } = await start(t);
  const page = await logIn(await visit(t, url), "fay");
  await page.getByText("No approval is open.").selectText();
  assert.equal(await selected(page), "No approval is open.");
  await button(card(page, await call("send_email", {})), "Approve").waitFor();
  assert.deepEqual([await page.getByText("No approval is open").count(), page.trouble], [0, []]);
});

test("an old card ends, and new ones are counted and shown without moving what is being read", async (t) => {
  const { url, call } = await start(t);
  const [first, second] = [await call("send_email", { n: 1 }), await call("refund", refund)];
  const page = await logIn(await visit(t, url, { viewport: { width: 1100, height: 800 } }), "fay");
  await button(card(page, first), "Approve").click();
  await card(page, first).getByText("Approved. shop.send_email runs once").waitFor();

  const read = card(page, second);
  await read.getByLabel("Reason").fill("Too much");
  await read.getByText("Arrived broken").selectText();
  const place = await top(button(read, "Reject"));
  assert.equal((await call("send_email", { n: 1 })).status, "ran");
  const later = [];
  for (const n of [2, 3, 4]) later.push(await call("send_email", { n }));
  await poll(page);
  await card(page, first).getByText("shop.send_email was let through").waitFor();
  await page.getByText("4 open, oldest first. 4 wait for your answer.").waitFor();
  assert.deepEqual(
    [await top(button(read, "Reject")), await selected(page), await read.getByLabel("Reason").inputValue()],
    [place, '"Arrived broken"', "Too much"],
  );
  assert.equal(await card(page, first).locator("button, .arguments").count(), 0);

  const news = page.getByRole("status");
  await news.getByText("3 new below.").waitFor();
  assert.ok((await top(news)) > 700, "the notice is far from the navigation");
  await news.getByRole("link", { name: "Show" }).click();
  assert.ok(await hasFocus(card(page, later[0])));
  await read.getByLabel("Reason").press("Enter");
  await read.getByText("Rejected. shop.refund will not run.").waitFor();
  assert.match((await call("refund", refund)).text, /Too much/);
  await button(page, "Clear ended").click();
  assert.deepEqual([await page.locator(".approval").count(), page.trouble], [3, []]);
});

test("a card that ends above the screen does not move the one in sight", async (t) => {
  const { url, call } = await start(t);
  const long = await call("send_email", { body: "line\n".repeat(100) });
  const calls = [];
  for (const n of [1, 2, 3, 4]) calls.push(await call("send_email", { n }));
  const [fay, gus] = [await logIn(await visit(t, url), "fay"), await logIn(await visit(t, url), "gus")];
  await button(card(fay, calls[3]), "Approve").hover();
  const place = await top(card(fay, calls[3]));
  await button(card(gus, long), "Reject").click();
  await poll(fay);
  await card(fay, long).getByText("Rejected by").waitFor();
  assert.equal(await top(card(fay, calls[3])), place);
});

test("a hidden tab counts calls in its title, and a server that hangs is reported", async (t) => {
  const { url, call, gateway } = await start(t);
  const page = await logIn(await visit(t, url), "fay");
  // A headless browser never hides a tab.
  await page.evaluate(() => Object.defineProperty(globalThis.document, "hidden", { value: true }));
  await call("send_email", {});
  await call("refund", refund);
  await titled(page, "(2) Approvals · gavel");

  process.kill(gateway.pid, "SIGSTOP");
  try {
    await page.getByText("The console does not answer. What you see may be out of date.").waitFor();
    assert.equal(await page.title(), "(!) Approvals · gavel");
  } finally {
    process.kill(gateway.pid, "SIGCONT");
  }
  await poll(page);
  await titled(page, "(2) Approvals · gavel");
  await gateway.stop();
  await button(page, "Approve").first().click();
  await page.getByRole("alert").getByText("your answer may or may not have been taken").waitFor();
});

test("Reject says Rejected however often it is sent, and a late answer says that it was not taken", async (t) => {
  const { url, call } = await start(t);
  const [first, second] = [await call("send_email", { n: 1 }), await call("send_email", { n: 2 })];
  const fay = await logIn(await visit(t, url), "fay");
  await button(fay, "Pause").click();
  await button(card(fay, first), "Reject").dblclick();
  await card(fay, first).getByText("Rejected. shop.send_email will not run.").waitFor();
  assert.equal(await fay.getByRole("alert").count(), 0);

  // With no script, each click of a double click sends the form, and the second's page is shown.
  const gus = await logIn(await visit(t, url, { javaScriptEnabled: false }), "gus");
  const csrf = await gus.locator("[name=csrf]").first().inputValue();
  await gus.request.post(`${gus.root}approvals/${second.approvalId}/reject`, { form: { csrf }, headers: { origin: url } });
  await button(card(gus, second), "Reject").press("Enter");
  await card(gus, second).getByText("Rejected. shop.send_email will not run.").waitFor();

  await button(card(fay, second), "Approve").click();
  await card(fay, second).getByRole("alert").getByText("Your answer was not taken").waitFor();
  assert.match(await card(fay, second).innerText(), /Rejected by\s+gus/);
});

test("a 200-line write shows its path first, and its text as lines at full width", async (t) => {
  const { url, call } = await start(t);
  const content = Array.from({ length: 200 }, (_, n) => `\tprint("line ${n + 1}")`).join("\n");
  await call("send_email", { content, path: "/srv/app/main.py" });
  const page = await logIn(await visit(t, url), "fay");
  const lines = page.locator(".lines");
  assert.ok((await top(page.getByText("/srv/app/main.py"))) < Math.min(await top(lines), page.viewportSize().height));
  assert.deepEqual([await lines.textContent(), await page.locator("mark").count()], [content, 0]);
  const [box, whole, line] = await Promise.all([lines, page.locator(".approval"), lines.locator("> *").first()].map((it) => it.boundingBox()));
  assert.ok(box.width > 0.9 * whole.width);
  assert.equal(Math.floor(box.height / line.height), 200);

  await button(page, "Reject").click();
  const [said, { height }] = [await top(page.getByText("Rejected. shop.send_email will not run.")), page.viewportSize()];
  assert.ok(said >= 0 && said < height, "the outcome is on the screen");
});

for (const javaScriptEnabled of [true, false]) {
  test(`the keyboard keeps its focus and place on page 2, ${javaScriptEnabled ? "with" : "without"} the script`, async (t) => {
    const { url, call } = await start(t);
    const calls = [];
    for (let n = 0; n < 58; n++) calls.push(await call("send_email", { n }));
    const page = await logIn(await visit(t, url, { javaScriptEnabled }), "fay");
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    await page.getByRole("link", { name: "Next" }).press("Enter");
    await page.getByText("This page has 51 to 58 of 58.").waitFor();
    const [rejected, approved, next] = [54, 55, 56].map((n) => card(page, calls[n]));

    await rejected.getByLabel("Reason").press("Enter");
    await press("Space", "Enter");
    assert.equal((await call("send_email", { n: 54 })).status, "pending");
    const place = await top(rejected);
    await press("Tab", "Enter");
    await rejected.getByText("Rejected. shop.send_email will not run.").waitFor();
    await page.locator(`[id="${calls[54].approvalId}"]:focus`).waitFor();
    const now = await top(rejected);
    assert.ok(javaScriptEnabled ? now === place : now >= 0 && now < page.viewportSize().height, `${place}, then ${now}`);
    await page.getByText("This page has 51 to 57 of 57.").waitFor();

    // Past the ended card's link, to the next card's reason.
    await press("Tab", "Tab");
    assert.ok(await hasFocus(approved.getByLabel("Reason")));
    while (!(await hasFocus(button(approved, "Approve")))) await press("Tab");
    await press("Enter");
    await approved.getByText("Approved. shop.send_email runs once").waitFor();
    await page.locator(`[id="${calls[55].approvalId}"]:focus`).waitFor();
    await press("Tab", "Tab", "Tab");
    assert.ok(await hasFocus(next.getByLabel("Reason")));
    assert.deepEqual([(await call("send_email", { n: 54 })).status, (await call("send_email", { n: 55 })).status], ["rejected", "ran"]);

    if (!javaScriptEnabled) return;
    await page.goto(page.root);
    await call("send_email", { n: 58 });
    await poll(page);
    await page.getByText("New calls are on a later page.").waitFor();
  });
}

test("a card shows local time and the time left, whatever the browser's clock says, and then expires", async (t) => {
  const tables = `[channels.hasty]\nexpires = "4s"`;
  const { url, call } = await start(t, { tables, policy: "ask shop.send_email via hasty\nask shop.refund via finance" });
  const lasting = await call("refund", refund);
  const page = await visit(t, url, { timezoneId: "Asia/Kolkata", locale: "en-GB" });
  await page.clock.setSystemTime(Date.now() + 86_400_000);
  await logIn(page, "fay");
  const hasty = await call("send_email", {});
  await poll(page);
  const time = card(page, lasting).locator("time");
  const there = new Date(Date.parse(await time.getAttribute("datetime")) + 5.5 * 3_600_000).toISOString().slice(11, 19);
  await time.getByText(new RegExp(`${there} \\S+\\s+5[89] min left`)).waitFor();
  await page.goto(`${page.root}approvals/${hasty.approvalId}`);
  await page.getByText("Expired. shop.send_email did not run.").waitFor();
});
