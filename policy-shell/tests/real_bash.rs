//! Generated lines run in real bash, with stub programs, in a scratch folder.
//!
//! Each program that ran and each file that was made must be a step, unless the line has an
//! unknown command.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use policy_shell::{Directories, Kind};

use crate::has_unknown_command;

const LINES: u64 = 400;
const STUBS: usize = 40;

/// `@` is a line, `%` the same in single quotes, and `^` a word.
const COMMANDS: &[&str] = &[
    "@; @",
    "@ && @",
    "@ || @",
    "@ | @",
    "@\n@",
    "{ @\n}",
    "( @\n)",
    "! { @\n}",
    "{ @\n} & wait",
    "if @\nthen @\nelse @\nfi",
    "for v in 1 2; do @\ndone",
    "while @\ndo @\nbreak; done",
    "case ^ in x) @\n;; *) @\n;; esac",
    "FUNCTION() { @\n}; FUNCTION",
    "eval %",
    "bash -c %",
    "( trap % EXIT )",
    "bash <<< %",
    "bash <<'TAG'\n@\nTAG\n:",
    "STUB <<TAG\n^ '^'\nTAG\n:",
    "STUB <<-'TAG'\n\t^\n\tTAG\n:",
    "v=^",
    "v=(^ ^)",
    "[[ ^ = ^ ]]",
    "STUB ^ ^",
    "STUB ^ # ^\n:",
    "STUB <<< ^",
    "env timeout 9 STUB ^",
    "command STUB ^",
    "echo x | xargs STUB ^",
    "find . -maxdepth 0 -exec STUB ^ ';'",
    "{ @\n} > FILE",
    "cd sub; @",
    "cd sub && @",
    "cd missing || @",
    "( cd sub ); @",
    "pushd sub; @\npopd; @",
];
const WORDS: &[&str] = &[
    "$(@\n)",
    "\"$(@\n)\"",
    "\"a'$(@\n)'\"",
    "<(@\n)",
    "${u:-^}",
    "\"${u:-$(@\n)}\"",
    "${u#^}",
    "`STUB`",
    "\"`STUB`\"",
    "%",
    "^^",
    "{^,b}",
    "$\\\n(STUB)",
    "\\$\\(STUB\\)",
    "\"\\\\$(STUB)\"",
    "\"\\$(STUB)\"",
    "$'\\'$(STUB)'",
    "a#b",
    "$((1 << 2))",
];
const LEAVES: &[&str] = &[
    "STUB",
    "STUB > FILE",
    "2>>FILE STUB",
    "STUB &> FILE",
    ": <> FILE",
    "\\STUB",
    "\"STUB\"''",
    "{STUB,a}",
    "A=1 STUB",
    "false",
    "for f in FILE 'FILE'; do : > $f; done",
    ": > ~/FILE",
    ": > \"$PWD\"/FILE",
    "echo | tee FILE",
    "sort -o FILE /dev/null",
    "echo | sed 'w FILE'",
    "touch {FILE,FILE}",
];
/// One of these is put at a random place in some lines. None can make a path leave the folder.
const NOISE: &[&str] = &["'", "\"", "\\", "\\\n", "\n", "#", " #", ")", "(", "`", "}", ";", "$'"];

struct Generator {
    random: fastrand::Rng,
    count: usize,
}

impl Generator {
    fn fill(&mut self, templates: &[&str], depth: usize) -> String {
        let mut rest = *self.random.choice(templates).unwrap();
        self.count += 1;
        let (id, mut text) = (self.count, String::new());
        while let Some(next) = rest.chars().next() {
            self.count += usize::from(rest.starts_with(['S', 'F']));
            let fresh = [
                ("STUB", format!("p{}", self.count % STUBS)),
                ("FILE", format!("o{}", self.count)),
            ];
            let shared = [("FUNCTION", format!("g{id}")), ("TAG", format!("E{id}"))];
            let named = fresh.into_iter().chain(shared).find(|(name, _)| rest.starts_with(name));
            let (length, filling) = match (named, next) {
                (Some((name, filling)), _) => (name.len(), filling),
                (_, '@') => (1, self.line(depth)),
                (_, '%') => (1, format!("'{}'", self.line(depth).replace('\'', r"'\''"))),
                (_, '^') if depth == 0 || self.random.bool() => (1, "x".to_owned()),
                (_, '^') => (1, self.fill(WORDS, depth - 1)),
                _ => (1, next.to_string()),
            };
            text.push_str(&filling);
            rest = rest.get(length..).unwrap();
        }
        text
    }

    fn line(&mut self, depth: usize) -> String {
        if depth == 0 { self.fill(LEAVES, 0) } else { self.fill(COMMANDS, depth - 1) }
    }
}

fn generate(seed: u64) -> String {
    let mut generator = Generator { random: fastrand::Rng::with_seed(seed), count: 0 };
    let mut line = generator.line(1 + seed as usize % 3);
    let at = generator.random.usize(..=line.len());
    // Noise could cut `~/a` down to `/a`, or a loop's `break` off.
    if seed.is_multiple_of(4) && !line.contains('/') && !line.contains("while") {
        line.insert_str(at, generator.random.choice(NOISE).unwrap());
    }
    line
}

fn find_program(name: &str) -> PathBuf {
    let path = std::env::var_os("PATH").unwrap();
    std::env::split_paths(&path).map(|it| it.join(name)).find(|it| it.is_file()).expect(name)
}

fn install_stubs(bin: &Path) {
    fs::create_dir(bin).unwrap();
    let stub = bin.join("stub");
    fs::write(&stub, "#!/bin/sh\necho \"${0##*/}\" >> \"$LOG\"\n").unwrap();
    fs::set_permissions(&stub, fs::Permissions::from_mode(0o755)).unwrap();
    (0..STUBS).for_each(|number| symlink(&stub, bin.join(format!("p{number}"))).unwrap());
    for name in ["bash", "env", "timeout", "xargs", "find", "tee", "sort", "sed", "touch"] {
        symlink(find_program(name), bin.join(name)).unwrap();
    }
}

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect()
}

#[test]
fn whatever_bash_runs_or_opens_is_a_step() {
    let scratch = tempfile::tempdir().unwrap();
    let root = scratch.path().canonicalize().unwrap();
    install_stubs(&root.join("bin"));
    let lines = std::env::var("SHELL_LINES").map_or(LINES, |count| count.parse().unwrap());
    let (mut followed, mut effects) = (0, 0);
    for seed in 0..lines {
        let (line, site) = (generate(seed), root.join(seed.to_string()));
        let (work, home, log) = (site.join("work"), site.join("home"), site.with_extension("log"));
        let steps = policy_shell::steps(
            Some(&line),
            Directories { workdir: work.to_str(), home: home.to_str() },
        );
        if has_unknown_command(&steps) {
            continue;
        }
        [&work.join("sub/sub"), &home].iter().for_each(|it| fs::create_dir_all(it).unwrap());
        let mut bash = Command::new(root.join("bin/bash"));
        bash.args(["-c", &line]).current_dir(&work).env_clear().stdin(Stdio::null());
        // Reading to the end of the output waits for what runs in the background too.
        bash.envs([("PATH", &root.join("bin")), ("HOME", &home), ("LOG", &log)]).output().unwrap();

        for program in fs::read_to_string(&log).unwrap_or_default().lines() {
            let runs = steps
                .iter()
                .any(|it| it.kind == Kind::Run && it.command.program() == Some(program));
            assert!(runs, "seed {seed}: {program} ran in:\n{line}");
            effects += 1;
        }
        for file in files_below(&site) {
            let mut writes = steps.iter().filter(|it| it.kind == Kind::Write && !it.is_guess);
            let is_step = writes.any(|it| {
                Path::new(&it.argument) == file || !policy_shell::glob::is_known(&it.argument)
            });
            assert!(is_step, "seed {seed}: {} was made by:\n{line}", file.display());
            effects += 1;
        }
        followed += 1;
        fs::remove_dir_all(&site).unwrap();
    }
    // Calling every line unknown would also keep the invariant.
    assert!(followed > lines * 2 / 3 && effects > lines, "{followed} lines, {effects} effects");
}
