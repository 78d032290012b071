// Calls that stay open for an approval, and grants given in the client's own form.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { built, clients, scratch } from "./support.js";

const status = (result) => result._meta?.["gavel/decision"]?.status ?? "ran";

for (const [label, connect] of Object.entries(clients)) {
  async function start(t, channel, answers) {
    const [state, folder] = [scratch(t), scratch(t)];
    const config = join(state, "gavel.toml");
    const configure = (keys) =>
      writeFileSync(
        config,
        `policies = ["agent.policy"]\nstore = "gavel.db"\n[channels.default]\n${keys}\n` +
          `[upstreams.fs]\ncommand = ["mcp-server-filesystem", ${JSON.stringify(folder)}]\n`,
      );
    writeFileSync(join(state, "agent.policy"), "ask fs.write_file\n");
    configure(channel);
    const client = await connect(t, { command: built("gavel"), args: ["serve", "--config", config], stderr: "ignore" }, answers);
    const approvals = (...words) => execFileSync(built("gavel"), ["approvals", ...words, "--config", config]);
    const write = (file, options) => {
      const call = { name: "fs__write_file", arguments: { path: join(folder, file), content: "x" } };
      return label === "client 1" ? client.callTool(call, undefined, options) : client.callTool(call, options);
    };
    /** Starts a call, and resolves once it has sent progress. */
    const waiting = (file, options) =>
      new Promise((resolve) => {
        const progress = [];
        const onprogress = (report) => {
          progress.push(report.progress);
          resolve({ result, progress, id: report.message.split(" ").pop() });
        };
        const result = write(file, { ...options, onprogress });
      });
    const open = () => JSON.parse(approvals("list", "--format", "json")).approvals;
    return { configure, approvals, open, write, waiting, files: () => readdirSync(folder) };
  }

  test(`${label}: a call waits through a reload, with progress, and runs once approved`, async (t) => {
    const { configure, approvals, open, waiting, files } = await start(t, 'wait = "3m"');
    const { result, progress, id } = await waiting("a");
    configure('wait = "3m"\nmax_grant = "none"');
    while (open()[0].grantOffer || progress.length < 3) await sleep(100);
    assert.deepEqual(files(), []);
    approvals("approve", id);
    assert.equal(status(await result), "ran");
    assert.deepEqual(files(), ["a"]);
    assert.ok(progress.every((value, at) => at === 0 || value > progress[at - 1]), String(progress));
  });

  test(`${label}: a call that is given up does not run on a later approval`, async (t) => {
    const { approvals, open, waiting, files } = await start(t, 'wait = "3m"');
    const stop = new AbortController();
    const abandoned = await waiting("a", { signal: stop.signal });
    stop.abort();
    await assert.rejects(abandoned.result);
    const { result, id } = await waiting("b");
    approvals("approve", abandoned.id, id);
    await result;
    await sleep(500);
    assert.deepEqual([files(), open().map((it) => it.status)], [["b"], ["approved"]]);
  });

  if (!label.includes("2026")) {
    test(`${label}: somebody else can approve while the form is open`, async (t) => {
      const answers = { "elicitation/create": () => new Promise(() => {}) };
      const { approvals, waiting } = await start(t, 'wait = "3m"', answers);
      const { result, id } = await waiting("a");
      approvals("approve", id);
      assert.equal(status(await result), "ran");
    });
  }

  test(`${label}: past the wait a call is pending`, async (t) => {
    const { write } = await start(t, 'wait = "300ms"');
    assert.equal(status(await write("a")), "pending");
  });

  test(`${label}: cancel leaves it pending, accept is once, and a choice is a grant`, async (t) => {
    const answers = [{ action: "cancel" }, { action: "decline" }, { action: "accept", content: {} }];
    answers.push({ action: "accept", content: { approve: "for 1h" } });
    const answer = ({ params }) => {
      assert.match(params.requestedSchema.properties.approve.description, /the rule `ask fs.write_file`/);
      return answers.shift();
    };
    const { write, files } = await start(t, "", { "elicitation/create": answer });
    const statuses = [];
    for (const file of "abcdef") statuses.push(status(await write(file)));
    assert.deepEqual(statuses, ["pending", "rejected", "ran", "ran", "ran", "ran"]);
    assert.deepEqual([files(), answers], [[..."cdef"], []]);
  });
}
