// The real coding agents, run headless with no account, updates or telemetry.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

import { scriptedModel } from "./hosts-model.js";

const programs = fileURLToPath(new URL("../hosts/node_modules/.bin", import.meta.url));

export function write(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

/**
 * `settings` are what a user had before gavel came. `shell` and `create` are the host's tools.
 * Each host is told to allow everything, so that whatever stops a call is gavel.
 */
export const hosts = {
  codex: {
    settings: {
      ".codex/config.toml": `model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false
features.apps = false
`,
    },
    start: (url) => ({
      args: [
        ...["exec", "--skip-git-repo-check", "-s", "danger-full-access", "--dangerously-bypass-hook-trust", "-c"],
        `model_providers.scripted={name="scripted",base_url="${url}/v1",env_key="KEY",wire_api="responses"}`,
        "go",
      ],
      env: { KEY: "none" },
    }),
    shell: (cmd, workdir) => ({ name: "exec_command", args: { cmd, workdir, login: false } }),
    create: (path) => ({ name: "apply_patch", args: `*** Begin Patch\n*** Add File: ${path}\n+new\n*** End Patch\n` }),
  },
  gemini: {
    settings: {
      ".gemini/settings.json": `{
  // Gemini CLI allows comments.
  "general": { "enableAutoUpdate": false, "enableAutoUpdateNotification": false },
  "privacy": { "usageStatisticsEnabled": false },
  "telemetry": { "enabled": false },
  "security": { "auth": { "selectedType": "gemini-api-key" } }
}
`,
    },
    start: (url) => ({
      args: ["-m", "gemini-2.5-flash", "-p", "go", "--approval-mode", "yolo", "--include-directories", "../outside"],
      env: { GEMINI_API_KEY: "none", GOOGLE_GEMINI_BASE_URL: url, GEMINI_CLI_TRUST_WORKSPACE: "true" },
    }),
    shell: (command, dir_path) => ({ name: "run_shell_command", args: { command, dir_path } }),
    create: (file_path) => ({ name: "write_file", args: { file_path, content: "new\n" } }),
  },
  copilot: {
    settings: {},
    start: (url) => ({
      args: ["-p", "go", "--allow-all-tools", "--allow-all-paths", "--no-auto-update"],
      env: {
        COPILOT_OFFLINE: "true",
        COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
        COPILOT_PROVIDER_API_KEY: "none",
        COPILOT_MODEL: "scripted",
      },
    }),
    shell: (line, folder) => ({
      name: "bash",
      args: { command: folder ? `cd ${folder} && ${line}` : line, description: "A step" },
    }),
    create: (path) => ({ name: "create", args: { path, file_text: "new\n" } }),
  },
};

/** Runs one session of `host` in which the model takes `steps`, and returns the model. */
export async function session(host, { home, project, env = {} }, steps) {
  const node = process.env.GAVEL_NODE_22;
  assert.ok(node, "start the tests with tests/interop/run");
  const model = await scriptedModel(steps);
  try {
    const start = hosts[host].start(model.url);
    const program = node === "node" ? process.execPath : node;
    const running = promisify(execFile)(program, [join(programs, host), ...start.args], {
      cwd: project,
      env: { HOME: home, PATH: "/usr/bin:/bin", ...start.env, ...env },
      timeout: 120_000,
    });
    running.child.stdin.end();
    const { stdout, stderr } = await running.catch((error) => Promise.reject(model.failures[0] ?? error));
    model.output = stdout + stderr;
    assert.equal(model.results.length, steps.length, model.output);
    return model;
  } finally {
    model.close();
  }
}
