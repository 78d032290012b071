// From an unguarded server to a working policy: observe, report, suggest, enforce.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { built, clients, scratch } from "./support.js";

// It is in every path, every text and the user's name, and so in the servers' error messages.
const marker = "zq9marker";

/** For each server: a read, one that fails, a write, a tool left unused, and what was written. */
const servers = {
  fs(folder) {
    const path = join(folder, "note.txt");
    writeFileSync(path, marker);
    const read = (file) => ({ name: "read_text_file", arguments: { path: file } });
    return {
      command: ["mcp-server-filesystem", folder],
      read: read(path),
      failing: read(join(folder, "missing")),
      write: (content) => ({ name: "write_file", arguments: { path, content } }),
      unused: { name: "create_directory", arguments: { path: join(folder, "new") } },
      written: () => readFileSync(path, "utf8"),
    };
  },
  git(folder) {
    const git = (...args) => execFileSync("git", ["-C", folder, ...args], { encoding: "utf8" });
    git("init", "--quiet", "--initial-branch=main");
    git("-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "--allow-empty", "-m", marker);
    const call = (name, more) => ({ name, arguments: { repo_path: folder, ...more } });
    return {
      command: ["mcp-server-git"],
      read: call("git_show", { revision: "HEAD" }),
      failing: call("git_show", { revision: marker }),
      write: (name) => call("git_create_branch", { branch_name: name }),
      unused: call("git_reset"),
      written: () => git("branch"),
    };
  },
};

const status = (result) => result._meta?.["gavel/decision"]?.status;

for (const [label, connect] of Object.entries(clients)) {
  for (const [name, prepare] of Object.entries(servers)) {
    test(`${label}: the journey with the ${name} server`, async (t) => {
      const [state, folder] = [scratch(t), join(scratch(t), marker)];
      mkdirSync(folder);
      const server = prepare(folder);
      const store = ["--store", join(state, "gavel.db")];
      const gavel = (...args) => execFileSync(built("gavel"), [...args, ...store], { encoding: "utf8" });
      let log = "";
      const wrap = async (flags, answers) => {
        const args = ["wrap", "--name", name, ...flags, ...store, "--", ...server.command];
        const client = await connect(t, { command: built("gavel"), args, stderr: "pipe" }, answers);
        client.transport.stderr.on("data", (text) => (log += text));
        return client;
      };

      const observed = await wrap(["--observe", "--user", marker]);
      assert.ok((await observed.listTools()).tools.length > 10);
      assert.match((await observed.callTool(server.read)).content[0].text, /zq9marker/);
      const failed = await observed.callTool(server.failing).catch((error) => error.message);
      assert.match(JSON.stringify(failed), /zq9marker/);
      await observed.callTool(server.write(`${marker}-observed`));
      assert.match(server.written(), /observed/);
      await observed.close();
      assert.match(log, /nothing is enforced/i);

      const report = JSON.parse(gavel("report", "--format", "json"));
      const counts = report.actions.map((it) => [it.action, [it.calls, it.failures]]);
      const [reading, writing] = [server.read, server.write("")].map((it) => `${name}.${it.name}`);
      assert.deepEqual(Object.fromEntries(counts), { [reading]: [2, 1], [writing]: [1, 0] });
      assert.ok(report.never_called.includes(`${name}.${server.unused.name}`));

      const files = () => readdirSync(state).map((file) => readFileSync(join(state, file), "latin1"));
      assert.ok(!files().some((bytes) => bytes.includes(marker)), "the observer stored a value");

      const policy = join(state, "agent.policy");
      writeFileSync(policy, gavel("suggest"));

      const questions = [];
      const replies = ["decline", "accept", "decline"];
      // An enforcer's audit log names the user, but keeps no argument either.
      const enforced = await wrap(["-p", policy, "--user", "ana"], {
        "elicitation/create": ({ params }) => {
          questions.push(params.message);
          const action = replies.shift();
          return action === "accept" ? { action, content: {} } : { action };
        },
      });
      const listed = (await enforced.listTools()).tools.map((tool) => `${name}.${tool.name}`);
      assert.deepEqual(listed.sort(), [reading, writing].sort());
      assert.ok(!(await enforced.callTool(server.read)).isError);
      assert.equal(status(await enforced.callTool(server.unused)), "denied");
      assert.deepEqual(questions, []);

      assert.equal(status(await enforced.callTool(server.write(`${marker}-declined`))), "rejected");
      assert.doesNotMatch(server.written(), /declined/);
      assert.ok(!(await enforced.callTool(server.write(`${marker}-accepted`))).isError);
      assert.match(server.written(), /accepted/);
      // The same call again is a new question.
      assert.equal(status(await enforced.callTool(server.write(`${marker}-accepted`))), "rejected");
      assert.equal(questions.length, 3);
      for (const part of [writing, `${marker}-accepted`, "agent.policy"]) {
        assert.ok(questions[1].includes(part), questions[1]);
      }
      await enforced.close();
      assert.doesNotMatch(log, /matches no tool/);

      // The server's own standard error is passed on as it is; the rest is ours.
      const ours = log.split("\n").filter((line) => line.startsWith("gavel:"));
      const reports = ["text", "json", "markdown", "html"].map((it) => gavel("report", "--format", it));
      for (const text of [...ours, ...reports]) {
        assert.ok(!text.includes(marker), text);
      }
      assert.ok(!files().some((bytes) => bytes.includes(marker)), "the enforcer kept a value");
    });
  }
}

test("ordinary work under the suggestion seldom prompts, and stays in the project", async (t) => {
  const [state, root] = [scratch(t), realpathSync(scratch(t))];
  const project = join(root, marker);
  const at = (path) => join(project, path);
  mkdirSync(project);
  servers.git(project);
  for (const setting of [["user.name", "a"], ["user.email", "a@example.com"]]) {
    execFileSync("git", ["-C", project, "config", ...setting]);
  }
  for (const file of [".env", "README.md", "../outside.txt"]) writeFileSync(at(file), marker);
  const store = ["--store", join(state, "gavel.db")];
  const run = (...args) => spawnSync(built("gavel"), args, { encoding: "utf8" });

  // The servers themselves would reach all of `root`.
  const commands = { fs: ["mcp-server-filesystem", root], git: ["mcp-server-git"] };
  const session = async (flags, answers) => {
    const open = {};
    for (const [name, command] of Object.entries(commands)) {
      const args = ["wrap", "--name", name, "--cwd", project, ...flags, ...store, "--", ...command];
      open[name] = await clients["client 1"](t, { command: built("gavel"), args, stderr: "ignore" }, answers);
      await open[name].listTools();
    }
    return {
      call: (name, args) => open[name.startsWith("git_") ? "git" : "fs"].callTool({ name, arguments: args }),
      close: () => Promise.all(Object.values(open).map((client) => client.close())),
    };
  };
  const repo = { repo_path: project };
  const work = (name) => [
    ["git_status", repo],
    ["git_log", { ...repo, max_count: 3 }],
    ["git_create_branch", { ...repo, branch_name: name }],
    ["git_checkout", { ...repo, branch_name: name }],
    ["list_directory", { path: project }],
    ["search_files", { path: project, pattern: "*.md" }],
    ["read_text_file", { path: at("README.md") }],
    ["create_directory", { path: at(name) }],
    ["write_file", { path: at(`${name}/a.js`), content: `// ${marker}\nlet a = 1;\n` }],
    ["edit_file", { path: at(`${name}/a.js`), edits: [{ oldText: "a = 1", newText: "a = 2" }] }],
    ["move_file", { source: at(`${name}/a.js`), destination: at(`${name}/b.js`) }],
    ["read_multiple_files", { paths: [at("README.md"), at(`${name}/b.js`)] }],
    ["write_file", { path: at(".mcp.json"), content: "{}" }],
    ["git_add", { ...repo, files: [`${name}/b.js`] }],
    ["git_diff_staged", repo],
    ["git_commit", { ...repo, message: `Add ${name}` }],
  ];
  const perform = async ({ call }, calls) => {
    for (const [name, args] of calls) {
      const result = await call(name, args);
      assert.ok(!result.isError, JSON.stringify([name, result]));
    }
  };

  const observed = await session(["--observe"]);
  await perform(observed, [...work(`${marker}-1`), ["read_text_file", { path: at(".env") }]]);
  await observed.close();
  const reports = ["json", "text", "markdown", "html"].map((it) => run("report", "--format", it, ...store).stdout);
  assert.deepEqual(JSON.parse(reports[0]).deserves_a_look[0], { reason: "secrets", action: "fs.read_text_file", calls: 1 });

  const suggestion = run("suggest", ...store);
  assert.match(suggestion.stderr, /denies 1 observed call of "fs.read_text_file" that named a well-known secret/);
  assert.match(suggestion.stdout, /At most 1 of those calls \(6%\) would prompt/);
  assert.match(suggestion.stdout, /^# allow fs.get_file_info$/m);
  const stored = readdirSync(state).map((file) => readFileSync(join(state, file), "latin1"));
  for (const text of [...stored, ...reports, suggestion.stdout]) assert.ok(!text.includes(marker));

  const policy = join(state, "agent.policy");
  writeFileSync(policy, suggestion.stdout);
  const catalogs = Object.entries(commands).flatMap(([name, command]) => {
    writeFileSync(join(state, name), run("tools", "--", ...command).stdout);
    return ["--tools", `${name}=${join(state, name)}`];
  });
  for (const check of [["check", "--deny-warnings", ...catalogs], ["test"]]) {
    const checked = run(...check, policy);
    assert.equal(checked.status, 0, suggestion.stdout + checked.stdout + checked.stderr);
  }

  const questions = [];
  const enforced = await session(["-p", policy], {
    "elicitation/create": ({ params }) => {
      questions.push(params.message);
      return { action: "accept", content: {} };
    },
  });
  const replay = work("second");
  await perform(enforced, replay);
  for (const [name, args] of [
    ["read_text_file", { path: at(".env") }],
    ["read_multiple_files", { paths: [at("README.md"), at(".env")] }],
    ["move_file", { source: at(".env"), destination: at("plain.txt") }],
    ["git_add", { ...repo, files: [".env"] }],
    ["read_text_file", { path: `${project}/../outside.txt` }],
    ["write_file", { path: at("../outside.txt"), content: "" }],
    ["git_status", { repo_path: root }],
  ]) {
    assert.equal(status(await enforced.call(name, args)), "denied", JSON.stringify([name, args]));
  }
  assert.equal(questions.length, 1);
  assert.match(questions[0], /\.mcp\.json/);
  assert.ok(questions.length < replay.length / 5);
  await enforced.close();
});

test("gavel tools prints what the client would be listed", async (t) => {
  for (const [command, ...args] of [["mcp-server-filesystem", scratch(t)], ["mcp-server-git"]]) {
    const direct = await clients["client 1"](t, { command, args, stderr: "ignore" });
    const printed = execFileSync(built("gavel"), ["tools", "--", command, ...args], { stdio: "pipe" });
    const essence = ({ name, description, inputSchema, annotations }) => [name, description, inputSchema, annotations];
    assert.deepEqual(JSON.parse(printed).tools.map(essence), (await direct.listTools()).tools.map(essence));
  }
});
