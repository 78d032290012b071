//! A user's folder, holding the files and servers that the manual's commands take for granted.

use std::process::Command;
use std::{env, fs};

use super::root;
use crate::desk::{Desk, GAVEL, fixture};

const POLICY: &str = "allow git.*\n\nexpect allow git.resources/read\n";
const CONFIG: &str = r#"
policies = ["agent.policy"]
store = "gavel.db"

[upstreams.git]
command = ["mcp-server-git"]
"#;

/// The fixture, less its banner, stands in for each server. The shell writes the scripts because
/// one that this process had open could be inherited by another test's child, and fail to start.
const SETUP: &str = r#"
mkdir bin catalogs
ln -s "$GAVEL" bin/gavel
ln -s "$FIXTURE" bin/fixture
for name in git filesystem; do
  printf '#!/bin/sh\nfixture session 2>/dev/null | { read -r _; cat; }\n' >bin/mcp-server-$name
  chmod +x bin/mcp-server-$name
done
echo '[{"name":"status","inputSchema":{"type":"object"}}]' >git.json
echo '{"action":"git.status","scope":"read"}' | gavel observe --requests -
"#;

pub(super) struct Site(Desk);

impl Site {
    pub(super) fn new() -> Self {
        let site = Self(Desk::new(POLICY));
        for name in ["agent", "gateway", "org", "team", "policies/agent"] {
            site.write(&format!("{name}.policy"), POLICY);
        }
        for name in ["render", "ticket"] {
            site.write(&format!("schemas/{name}.json"), r#"{"type":"object"}"#);
        }
        for example in fs::read_dir(root().join("docs/examples")).unwrap().map(Result::unwrap) {
            let name = format!("docs/examples/{}", example.file_name().display());
            site.write(&name, &fs::read_to_string(example.path()).unwrap());
        }
        site.write("gavel.toml", CONFIG);
        let (succeeded, output) = site.run(SETUP);
        assert!(succeeded, "{output}");
        site
    }

    pub(super) fn write(&self, name: &str, text: &str) {
        self.0.write(name, text);
    }

    /// Whether all of `script` succeeded, and what a terminal would show.
    pub(super) fn run(&self, script: &str) -> (bool, String) {
        let home = self.0.0.path();
        let output = Command::new("bash")
            .args(["-e", "-o", "pipefail", "-c", &format!("exec 2>&1\n{script}")])
            .current_dir(home)
            .env_clear()
            .env("HOME", home)
            .env("PATH", format!("{}/bin:{}", home.display(), env::var("PATH").unwrap()))
            .envs([("GAVEL", GAVEL), ("FIXTURE", &fixture())])
            .output()
            .unwrap();
        (output.status.success(), String::from_utf8(output.stdout).unwrap())
    }
}
