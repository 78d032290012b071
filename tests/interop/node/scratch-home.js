// Runs gavel for a user whose home is a scratch folder.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";

/** The variables that keep gavel's files in `home`, and keep it from starting a browser. */
export const within = (home) => ({
  HOME: home,
  XDG_STATE_HOME: join(home, "state"),
  GAVEL_STORE: join(home, "gavel.db"),
  BROWSER: "true",
});

/** Runs gavel to its end. `visit` stands for the user's browser, and is given the address to sign in at. */
export async function run(program, home, args, { env = {}, visit = fetch } = {}) {
  const child = spawn(program, args, {
    cwd: home,
    env: { ...process.env, ...within(home), ...env },
    stdio: ["ignore", "pipe", "pipe"],
  });
  let [stdout, stderr, visited] = ["", "", undefined];
  child.stdout.setEncoding("utf8").on("data", (text) => (stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => {
    stderr += text;
    const address = /To sign in, open (\S+)\n/.exec(stderr)?.[1];
    if (address && !visited) (visited = visit(address)).catch(() => child.kill());
  });
  const [status] = await once(child, "close");
  await visited;
  return { status, stdout, stderr };
}
