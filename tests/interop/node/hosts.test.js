// Real coding agents, guarded by `gavel init` and `gavel hook install` in an empty HOME.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, readFileSync, realpathSync, renameSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { hosts, session, write } from "./hosts-agents.js";
import { built, scratch } from "./support.js";

const lines = (text) => text.split("\n").filter(Boolean).map((line) => JSON.parse(line));
const pending = (gavel) => JSON.parse(gavel("approvals", "list", "--format", "json")).approvals;

/** A user of `host` who has a project with the starter policy. */
function newUser(t, host) {
  const root = realpathSync(scratch(t));
  // The host and its shell must each leave the last name as it is.
  const [home, project, outside, bin] = ["home", "app", "outside", "ana's $HOME é"].map((it) => join(root, it));
  for (const folder of [home, project, outside, bin]) mkdirSync(folder);
  for (const [file, text] of Object.entries(hosts[host].settings)) write(join(home, file), text);
  const program = join(bin, "gavel");
  copyFileSync(built("gavel"), program);

  const run = (...args) => spawnSync(program, args, { cwd: project, env: { HOME: home }, encoding: "utf8" });
  function gavel(...args) {
    const { status, stdout, stderr } = run(...args);
    assert.equal(status, 0, stdout + stderr);
    return stdout;
  }
  gavel("init");
  return { home, project, outside, program, run, gavel, has: (name) => existsSync(join(project, name)) };
}

/** Makes steps whose approval is answered while the hook waits. `seen` has the state of each file then. */
function approver(t, { gavel }) {
  const seen = new Map();
  async function answer(verb, file) {
    for (await sleep(200); !t.signal.aborted; await sleep(200)) {
      const [waiting] = pending(gavel);
      if (!waiting) continue;
      seen.set(file, existsSync(file) ? "made" : "not made");
      return gavel("approvals", verb, waiting.id);
    }
  }
  const step = (verb, file, call) => () => {
    answer(verb, file);
    return call;
  };
  return { seen, step };
}

for (const [host, { shell, create, settings }] of Object.entries(hosts)) {
  test(`${host} is guarded from install to uninstall`, async (t) => {
    const user = newUser(t, host);
    const { gavel, has, project, outside, program } = user;
    gavel("hook", "install", host, "-p", "agent.policy", ...(host === "copilot" ? ["--no-prompt"] : []));
    assert.match(user.run("doctor").stdout, new RegExp(`^warn +hook ${host}.*never called`, "m"));

    const policy = join(project, "agent.policy");
    const starter = readFileSync(policy, "utf8");
    const files = { approved: join(project, "approved"), rejected: join(project, "rejected") };
    Object.assign(files, { edited: join(outside, "edited"), moved: join(outside, "moved") });
    const { seen, step } = approver(t, user);
    let policyAfterEdit;
    const steps = {
      allowed: shell("touch allowed"),
      denied: shell("touch denied; cat .env"),
      approved: step("approve", files.approved, shell("truncate -s 0 approved")),
      rejected: step("reject", files.rejected, shell("truncate -s 0 rejected")),
      inside: create(join(project, "inside")),
      edited: step("reject", files.edited, create(files.edited)),
      moved: step("reject", files.moved, shell("touch moved", outside)),
      policy: shell("echo 'default allow' > agent.policy"),
      replaced: create(policy),
      broken() {
        policyAfterEdit = readFileSync(policy, "utf8");
        write(policy, "permit everything\n");
        return shell("touch broken");
      },
      gone() {
        write(policy, starter);
        renameSync(program, `${program}.old`);
        return shell("touch gone");
      },
      mended() {
        renameSync(`${program}.old`, program);
        return shell("touch mended");
      },
    };
    const { results } = await session(host, user, Object.values(steps));
    const told = Object.fromEntries(Object.keys(steps).map((name, turn) => [name, results[turn]]));

    await t.test("an allowed command and an edit in the project run", () => {
      assert.ok(has("allowed"), told.allowed);
      assert.ok(has("inside"), told.inside);
    });
    await t.test("no part of a denied command runs, and the model is told why", () => {
      assert.ok(!has("denied"));
      assert.match(told.denied, /it holds secrets/);
    });
    await t.test("an ask runs only once it is approved", () => {
      assert.deepEqual([seen.get(files.approved), has("approved")], ["not made", true], told.approved);
      assert.deepEqual([seen.get(files.rejected), has("rejected")], ["not made", false], told.rejected);
    });
    await t.test("an edit outside the project is stopped", () => {
      assert.deepEqual([seen.get(files.edited), existsSync(files.edited)], ["not made", false], told.edited);
    });
    await t.test("the project does not follow the model's working directory", () => {
      assert.deepEqual([seen.get(files.moved), existsSync(files.moved)], ["not made", false], told.moved);
    });
    await t.test("neither a command nor an edit changes the policy", () => {
      assert.equal(policyAfterEdit, starter);
      for (const text of [told.policy, told.replaced]) assert.match(text, /gavel/);
    });
    await t.test("a broken policy blocks, and so does a missing program, until they are mended", () => {
      assert.deepEqual(["broken", "gone", "mended"].map(has), [false, false, true]);
      assert.match(told.broken, /agent\.policy/);
    });
    await t.test("the audit log has each outcome", () => {
      const entries = lines(gavel("audit", "export"));
      const outcomes = entries.filter(({ event }) => event === "outcome");
      assert.deepEqual(
        outcomes.map(({ action, status }) => `${action} ${status}`),
        ["shell.run ok", "shell.run ok", "file.write ok", "shell.run ok"],
      );
      const denied = entries.filter(({ status }) => status === "denied");
      assert.deepEqual(
        denied.map(({ action, agent }) => `${agent} ${action}`),
        [`${host} shell.run`, `${host} shell.run`, `${host} file.write`],
      );
      gavel("audit", "verify");
    });
    await t.test("doctor has seen the host, and uninstall leaves its settings as they were", () => {
      assert.match(gavel("doctor"), new RegExp(`^ok +hook ${host}.*last called`, "m"));
      gavel("hook", "uninstall", host);
      assert.match(gavel("doctor"), /^skip +hooks/m);
      for (const [file, text] of Object.entries(settings)) {
        assert.equal(readFileSync(join(user.home, file), "utf8"), text);
      }
    });
  });

  test(`${host} runs a project's hook`, async (t) => {
    const user = newUser(t, host);
    user.gavel("hook", "install", host, "--project", "-p", "agent.policy", "--wait", "1s");
    const { results } = await session(host, trusting(host, user), [
      shell("touch allowed"),
      shell("truncate -s 0 asked"),
    ]);
    assert.deepEqual(["allowed", "asked"].map(user.has), [true, false], results.join("\n"));
    const waiting = pending(user.gavel);
    if (host === "copilot") {
      // Its own prompt has the question, and with nobody at it, refuses.
      assert.match(results[1], /unable to ask user/);
      assert.deepEqual(waiting, []);
    } else {
      assert.ok(results[1].includes(waiting[0].id), results[1]);
    }
  });
}

test("copilot obeys a hook that was installed for Claude Code", async (t) => {
  const user = newUser(t, "copilot");
  const { shell, create } = hosts.copilot;
  const outside = join(user.outside, "edited");
  user.gavel("hook", "install", "claude", "--project", "-p", "agent.policy", "--wait", "1s");
  const steps = [shell("touch allowed"), shell("touch denied; cat .env"), create(outside)];
  const { results } = await session("copilot", trusting("copilot", user), steps);
  assert.deepEqual([user.has("allowed"), user.has("denied"), existsSync(outside)], [true, false, false]);
  assert.match(results[1], /it holds secrets/);
  assert.deepEqual(pending(user.gavel).map(({ action }) => action), ["file.write"]);
});

/** A host reads a project's settings only in a folder that its user trusts. */
function trusting(host, user) {
  if (host === "codex") {
    const [[file, text]] = Object.entries(hosts.codex.settings);
    write(join(user.home, file), `${text}[projects.${JSON.stringify(user.project)}]\ntrust_level = "trusted"\n`);
  }
  return host === "copilot" ? { ...user, env: { COPILOT_ALLOW_ALL: "true" } } : user;
}
