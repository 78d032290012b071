// An ask that the client cannot answer: pending, an answer on the command line, and a retry.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { built, clients, scratch } from "./support.js";

function refusal(result, status) {
  assert.equal(result.isError, true);
  assert.equal(result.structuredContent, undefined);
  assert.equal(result._meta["gavel/decision"].status, status);
  return { ...result._meta["gavel/decision"], text: result.content[0].text };
}

for (const [label, connect] of Object.entries(clients)) {
  async function start(t) {
    const [state, folder] = [scratch(t), scratch(t)];
    const [policy, path] = [join(state, "agent.policy"), join(folder, "note.txt")];
    writeFileSync(policy, "ask fs.write_file\n");
    const store = ["--store", join(state, "gavel.db")];
    const args = ["wrap", "--name", "fs", "-p", policy, ...store, "--", "mcp-server-filesystem", folder];
    const client = await connect(t, { command: built("gavel"), args, stderr: "ignore" });
    // Once it has listed the tools, the client checks results against their output schemas.
    const { tools } = await client.listTools();
    assert.ok(tools.find((tool) => tool.name === "write_file").outputSchema);
    return {
      path,
      write: (content) => client.callTool({ name: "write_file", arguments: { path, content } }),
      approvals: (...words) => execFileSync(built("gavel"), ["approvals", ...words, ...store], { stdio: "pipe" }),
    };
  }

  test(`${label}: pending, approve, retry`, async (t) => {
    const { path, write, approvals } = await start(t);
    const { approvalId, expiresAt, text } = refusal(await write("héllo"), "pending");
    assert.ok(text.includes(approvalId), text);
    assert.ok(Date.parse(expiresAt) > Date.now());
    assert.equal(refusal(await write("héllo"), "pending").approvalId, approvalId);
    const waiting = JSON.parse(approvals("list", "--format", "json")).approvals;
    assert.deepEqual(waiting.map((it) => [it.id, it.args]), [[approvalId, { path, content: "héllo" }]]);

    approvals("approve", approvalId);
    assert.notEqual(refusal(await write("other"), "pending").approvalId, approvalId);
    assert.ok(!existsSync(path));
    const result = await write("héllo");
    assert.ok(!result.isError);
    assert.match(result.structuredContent.content, /note\.txt/);
    assert.equal(readFileSync(path, "utf8"), "héllo");
    assert.notEqual(refusal(await write("héllo"), "pending").approvalId, approvalId);
  });

  test(`${label}: a rejection arrives with its reason`, async (t) => {
    const { path, write, approvals } = await start(t);
    const { approvalId } = refusal(await write("x"), "pending");
    approvals("reject", approvalId, "--reason", "not before Zoë has read it");
    assert.match(refusal(await write("x"), "rejected").text, /not before Zoë has read it/);
    assert.ok(!existsSync(path));
  });
}
