//! The coding-agent example, on calls shaped like those of its servers' real tools.

use fastrand::Rng;
use serde_json::json;

use super::request::{Request, file_below};

pub(super) const POLICY: &str = include_str!("../../docs/examples/coding-agent.policy");
const PROJECT: &str = "/home/dev/app";
const CODE: &str = "fn main() {\n    println!(\"ready\");\n}\n";

/// A miss strays outside the project or the organisation, or uses a tool that no rule grants.
pub(super) fn request(hit: bool, rng: &mut Rng) -> Request {
    let (root, owner) = if hit { (PROJECT, "acme") } else { ("/home/dev/other", "rival") };
    let file = json!(file_below(root, rng));
    let path = ("path", file.clone());
    let repo_path = ("repo_path", json!(root));
    let (owner, repo) = (("owner", json!(owner)), ("repo", json!("app")));
    let number = json!(rng.u32(1..5_000));
    let message = ("message", json!(format!("Fix case {number} in the parser")));

    let (action, others) = match rng.u8(..20) {
        0..5 => ("fs.read_text_file", vec![path]),
        5 if hit => ("fs.read_text_file", vec![("path", json!(format!("{root}/.env")))]),
        6 => ("fs.read_multiple_files", vec![("paths", json!([file, file_below(root, rng)]))]),
        7 => ("fs.list_directory", vec![("path", json!(format!("{root}/src")))]),
        8 => ("fs.write_file", vec![path, ("content", json!(CODE))]),
        9..12 => {
            let edits = json!([{"oldText": "ready", "newText": "steady"}]);
            ("fs.edit_file", vec![path, ("edits", edits)])
        }
        12 => ("git.git_status", vec![repo_path]),
        13 => ("git.git_diff", vec![repo_path, ("target", json!("main"))]),
        14 => ("git.git_add", vec![repo_path, ("files", json!([file]))]),
        15 => ("git.git_commit", vec![repo_path, message]),
        16 | 17 => {
            let method = ("method", json!("get"));
            ("github.issue_read", vec![owner, repo, method, ("issue_number", number)])
        }
        18 => {
            let branch = ("branch", json!(format!("agent/fix-{number}")));
            let files = ("files", json!([{"path": "src/main.rs", "content": CODE}]));
            ("github.push_files", vec![owner, repo, branch, files, message])
        }
        _ if hit => ("memory.search_nodes", vec![("query", json!("parser"))]),
        _ => ("github.merge_pull_request", vec![owner, repo, ("pullNumber", number)]),
    };

    let mut request = Request::new(action, rng);
    request.cwd = Some(PROJECT);
    request.args.others = others;
    request
}
