// The official clients find, inspect and invoke the real filesystem and memory servers' tools.
import assert from "node:assert/strict";
import { existsSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { built, clients, scratch } from "./support.js";

const policy = `allow fs.read_text_file
ask fs.write_file
allow memory.read_graph
`;

const config = `policies = ["a.policy"]
store = "gavel.db"
discovery = true

[upstreams.fs]
command = ["mcp-server-filesystem", "."]

[upstreams.memory]
command = ["mcp-server-memory"]
`;

for (const [label, connect] of Object.entries(clients)) {
  test(`${label}: a tool is found, inspected, approved and run`, async (t) => {
    const folder = realpathSync(scratch(t));
    writeFileSync(join(folder, "a.policy"), policy);
    writeFileSync(join(folder, "gavel.toml"), config);
    const questions = [];
    const accept = ({ params }) => {
      questions.push(params.message);
      return { action: "accept", content: {} };
    };
    const server = { command: built("gavel"), args: ["serve", "--config", join(folder, "gavel.toml")] };
    const client = await connect(t, { ...server, stderr: "ignore" }, { "elicitation/create": accept });
    const own = (tool, args) => client.callTool({ name: `gavel__${tool}`, arguments: args });
    const search = async (query) => (await own("search", { query })).structuredContent.results.map((it) => it.name);
    const status = (result) => result._meta?.["gavel/decision"]?.status;

    // Unlike a list or a search, a call waits for its server to start.
    const path = join(folder, "note.txt");
    const moved = { source: join(folder, "a.policy"), destination: path };
    assert.equal(status(await own("invoke", { name: "fs__move_file", arguments: moved })), "denied");
    assert.ok(!existsSync(path));
    assert.ok(!(await own("invoke", { name: "memory__read_graph" })).isError);

    const listed = (await client.listTools()).tools.map((tool) => tool.name);
    assert.deepEqual(listed, ["gavel__search", "gavel__inspect", "gavel__invoke"]);
    assert.deepEqual(await search("show the knowlege graph"), ["memory__read_graph"]);
    assert.deepEqual(await search("book a flight"), []);
    assert.ok(!(await search("move a file")).includes("fs__move_file"));
    assert.equal(status(await own("inspect", { name: "fs__move_file" })), "invalid");

    const [name] = await search("save a file");
    assert.equal(name, "fs__write_file");
    const { inputSchema } = JSON.parse((await own("inspect", { name })).content[0].text);
    assert.deepEqual(inputSchema.required, ["path", "content"]);
    assert.equal(status(await own("invoke", { name, arguments: { path } })), "invalid");
    assert.ok(!(await own("invoke", { name, arguments: { path, content: "hello" } })).isError);
    assert.equal(readFileSync(path, "utf8"), "hello");
    assert.equal(questions.length, 1);
    assert.match(questions[0], /fs\.write_file/);
  });
}
