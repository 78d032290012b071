// The reference server that uses all of MCP, behind an enforcing `gavel wrap`.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { built, clients, scratch } from "./support.js";

const everything = { command: "mcp-server-everything", args: ["stdio"], stderr: "ignore" };

function wrapped(t) {
  const folder = scratch(t);
  const [policy, store] = [join(folder, "all.policy"), join(folder, "gavel.db")];
  writeFileSync(policy, "allow all.*");
  const flags = ["--name", "all", "-p", policy, "--store", store];
  const args = ["wrap", ...flags, "--", everything.command, ...everything.args];
  return { ...everything, command: built("gavel"), args };
}

const answers = {
  "roots/list": () => ({ roots: [{ uri: "file:///from-the-client" }] }),
  "sampling/createMessage": () => ({
    model: "none",
    role: "assistant",
    content: { type: "text", text: "from-the-client" },
  }),
  "elicitation/create": () => ({ action: "accept", content: { name: "from-the-client" } }),
};

const askingCalls = [
  { name: "get-roots-list", arguments: {} },
  { name: "trigger-sampling-request", arguments: { prompt: "hello" } },
  { name: "trigger-elicitation-request", arguments: {} },
];

async function sample(client) {
  const { resources } = await client.listResources();
  const call = async (name, args) => {
    const { content, structuredContent } = await client.callTool({ name, arguments: args });
    return { content, structuredContent };
  };
  const completing = {
    ref: { type: "ref/prompt", name: "completable-prompt" },
    argument: { name: "department", value: "E" },
  };
  return {
    instructions: client.getInstructions(),
    resources,
    templates: (await client.listResourceTemplates()).resourceTemplates,
    read: (await client.readResource({ uri: resources[0].uri })).contents,
    prompts: (await client.listPrompts()).prompts,
    prompt: (await client.getPrompt({ name: "args-prompt", arguments: { city: "Oslo" } })).messages,
    completions: (await client.complete(completing)).completion.values,
    image: await call("get-tiny-image", {}),
    links: await call("get-resource-links", { count: 2 }),
    annotated: await call("get-annotated-message", { messageType: "success" }),
    structured: await call("get-structured-content", { location: "Chicago" }),
  };
}

for (const [label, connect] of Object.entries(clients)) {
  test(`${label}: resources, prompts and results are as on a direct connection`, async (t) => {
    const direct = await clients["client 1"](t, everything);
    assert.deepEqual(await sample(await connect(t, wrapped(t))), await sample(direct));
  });

  test(`${label}: messages larger than any buffer arrive whole`, async (t) => {
    const client = await connect(t, wrapped(t));
    const messages = ["a", "é", "\n"].map((letter) => letter.repeat(500_000));
    const echo = (message) => client.callTool({ name: "echo", arguments: { message } });
    const results = await Promise.all(messages.map(echo));
    assert.ok(results.every((result, n) => result.content[0].text === `Echo: ${messages[n]}`));
  });

  test(`${label}: the progress of concurrent calls stays apart and in order`, async (t) => {
    const client = await connect(t, wrapped(t));
    // The client drops progress that it reads together with the result, so this looks below it.
    const steps = {};
    const deliver = client.transport.onmessage;
    client.transport.onmessage = (message, extra) => {
      const { progressToken, progress } = message.params ?? {};
      if (progressToken !== undefined) (steps[progressToken] ??= []).push(progress);
      deliver(message, extra);
    };
    const run = (count) => {
      const call = { name: "trigger-long-running-operation", arguments: { duration: 0.2, steps: count } };
      const options = { onprogress() {} };
      return label === "client 1" ? client.callTool(call, undefined, options) : client.callTool(call, options);
    };
    await Promise.all([run(20), run(30)]);
    const upTo = (count) => Array.from({ length: count }, (_, n) => n + 1);
    assert.deepEqual(Object.values(steps), [upTo(20), upTo(30)]);
  });

  test(`${label}: roots, sampling and elicitation pass within an era`, async (t) => {
    const client = await connect(t, wrapped(t), answers);
    const listed = (await client.listTools()).tools.map((tool) => tool.name);
    for (const call of askingCalls) {
      // This server speaks the older era, and offers these tools only to a client that can answer.
      assert.equal(listed.includes(call.name), !label.includes("2026"));
      if (listed.includes(call.name)) {
        assert.match(JSON.stringify((await client.callTool(call)).content), /from-the-client/);
      }
    }
  });
}
