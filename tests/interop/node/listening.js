// Programs that serve HTTP on loopback.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

/** Starts a program, and waits until its log says `listening on URL`. */
export async function listening(command, args, env = {}) {
  const child = spawn(command, args, { env: { ...process.env, ...env }, stdio: ["ignore", "ignore", "pipe"] });
  const exited = once(child, "exit");
  let log = "";
  const url = await new Promise((resolve, reject) => {
    child.stderr.setEncoding("utf8").on("data", (text) => {
      log += text;
      const found = /listening on (http:\S+)\s/.exec(log);
      if (found) resolve(found[1]);
    });
    exited.then(() => reject(new Error(`${command} ended before it listened:\n${log}`)), reject);
  });
  return { url, pid: child.pid, log: () => log, stop: () => (child.kill(), exited) };
}

/** `gavel serve` on a free port, with its files in `folder`. `tables` is the rest of gavel.toml. */
export function serve(gavel, folder, { policy, tables, env }) {
  const config = join(folder, "gavel.toml");
  writeFileSync(join(folder, "gateway.policy"), policy);
  writeFileSync(config, `policies = ["gateway.policy"]\n[http]\nlisten = "127.0.0.1:0"\n${tables}`);
  return listening(gavel, ["serve", "--config", config], { GAVEL_STORE: join(folder, "gavel.db"), ...env });
}
