// The guarded example server. Its journal has a line for each request that reached a handler.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { built, clients, scratch } from "./support.js";

const refusedCalls = [
  ["write_note", { name: "welcome", text: "x" }, "denied", /the policy denies it/],
  ["write_note", { name: "draft-1", text: "x", Name: "welcome" }, "invalid", /args\.Name/],
  ["read_note", { name: "private-diary" }, "denied", /not for agents/],
  ["delete_note", { name: "welcome" }, "pending", /needs a person's approval/],
  ["erase_all", {}, "denied", /the policy denies it/],
  ["unlisted", {}, "invalid", /no such tool/],
];

for (const [label, connect] of Object.entries(clients)) {
  async function start(t) {
    const path = join(scratch(t), "journal");
    const client = await connect(t, { command: built("examples/notes"), args: [path] });
    return { client, journal: () => readFileSync(path, "utf8") };
  }

  test(`${label}: lists hide only what can never run`, async (t) => {
    const { client } = await start(t);
    const names = (items) => items.map((item) => item.name);
    const { tools } = await client.listTools();
    assert.deepEqual(names(tools), ["delete_note", "read_note", "write_note"]);
    assert.deepEqual(names((await client.listResources()).resources), ["welcome"]);
    assert.deepEqual(names((await client.listPrompts()).prompts), ["welcome"]);
  });

  test(`${label}: an allowed call runs`, async (t) => {
    const { client, journal } = await start(t);
    const note = { name: "draft-1", text: "héllo" };
    const saved = await client.callTool({ name: "write_note", arguments: note });
    assert.deepEqual(saved.structuredContent, { uri: "note://draft-1" });
    const read = await client.callTool({ name: "read_note", arguments: { name: note.name } });
    assert.equal(read.content[0].text, note.text);
    assert.equal(journal(), "write draft-1\nread draft-1\n");
  });

  test(`${label}: a refused call never reaches the handler`, async (t) => {
    const { client, journal } = await start(t);
    // Once it has listed the tools, the client checks results against their output schemas.
    const { tools } = await client.listTools();
    assert.ok(tools.find((tool) => tool.name === "write_note").outputSchema);
    for (const [name, args, status, why] of refusedCalls) {
      const result = await client.callTool({ name, arguments: args });
      assert.equal(result.isError, true);
      assert.equal(result.structuredContent, undefined);
      assert.equal(result._meta["gavel/decision"].status, status);
      assert.equal(result.content.length, 1);
      assert.match(result.content[0].text, why);
    }
    assert.equal(journal(), "");
  });

  test(`${label}: resources and prompts are decided`, async (t) => {
    const { client, journal } = await start(t);
    const denied = (error) => error.data.status === "denied";
    await assert.rejects(client.readResource({ uri: "note://private-diary" }), denied);
    await assert.rejects(client.getPrompt({ name: "private-diary" }), denied);
    assert.equal(journal(), "");

    const { contents } = await client.readResource({ uri: "note://welcome" });
    assert.equal(contents[0].text, "Hello.");
    const { messages } = await client.getPrompt({ name: "welcome" });
    assert.match(messages[0].content.text, /Hello\./);
    assert.equal(journal(), "read welcome\nread welcome\n");
  });
}
