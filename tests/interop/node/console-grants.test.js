// Standing grants, and cards whose rules change, in a real browser.
import assert from "node:assert/strict";
import { test } from "node:test";

import { button, card, logIn, poll, refund, start, titled, visit } from "./console-rig.js";

const length = (within) => within.getByLabel("How long to approve");

test("a card approves once unless told otherwise, and a grant lasts until it is revoked", async (t) => {
  const { url, call, ran } = await start(t);
  const [once, costly] = [await call("send_email", { n: 1 }), await call("refund", refund)];
  const page = await logIn(await visit(t, url), "fay");
  assert.equal(await length(card(page, costly)).count(), 0, "finance has no max_grant");
  const choices = await length(page).locator("option").allTextContents();
  assert.deepEqual([choices[0], choices.at(-1)], ["Once", "For 8 hours"]);
  assert.match(await page.locator(".covers").textContent(), /shop\.send_email/);
  await button(card(page, once), "Approve").click();
  await page.getByText("runs once").waitFor();
  assert.equal((await call("send_email", { n: 1 })).status, "ran");

  const lasting = card(page, await call("send_email", { n: 2 }));
  await poll(page);
  await length(lasting).selectOption("For 1 hour");
  await button(lasting, "Approve").click();
  await lasting.getByText("covers this call and like ones until").waitFor();
  for (const n of [2, 3, 4]) await call("send_email", { n });
  assert.deepEqual(ran().map(({ n }) => n), [1, 2, 3, 4]);

  await page.getByRole("link", { name: "Grants" }).click();
  await page.getByText(/5[89] min left|1 h 0 min left/).waitFor();
  assert.match(await page.locator(".grant").innerText(), /User\s+ana\s+Granted by\s+fay[^]*Covers[^]*shop\.send_email/);
  const [action, csrf] = await page.locator(".grant form").evaluate((form) => [form.action, form.csrf.value]);
  await button(page, "Revoke").click();
  await page.getByText("The grant has ended").waitFor();
  assert.ok(await page.getByText("No grant is live").isVisible());
  assert.equal((await call("send_email", { n: 5 })).status, "pending");
  const again = await page.request.post(action, { form: { csrf }, headers: { origin: url } });
  assert.deepEqual([again.url(), page.trouble], [page.url(), []]);
});

test("a grant whose rules have changed since they were read is not made", async (t) => {
  const { url, call, edit } = await start(t);
  await call("send_email", { n: 1 });
  const [fay, gus] = [await logIn(await visit(t, url), "fay"), await logIn(await visit(t, url), "gus")];
  await button(fay, "Pause").click();
  await length(fay).selectOption("For 1 hour");
  edit("gateway.policy", (text) => text.replace("ask shop.send_email", "ask shop.send_email where args.n < 100"));
  await gus.locator(".facts").getByText("args.n < 100").waitFor();

  await button(fay, "Approve").click();
  await fay.getByRole("alert").getByText("can be approved only once").waitFor();
  assert.deepEqual([await length(fay).count(), (await call("send_email", { n: 1 })).status], [0, "pending"]);
});

test("a card follows the rules in force: a higher quorum, a deny and an allow", async (t) => {
  const { url, call, edit, ran } = await start(t);
  const calls = [await call("refund", refund), await call("send_email", {})];
  const [fay, gus] = [await logIn(await visit(t, url), "fay"), await logIn(await visit(t, url), "gus")];
  const [costly, email] = calls.map((it) => card(fay, it));
  await button(gus, "Pause").click();
  await button(card(gus, calls[0]), "Approve").click();
  await gus.getByText("still needs 1 more approver").waitFor();
  await costly.getByLabel("Reason").fill("Not sure");

  edit("gavel.toml", (text) => text.replace("approvers = 2", "approvers = 3"));
  await costly.getByText("needs 2 more approvers on finance").waitFor();
  assert.equal(await costly.getByLabel("Reason").inputValue(), "Not sure");
  await button(costly, "Approve").click();
  await costly.getByText("still needs 1 more approver on finance").waitFor();

  edit("gateway.policy", (text) => `${text.replace("ask shop.refund", "# ask shop.refund")}deny shop.send_email\n`);
  await email.getByText("now denied, and will not run").waitFor();
  await costly.getByText("now allowed, and needs no answer").waitFor();
  assert.match(await email.innerText(), /Denied by\s+deny shop\.send_email/);
  assert.deepEqual([await button(email, "Approve").count(), await costly.getByRole("button").count()], [0, 0]);
  await titled(fay, "Approvals · gavel");

  // The paused page still offers what the rules have taken away.
  await button(card(gus, calls[1]), "Approve").click();
  await gus.getByRole("alert").getByText("Your answer was not taken").waitFor();
  assert.ok(await gus.getByText("now denied, and will not run").isVisible());
  assert.deepEqual([(await call("send_email", {})).status, (await call("refund", refund)).status, ran()], ["denied", "ran", [refund]]);
});
