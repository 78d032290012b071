// The real filesystem, git and memory servers behind one endpoint, for two tenants.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { listening } from "./listening.js";
import { built, clients, postgres } from "./support.js";

const folder = mkdtempSync(join(tmpdir(), "gavel-"));
const work = join(folder, "work");
const tokens = { ANA_TOKEN: randomUUID(), GUS_TOKEN: randomUUID() };
const replicas = [];

const git = (...args) => execFileSync("git", ["-C", work, ...args], { encoding: "utf8" });
const decision = (result) => result._meta?.["gavel/decision"];
const names = async (client) => (await client.listTools()).tools.map((tool) => tool.name).sort();

async function ran(client, name, args) {
  const result = await client.callTool({ name, arguments: args });
  assert.ok(!result.isError, JSON.stringify(result));
  return result.content[0].text;
}

before(async () => {
  cpSync(new URL("../gateway", import.meta.url), folder, { recursive: true });
  execFileSync("git", ["init", "--quiet", "--initial-branch=main", work]);
  git("-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "--allow-empty", "-m", "first");
  const env = { ...tokens, GAVEL_STORE: postgres(), MEMORY_FILE: join(folder, "memory.jsonl") };
  while (replicas.length < 2) {
    replicas.push(await listening(built("gavel"), ["serve", "--config", join(folder, "gavel.toml")], env));
  }
  for (const { url, log } of replicas) {
    for (let tries = 0; (await (await fetch(new URL("/health", url))).json()).status !== "ok"; tries++) {
      assert.ok(tries < 600, log());
      await sleep(100);
    }
  }
});

after(async () => {
  await Promise.all(replicas.map((replica) => replica.stop()));
  rmSync(folder, { recursive: true });
});

for (const [label, connect] of Object.entries(clients)) {
  const word = label.replaceAll(" ", "-");

  test(`${label}: two tenants use three servers through one endpoint`, async (t) => {
    const [{ url }, path] = [replicas[0], join(work, `${word}.txt`)];
    const ana = await connect(t, { url, token: tokens.ANA_TOKEN });
    const gus = await connect(t, { url, token: tokens.GUS_TOKEN });
    const files = ["fs__edit_file", "fs__read_text_file", "fs__write_file"];
    assert.deepEqual(await names(ana), [...files, "git__git_create_branch", "git__git_log"]);
    assert.deepEqual(await names(gus), ["fs__read_text_file", "memory__create_entities", "memory__read_graph"]);

    const note = (name) => ({ entities: [{ name, entityType: "note", observations: [] }] });
    await ran(ana, "fs__write_file", { path, content: "héllo" });
    await ran(ana, "git__git_create_branch", { repo_path: work, branch_name: word });
    await ran(gus, "memory__create_entities", note(word));

    const trespasses = [
      [gus, "fs__write_file", { path, content: "trespass" }],
      [gus, "git__git_create_branch", { repo_path: work, branch_name: "trespass" }],
      [ana, "memory__create_entities", note("trespass")],
    ];
    for (const [client, name, args] of trespasses) {
      assert.equal(decision(await client.callTool({ name, arguments: args })).status, "denied");
    }

    assert.equal(await ran(gus, "fs__read_text_file", { path }), "héllo");
    assert.match(await ran(ana, "git__git_log", { repo_path: work }), /first/);
    for (const held of [git("branch"), await ran(gus, "memory__read_graph", {})]) {
      assert.ok(held.includes(word) && !held.includes("trespass"), held);
    }
    await assert.rejects(connect(t, { url, token: randomUUID() }), /the token is not known|401/);
  });

  test(`${label}: a call asked on one replica runs, once approved, on the other, once`, async (t) => {
    const path = join(work, `${word}.tally`);
    writeFileSync(path, "runs:");
    const [one, other] = await Promise.all(replicas.map(({ url }) => connect(t, { url, token: tokens.ANA_TOKEN })));
    const edits = [{ oldText: "runs:", newText: "runs:I" }];
    const tally = (client) => client.callTool({ name: "fs__edit_file", arguments: { path, edits } });
    const approve = (id) => execFileSync(built("gavel"), ["approvals", "approve", id, "--store", postgres()]);

    const first = decision(await tally(one));
    assert.equal(first.status, "pending");
    assert.equal(decision(await tally(other)).approvalId, first.approvalId);
    assert.equal(readFileSync(path, "utf8"), "runs:");
    approve(first.approvalId);
    assert.ok(!(await tally(other)).isError);
    const second = decision(await tally(one));
    assert.equal(second.status, "pending");
    assert.notEqual(second.approvalId, first.approvalId);
    assert.equal(readFileSync(path, "utf8"), "runs:I");

    // Retries that race on both replicas use one approval between them.
    approve(second.approvalId);
    const results = await Promise.all([one, other, one, other].map(tally));
    const outcomes = results.map((result) => (result.isError ? decision(result).status : "ran"));
    assert.deepEqual(outcomes.sort(), ["pending", "pending", "pending", "ran"]);
    assert.equal(readFileSync(path, "utf8"), "runs:II");
  });
}
