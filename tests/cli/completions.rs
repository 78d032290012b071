//! `gavel completions`

use super::Sandbox;

#[test]
fn every_shell_gets_the_commands_and_their_flags() {
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = Sandbox::new().output(&format!("completions {shell}"));
        for word in ["approvals", "reject", "deny-warnings"] {
            assert!(script.contains(word), "{shell}: {word}");
        }
    }
}

#[test]
fn an_unknown_shell_is_refused_with_the_known_ones() {
    Sandbox::new().run("completions csh").assert_refused("bash, elvish, fish, powershell, zsh");
}

#[cfg(unix)]
#[test]
fn bash_completes_commands_flags_and_values() {
    let script = Sandbox::new().output("completions bash");
    let sandbox = Sandbox::new().file("gavel.bash", script);
    let complete = r#"source gavel.bash
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _gavel gavel "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"
        echo "${COMPREPLY[*]}""#;
    for (typed, completed) in [
        ("gavel sug", "suggest\n"),
        ("gavel check --deny", "--deny-warnings\n"),
        ("gavel check --format sa", "sarif\n"),
    ] {
        let mut bash = std::process::Command::new("bash");
        bash.args(["-c", complete, "bash"]).args(typed.split(' ')).current_dir(sandbox.0.path());
        super::Run::from(bash.output().unwrap()).assert_prints(0, completed);
    }
}
