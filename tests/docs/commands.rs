//! The commands in the manual's shell blocks and client settings.

use super::site::Site;
use super::{Block, Page, assert_none, pages};

const FROM_A_CLONE: &str = "cargo run -q --locked -p policy-cli --no-default-features -- ";

struct Shown {
    place: String,
    command: String,
    output: Option<String>,
    /// Otherwise it is only given to the parser.
    is_run: bool,
}

/// The output of a `sh` block is the `text` block that directly follows it, if there is one.
fn shown(page: &Page) -> Vec<Shown> {
    let mut commands: Vec<Shown> = Vec::new();
    let mut after_shell = false;
    for block in page.blocks() {
        let is_run = !block.is_left_to_others();
        let Block { place, language, text, follows_block, .. } = block;
        let new = |line: &str, output| {
            let command = line.replace(FROM_A_CLONE, "gavel ");
            Shown { place: place.clone(), command, output, is_run }
        };
        match &*language {
            "sh" => commands.extend(text.replace("\\\n", "").lines().map(|it| new(it, None))),
            "text" if after_shell && follows_block => {
                commands.last_mut().unwrap().output = Some(text);
            }
            "console" => {
                assert!(text.starts_with("$ "), "{place}");
                for line in text.lines() {
                    if let Some(command) = line.strip_prefix("$ ") {
                        commands.push(new(command, Some(String::new())));
                    } else {
                        let output = commands.last_mut().unwrap().output.as_mut().unwrap();
                        output.extend([line, "\n"]);
                    }
                }
            }
            _ => {}
        }
        after_shell = language == "sh";
    }
    commands
}

/// The parser takes arguments in order, so it reaches a last `--help` only if it accepts them all.
fn parser_fault<'a>(arguments: impl Iterator<Item = &'a str>) -> Option<String> {
    let mut gavel = std::process::Command::new(crate::desk::GAVEL);
    let output = gavel.args(arguments.take_while(|it| *it != "--")).arg("--help").output().unwrap();
    (!output.status.success()).then(|| String::from_utf8(output.stderr).unwrap())
}

/// Each line, without the time that a line of the log starts with.
fn untimed(text: &str) -> impl Iterator<Item = &str> {
    text.split('\n').map(|line| match line.split_once(' ') {
        Some((time, rest)) if humantime::parse_rfc3339(time).is_ok() => rest,
        _ => line,
    })
}

fn fault(site: &Site, Shown { command, output, is_run, .. }: &Shown) -> Option<String> {
    if !is_run {
        let command = command.replace("\"$(cat head)\"", &format!("1:{}", "0".repeat(64)));
        let arguments = command.strip_prefix("gavel ").or(command.split("$(gavel ").nth(1))?;
        let arguments = arguments.split([')', '#', '|', '>']).next().unwrap();
        return parser_fault(arguments.split_whitespace());
    }
    if let (Some(file), Some(text)) = (command.strip_prefix("cat "), output) {
        site.write(file, text);
        return None;
    }
    if !command.split([' ', '(']).any(|word| word == "gavel") {
        let is_blank = command.is_empty() || command.starts_with('#');
        return (!is_blank).then(|| "only gavel is run here, so mark the block".into());
    }
    let (succeeded, printed) = site.run(command);
    let is_right = output.as_ref().map_or(succeeded, |shown| untimed(shown).eq(untimed(&printed)));
    (!is_right).then_some(printed)
}

#[test]
fn every_command_runs_and_prints_what_is_shown() {
    let (mut faults, mut seen) = (Vec::new(), String::new());
    for commands in pages().iter().map(shown).filter(|commands| !commands.is_empty()) {
        let site = Site::new();
        for it in commands {
            let fault = fault(&site, &it);
            faults.extend(fault.map(|fault| format!("{}: {}\n{fault}", it.place, it.command)));
            seen += &it.command;
        }
    }
    assert_none(&faults);
    assert!(seen.contains("gavel eval -p docs/examples/"), "the README's first example is gone");
}

#[test]
fn the_parser_accepts_the_arguments_in_every_client_setting() {
    let mut settings = 0;
    for block in super::blocks("json") {
        for (at, _) in block.text.match_indices("[\"wrap\"") {
            let mut lists =
                serde_json::Deserializer::from_str(block.text.split_at(at).1).into_iter();
            let arguments: Vec<&str> = lists.next().unwrap().unwrap();
            assert_eq!(parser_fault(arguments.into_iter()), None, "{}", block.place);
            settings += 1;
        }
    }
    assert!(settings > 0);
}

#[test]
fn asking_the_parser_finds_bad_flags_and_values() {
    for arguments in ["console --lisen x", "approvals list --format yaml", "aprovals"] {
        assert!(parser_fault(arguments.split(' ')).is_some(), "{arguments}");
    }
}
