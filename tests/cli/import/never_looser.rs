//! Random rules and calls, against models of the hosts that follow their manuals.

use fastrand::Rng;
use policy_eval::Verdict::{self, Allow, Ask, Deny};
use serde_json::{Value, json};

use super::Imported;

const FILES: u64 = 40;
const CALLS: usize = 120;

const PROGRAMS: [&str; 6] = ["git", "rm", "npm", "tool", "./bin/x", "curl"];
const WORDS: [&str; 13] =
    ["push", "status", "run", "-f", "--force", "-rf", "-C", "a", "ab", "/", "a b", "~/a", "x.y"];
const NAMES: [&str; 6] = ["a", "ab", "src", ".env", "b.md", "a[1]"];

fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())]
}

fn words(rng: &mut Rng, most: usize) -> Vec<&'static str> {
    let mut words = vec![pick(rng, &PROGRAMS)];
    words.extend((0..rng.usize(..=most)).map(|_| pick(rng, &WORDS)));
    words
}

/// Mostly a command that one of the rules names, with a small change.
fn near(rng: &mut Rng, named: &[Vec<&'static str>]) -> Vec<&'static str> {
    let mut command = named[rng.usize(..named.len())].clone();
    match rng.u8(..6) {
        0 => command = words(rng, 3),
        1 => command.insert(rng.usize(1..=command.len()), pick(rng, &WORDS)),
        2 => rng.shuffle(&mut command[1..]),
        3 | 4 => command.push(pick(rng, &WORDS)),
        _ => {}
    }
    command
}

fn line(words: &[&str]) -> String {
    let quoted = |it: &&str| if it.contains(' ') { format!("'{it}'") } else { (*it).to_owned() };
    words.iter().map(quoted).collect::<Vec<_>>().join(" ")
}

/// `*` is any text, and with `has_one`, `?` is any character.
fn glob(pattern: &[u8], text: &[u8], has_one: bool) -> bool {
    match pattern {
        [] => text.is_empty(),
        [b'*', rest @ ..] => (0..=text.len()).any(|at| glob(rest, &text[at..], has_one)),
        [first, rest @ ..] => text.split_first().is_some_and(|(it, text)| {
            (it == first || (has_one && *first == b'?')) && glob(rest, text, has_one)
        }),
    }
}

fn bash_matches(rule: &str, command: &str) -> bool {
    let rule = rule.strip_suffix(":*").map_or(rule.to_owned(), |it| format!("{it} *"));
    let fits = |rule: &str| glob(rule.as_bytes(), command.as_bytes(), false);
    fits(&rule) || rule.strip_suffix(" *").is_some_and(fits)
}

/// Whether the pattern matches the path, or a directory above it.
fn ignores(pattern: &[&str], path: &[&str]) -> bool {
    match pattern {
        [] => true,
        [""] => !path.is_empty(),
        ["**", rest @ ..] => (0..=path.len()).any(|at| ignores(rest, &path[at..])),
        [name, rest @ ..] => path.split_first().is_some_and(|(it, path)| {
            glob(name.replace("[1]", "1").as_bytes(), it.as_bytes(), true) && ignores(rest, path)
        }),
    }
}

fn path_matches(rule: &str, is_ban: bool, path: &str) -> bool {
    let name = rule.trim_start_matches("./");
    let lone = if is_ban { name.strip_suffix("/**").unwrap_or(name) } else { name };
    let pattern = match rule.split_once('/') {
        Some(("", rest)) if rest.starts_with('/') => rest.to_owned(),
        Some(("", rest)) => format!("/src/app/{rest}"),
        Some(("~", rest)) => format!("/home/me/{rest}"),
        _ if lone.trim_end_matches('/').contains('/') => format!("/src/app/{name}"),
        _ => format!("/src/app/**/{name}"),
    };
    ignores(&pattern.split('/').collect::<Vec<_>>(), &path.split('/').collect::<Vec<_>>())
}

fn host_matches(rule: &str, host: &str) -> bool {
    let (rule, host): (Vec<_>, Vec<_>) = (rule.split('.').collect(), host.split('.').collect());
    let fits = |rule: &[&str], host: &[&str]| {
        rule.len() == host.len()
            && rule.iter().zip(host).all(|(a, b)| glob(a.as_bytes(), b.as_bytes(), false))
    };
    match &*rule {
        ["*", rest @ ..] => (1..=host.len()).any(|at| fits(rest, &host[at..])) || rest.is_empty(),
        _ => fits(&rule, &host),
    }
}

fn joined(rng: &mut Rng, items: &[&str], separator: &str) -> String {
    (0..rng.usize(1..=3)).map(|_| pick(rng, items)).collect::<Vec<_>>().join(separator)
}

/// How often the model and the policy agreed on each verdict, so that neither is trivial.
#[derive(Default)]
struct Agreed([usize; 3]);

impl Agreed {
    #[track_caller]
    fn compare(
        &mut self,
        imported: &Imported,
        host: Verdict,
        action: &str,
        subject: &str,
        rules: &str,
    ) {
        let ours = imported.verdict(action, subject);
        assert!(ours >= host, "{action} {subject}: {ours}, not {host}\n{rules}\n{}", imported.text);
        self.0[[Allow, Ask, Deny].iter().position(|it| *it == host).unwrap()] +=
            usize::from(ours == host);
    }

    #[track_caller]
    fn assert_often(&self) {
        assert!(self.0.iter().all(|count| *count > 100), "{:?}", self.0);
    }
}

fn bash_rule(rng: &mut Rng, words: &[&str]) -> String {
    let mut words = words.to_vec();
    if rng.u8(..4) == 0 {
        let at = rng.usize(..words.len());
        words[at] = pick(rng, &["*", "a*", "*b", "--f*", "/*", "~/*", "./b*"]);
    }
    line(&words) + pick(rng, &["", " *", ":*", "*"])
}

#[test]
fn than_claude_code() {
    let (mut lines, mut others) = (Agreed::default(), Agreed::default());
    for seed in 0..FILES {
        let rng = &mut Rng::with_seed(seed);
        let named: Vec<_> = (0..5).map(|_| words(rng, 2)).collect();
        let mut rules: Vec<_> = named.iter().map(|it| ("Bash", bash_rule(rng, it))).collect();
        for _ in 0..3 {
            let names = joined(rng, &[&NAMES[..], &["*", "**", "*.md", "a?"]].concat(), "/");
            let start = pick(rng, &["", "", "./", "/", "//", "~/", "**/"]);
            let end = pick(rng, &["", "", "/", "/**"]);
            rules.push((pick(rng, &["Read", "Edit"]), [start, &names, end].concat()));
        }
        rules.push(("WebFetch", format!("domain:{}", joined(rng, &["a", "b", "*", "a*"], "."))));
        let rules: Vec<_> =
            rules.iter().map(|it| (pick(rng, &[Allow, Allow, Ask, Deny]), it)).collect();
        let list = |wanted| -> Value {
            let listed = rules.iter().filter(|(verdict, _)| *verdict == wanted);
            listed.map(|(_, (tool, specifier))| format!("{tool}({specifier})")).collect()
        };
        let mode = pick(rng, &["default", "default", "dontAsk"]);
        let permissions = json!({"allow": list(Allow), "ask": list(Ask), "deny": list(Deny), "defaultMode": mode});
        let (imported, shown) = (Imported::claude(permissions.clone()), permissions.to_string());
        let decide = |default, matches: &dyn Fn(Verdict, &str, &str) -> bool| {
            let fired = rules.iter().filter(|(verdict, (tool, it))| matches(*verdict, tool, it));
            let verdict = fired.map(|(verdict, _)| *verdict).max().unwrap_or(default);
            if verdict == Ask && mode == "dontAsk" { Deny } else { verdict }
        };
        for _ in 0..CALLS {
            let commands: Vec<_> =
                (0..pick(rng, &[1, 1, 2])).map(|_| line(&near(rng, &named))).collect();
            let each = |it: &String| {
                decide(Ask, &|verdict, tool, rule| {
                    // An allow of the path that `~` stands for grants the same command.
                    let is_same =
                        verdict == Allow && bash_matches(rule, &it.replace('~', "/home/me"));
                    tool == "Bash" && (is_same || bash_matches(rule, it))
                })
            };
            let host = commands.iter().map(each).max().unwrap();
            let whole = commands.join(pick(rng, &[" && ", "; ", " | "]));
            lines.compare(&imported, host, "shell.run", &whole, &shown);

            let start = pick(rng, &["/src/app/", "/src/app/", "/home/me/", "/"]);
            let path = start.to_owned() + &joined(rng, &[&NAMES[..], &["a1"]].concat(), "/");
            let default = if path.starts_with("/src/app/") { Allow } else { Ask };
            let fits = |verdict, rule: &str| path_matches(rule, verdict != Allow, &path);
            let host =
                decide(default, &|verdict, tool, rule| tool == "Read" && fits(verdict, rule));
            others.compare(&imported, host, "file.read", &path, &shown);
            let host = decide(Ask, &|verdict, tool, rule| {
                (tool == "Edit" || (tool == "Read" && verdict == Deny)) && fits(verdict, rule)
            });
            others.compare(&imported, host, "file.write", &path, &shown);

            let name = joined(rng, &["a", "b", "ab"], ".");
            let host = decide(Ask, &|_, _, rule| {
                rule.strip_prefix("domain:").is_some_and(|it| host_matches(it, &name))
            });
            others.compare(&imported, host, "web.fetch", &format!("https://{name}/"), &shown);
        }
    }
    lines.assert_often();
    others.assert_often();
}

#[test]
fn than_codex() {
    let mut agreed = Agreed::default();
    for seed in 0..FILES {
        let rng = &mut Rng::with_seed(seed);
        let named: Vec<_> = (0..5).map(|_| words(rng, 2)).collect();
        let rule = |words: &Vec<&'static str>| {
            let choices = |word: &&'static str| match rng.u8(..4) {
                0 => vec![*word, pick(rng, &[&WORDS[..], &["*", "$A", "a*"]].concat())],
                _ => vec![*word],
            };
            let pattern: Vec<_> = words.iter().map(choices).collect();
            let decisions =
                [(Allow, "allow"), (Allow, "allow"), (Ask, "prompt"), (Deny, "forbidden")];
            (pattern, pick(rng, &decisions))
        };
        let rules: Vec<_> = named.iter().map(rule).collect();
        let calls = rules.iter().map(|(it, (_, name))| format!("prefix_rule({it:?}, {name:?})\n"));
        let text: String = calls.collect();
        let imported = Imported::codex(&text);
        let decide = |command: &Vec<&str>| {
            let fired = rules.iter().filter(|(pattern, _)| {
                pattern.len() <= command.len()
                    && pattern.iter().zip(command).all(|(a, b)| a.contains(b))
            });
            fired.map(|(_, (verdict, _))| *verdict).max().unwrap_or(Ask)
        };
        for _ in 0..CALLS {
            let commands: Vec<_> = (0..pick(rng, &[1, 1, 2])).map(|_| near(rng, &named)).collect();
            let host = commands.iter().map(decide).max().unwrap();
            let whole = commands.iter().map(|it| line(it)).collect::<Vec<_>>().join(" && ");
            agreed.compare(&imported, host, "shell.run", &whole, &text);
        }
    }
    agreed.assert_often();
}
