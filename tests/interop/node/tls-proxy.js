// nginx, terminating TLS on loopback.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Serves `https://127.0.0.1:port` from `target`, with a new certificate and its files in `folder`. */
export async function tlsProxy(folder, port, target) {
  assert.ok(process.env.GAVEL_TEST_NGINX, "start the tests with tests/interop/run");
  const certify = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -keyout proxy.key -out proxy.crt -subj /CN=127.0.0.1";
  execFileSync("openssl", certify.split(" "), { cwd: folder, stdio: "pipe" });
  const buffers = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path nginx-${kind};`);
  writeFileSync(join(folder, "nginx.conf"), `
    daemon off; master_process off; pid nginx.pid; error_log stderr;
    events {}
    http {
      access_log off; ${buffers.join(" ")}
      server {
        listen 127.0.0.1:${port} ssl http2;
        ssl_certificate proxy.crt; ssl_certificate_key proxy.key;
        location / { proxy_pass ${target}; proxy_set_header Host $http_host; }
      }
    }`);
  const child = spawn(process.env.GAVEL_TEST_NGINX, ["-p", folder, "-c", "nginx.conf", "-e", "stderr"], { stdio: ["ignore", "ignore", "pipe"] });
  const exited = once(child, "exit");
  let log = "";
  child.stderr.on("data", (text) => (log += text));
  for (;;) {
    assert.equal(child.exitCode, null, log);
    const socket = connect(port, "127.0.0.1");
    if (await once(socket, "connect").then(() => socket.destroy(), () => false)) break;
    await setTimeout(20);
  }
  return { stop: () => (child.kill(), exited) };
}
