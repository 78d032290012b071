//! `gavel fmt`

use std::fs;

use super::Sandbox;

const UNTIDY: &str = "\u{FEFF}ALLOW  a,b # both\r\n";
const TIDY: &str = "allow a, b  # both\n";

fn read(sandbox: &Sandbox, name: &str) -> String {
    fs::read_to_string(sandbox.0.path().join(name)).unwrap()
}

#[test]
fn check_names_untidy_files_and_writes_nothing() {
    let sandbox = Sandbox::with_policy(UNTIDY).file("b.policy", TIDY);
    sandbox.run("fmt --check a.policy b.policy").assert_prints(1, "would reformat a.policy\n");
    assert_eq!(read(&sandbox, "a.policy"), UNTIDY);
    sandbox.run("fmt a.policy b.policy").assert_prints(0, "formatted a.policy\n");
    assert_eq!(read(&sandbox, "a.policy"), TIDY);
    sandbox.run("fmt --check .").assert_prints(0, "");
}

#[test]
fn a_file_with_an_error_is_untouched_and_the_others_are_formatted() {
    let broken = "ALLOW a  where amount > 5";
    let sandbox = Sandbox::with_policy(broken).file("b.policy", UNTIDY);
    let run = sandbox.run("fmt a.policy missing.policy b.policy");
    assert_eq!((run.status, &*run.stdout), (2, "formatted b.policy\n"));
    assert!(run.stderr.contains("args.amount") && run.stderr.contains("missing.policy"));
    assert_eq!(read(&sandbox, "a.policy"), broken);
    assert_eq!(read(&sandbox, "b.policy"), TIDY);
}

#[cfg(unix)]
#[test]
fn links_and_permissions_survive_and_a_tidy_file_is_not_written() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

    let sandbox = Sandbox::new().file("real/a.policy", UNTIDY);
    let [link, real] = ["link.policy", "real/a.policy"].map(|name| sandbox.0.path().join(name));
    symlink("real/a.policy", &link).unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o440)).unwrap();
    sandbox.run("fmt link.policy").assert_refused("read-only");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    sandbox.run("fmt link.policy").assert_prints(0, "formatted link.policy\n");
    assert!(link.is_symlink());
    assert_eq!(read(&sandbox, "real/a.policy"), TIDY);
    assert_eq!(fs::read_dir(real.parent().unwrap()).unwrap().count(), 1);

    let before = real.metadata().unwrap();
    assert_eq!(before.mode() & 0o777, 0o640);
    sandbox.run("fmt link.policy").assert_prints(0, "");
    let after = real.metadata().unwrap();
    assert_eq!((after.ino(), after.mtime_nsec()), (before.ino(), before.mtime_nsec()));
}

#[test]
fn the_example_policies_are_formatted() {
    let examples = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/examples");
    let run = Sandbox::new().command("fmt --check").arg(examples).output().unwrap();
    super::Run::from(run).assert_prints(0, "");
}
