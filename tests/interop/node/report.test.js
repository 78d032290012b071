// `gavel report --format html` in a real browser. Set GAVEL_SCREENSHOTS to a folder to keep pictures.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";

import { launch } from "./browser.js";
import { built, scratch } from "./support.js";

const markup = "<img/src=x/onerror=alert(1)></code><script>alert(2)</script>";
const policy = `
allow fs.read_text_file, fs.list_directory, git.git_status, git.git_log, refund.issue
deny  fs.read_text_file where args.path under "**/.env"
ask   fs.edit_file, git.git_commit
ask   refund.issue where args.amount > 50
deny  git.git_push because "${markup}"
`;

const times = (count, call) => Array.from({ length: count }, (_, n) => call(n));
const read = (action, args) => ({ action, scope: "read", user: "ana", args });
const calls = [
  ...times(200, (n) => read("fs.read_text_file", { path: n < 20 ? "/app/.env" : `/app/${n % 40}.rs` })),
  ...times(100, (n) => read("fs.list_directory", { path: `/app/${n % 9}` })),
  ...times(60, () => read("git.git_status", {})),
  ...times(25, (n) => read("git.git_log", n % 5 ? { max_count: 10 } : {})),
  ...times(70, (n) => ({ action: "fs.edit_file", args: { edits: [{ text: "x".repeat(n * 9) }] } })),
  ...times(40, (n) => ({ action: "refund.issue", user: `u${n % 6}`, args: { amount: 2 * n + 0.5 } })),
  ...times(5, () => ({ action: markup })),
];

let browser;
before(async () => {
  browser = await launch();
});
after(() => browser?.close());

/** Opens the report on `requests`. `events` gets each request, dialog and console message. */
async function open(t, requests, options = {}) {
  const cwd = scratch(t);
  const gavel = (args, input) => execFileSync(built("gavel"), [...args, "--store", "db"], { cwd, input });
  writeFileSync(join(cwd, "agent.policy"), policy);
  const lines = requests.map((request) => JSON.stringify(request)).join("\n");
  gavel(["observe", "-p", "agent.policy", "--requests", "-"], lines);
  writeFileSync(join(cwd, "report.html"), gavel(["report", "--format", "html"]));

  const page = await browser.newPage(options);
  t.after(() => page.close());
  const url = pathToFileURL(join(cwd, "report.html")).href;
  const events = [];
  page.on("request", (request) => request.url() === url || events.push(request.url()));
  page.on("console", (message) => events.push(message.text()));
  page.on("dialog", (dialog) => {
    events.push(dialog.message());
    return dialog.dismiss();
  });
  await page.goto(url);
  return { page, events };
}

test("names and rules stay text, and nothing runs or loads", async (t) => {
  const { page, events } = await open(t, calls);
  assert.equal(await page.locator("h3 code").last().textContent(), markup);
  assert.equal(await page.getByText(`deny git.git_push because "${markup}"`).count(), 1);
  assert.equal(await page.locator("script, img, link, iframe").count(), 0);
  assert.deepEqual(events, []);
  await assert.rejects(page.addScriptTag({ content: "window.ran = true" }), /Content Security Policy/);
});

test("charts are drawn to scale and lead to each action", async (t) => {
  const { page } = await open(t, calls);
  const width = async (bar, part) => (await page.locator(".bar").nth(bar).locator(part).boundingBox()).width;
  const whole = await width(0, "svg");
  const percent = async (bar, part) => Math.round((100 * (await width(bar, `[data-part=${part}]`))) / whole);
  assert.deepEqual([await percent(0, "allow"), await percent(0, "deny"), await percent(1, "allow")], [90, 10, 50]);
  const legend = await page.locator(".ring li").allTextContents();
  assert.deepEqual(legend, ["allow 390 78%", "ask 85 17%", "deny 25 5%", "read-only 385 77%", "may write 115 23%"]);

  await page.locator(".bar").nth(1).click();
  assert.equal(await page.locator(":target h3 code").textContent(), "fs.list_directory");
});

for (const [state, requests] of Object.entries({ full: calls, empty: [] })) {
  for (const [width, colorScheme] of [[1280, "light"], [700, "dark"], [340, "light"]]) {
    test(`the ${state} report fits ${width} pixels in ${colorScheme} colours`, async (t) => {
      const { page } = await open(t, requests, { viewport: { width, height: 800 }, colorScheme });
      if (process.env.GAVEL_SCREENSHOTS) {
        await page.screenshot({ path: join(process.env.GAVEL_SCREENSHOTS, `${state}-${width}.png`), fullPage: true });
      }
      assert.ok(await page.getByText("Nothing was enforced").isVisible());
      assert.equal(await page.getByText("How to record calls").isVisible(), state === "empty");
      const [scrollWidth, background] = await page.locator("body").evaluate((body) => [
        body.parentElement.scrollWidth,
        globalThis.getComputedStyle(body).backgroundColor,
      ]);
      assert.equal(scrollWidth, width);
      assert.equal(Number(background.match(/\d+/)[0]) < 128, colorScheme === "dark");
    });
  }
}
