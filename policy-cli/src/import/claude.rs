//! The `permissions` of Claude Code's settings.

use std::collections::BTreeMap;
use std::path::Path;

use policy_eval::{Verdict, pattern_matches, quote};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::command::{Allowed, WIDER_BANS};
use super::draft::{Ban, Draft, compiles, strings};
use super::{Invalid, bash_rule, path_rule};

/// Each action, and its tools. The first is the one whose rules stand for all of them.
const TOOLS: [(&str, &[&str]); 5] = [
    ("shell.run", &["Bash", "Monitor", "PowerShell"]),
    ("file.read", &["Read", "Glob", "Grep"]),
    ("file.write", &["Edit", "Write", "MultiEdit", "NotebookEdit"]),
    ("web.fetch", &["WebFetch"]),
    ("web.search", &["WebSearch"]),
];
const NOT_MCP: &str = "shell.run, file.read, file.write, web.fetch, web.search, env.set, claude.*";

/// What Claude Code allows with no rule, as far as its manual spells it out.
const BUILT_IN: [&str; 4] = [
    "allow file.read where args.path under $folders",
    "allow shell.run where runs [cat, cd, diff, du, echo, grep, head, ls, pwd, stat, tail, wc, \
     which, nice, timeout]",
    "allow env.set where args.name in [LANG, NO_COLOR, NODE_ENV]",
    "allow claude.Agent, claude.TaskCreate, claude.TaskGet, claude.TaskList, claude.TaskUpdate, \
     claude.TodoWrite, claude.ToolSearch",
];

/// No allow rule of Claude Code grants a write to these.
const PROTECTED: &str = ".git .config/git .vscode .idea .husky .cargo .devcontainer .yarn .mvn \
    .claude .gitconfig .gitmodules .bashrc .bash_* .zshrc .zprofile .zshenv .zlogin .zlogout \
    .profile .envrc .npmrc .yarnrc* .pnp* *bunfig.toml .bazel* .pre-commit-config.yaml \
    *lefthook.y*ml *-wrapper.properties .devcontainer.json .ripgreprc pyrightconfig.json \
    .mcp.json .claude.json";

/// No wildcard of Claude Code grants these.
const RUNS_OTHERS: &str = "runs [flock, ionice, setsid, watch] \
    or (runs find and command matches ' -(delete|exec|ok)')";

#[derive(Deserialize)]
#[serde(expecting = "an object with `permissions`")]
struct Settings {
    permissions: Permissions,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "an object with `allow`, `ask` or `deny`")]
struct Permissions {
    allow: Vec<String>,
    ask: Vec<Rule>,
    deny: Vec<Rule>,
    default_mode: Mode,
    additional_directories: Vec<String>,
    #[serde(flatten)]
    others: BTreeMap<String, IgnoredAny>,
}

#[derive(Clone, Copy, Default, Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
enum Mode {
    #[default]
    #[serde(alias = "manual")]
    Default,
    AcceptEdits,
    Plan,
    Auto,
    DontAsk,
    BypassPermissions,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Rule {
    text: String,
    tool: String,
    specifier: Option<String>,
}

impl TryFrom<String> for Rule {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let whole = text.trim();
        let parts = whole.strip_suffix(')').and_then(|it| it.split_once('('));
        let tool = parts.map_or(whole, |(tool, _)| tool).to_owned();
        if tool.is_empty() || !tool.chars().all(|c| c.is_alphanumeric() || "_-.*".contains(c)) {
            return Err(format!("`{text}` is not a rule: write `Tool` or `Tool(specifier)`"));
        }
        let specifier = parts.map(|(_, it)| it.trim().to_owned());
        let is_any =
            |it: &String| matches!((&*tool, &**it), ("Bash", "*") | ("WebFetch", "domain:*"));
        Ok(Self { specifier: specifier.filter(|it| !is_any(it)), text, tool })
    }
}

pub(crate) fn import(text: &str, file: &Path) -> Result<Draft, Invalid> {
    let Settings { permissions } = serde_json::from_str(text)
        .map_err(|error| Invalid { line: error.line(), cause: error.to_string() })?;
    let (mode, root) = (permissions.default_mode, path_rule::settings_root(file));
    let ask = if mode == Mode::DontAsk { Verdict::Deny } else { Verdict::Ask };
    let mut draft = Draft::new("Claude Code", ask);
    for key in permissions.others.keys() {
        draft.leave_out(&format!("`permissions.{key}`"), "gavel has no such setting");
    }

    let mut folders = vec![".".to_owned()];
    for path in &permissions.additional_directories {
        match path_rule::directory(path) {
            Some(pattern) => folders.push(pattern),
            None => draft.leave_out(&format!("directory `{path}`"), "write a plain absolute path"),
        }
    }
    let folders = format!("let folders = {}", strings(&folders));
    let built_in = [folders].into_iter().chain(BUILT_IN.map(String::from));
    draft.section("What Claude Code allows with no rule", built_in);
    add_mode(mode, &mut draft);

    let mut grants = Grants { root, ..Grants::default() };
    for text in &permissions.allow {
        let rule =
            Rule::try_from(text.clone()).map_err(|_| "it is not `Tool` or `Tool(specifier)`");
        if let Err(why) = rule.and_then(|rule| grants.add(&rule)) {
            draft.leave_out(&format!("allow `{text}`"), why);
        }
    }
    grants.write(mode, ask, &mut draft);

    let lists = [("ask", ask, &permissions.ask), ("deny", Verdict::Deny, &permissions.deny)];
    for (list, verdict, rules) in lists {
        let statement = |rule: &Rule| {
            let name = format!("{list} `{}`", rule.text);
            draft.ban(&name, verdict, ban(rule, list == "deny", root), &rule.text)
        };
        let statements: Vec<_> = rules.iter().map(statement).collect();
        draft.section(&format!("The {list} rules"), statements);
    }
    let mut bans = permissions.ask.iter().chain(&permissions.deny);
    if bans.any(|rule| rule.tool == "Bash" && rule.specifier.is_some()) {
        draft.warn(WIDER_BANS);
    }
    Ok(draft)
}

fn add_mode(mode: Mode, draft: &mut Draft) {
    let statements: &[&str] = match mode {
        Mode::Default | Mode::DontAsk => &[],
        Mode::AcceptEdits => &[
            "allow file.write where args.path under $folders",
            "allow shell.run where runs [cp, mkdir, mv, rm, rmdir, sed, touch]",
        ],
        Mode::Plan => {
            draft.warn("`defaultMode` is `plan`: `deny file.write` holds after planning too");
            &["deny file.write because \"plan mode\""]
        }
        Mode::Auto | Mode::BypassPermissions => {
            draft.leave_out("`defaultMode`", "what no rule allows is asked about");
            &[]
        }
    };
    draft.section("From defaultMode", statements.iter().map(|it| (*it).to_owned()));
}

/// What the allow rules come to.
#[derive(Default)]
struct Grants<'r> {
    root: Option<&'r str>,
    commands: Allowed,
    any_command: bool,
    may_write: bool,
    statements: Vec<String>,
    /// The paths after `!`, which a pattern takes out of those before it.
    exceptions: Vec<Ban>,
}

impl Grants<'_> {
    fn add(&mut self, rule: &Rule) -> Result<(), &'static str> {
        let action = action_of(&rule.tool);
        let statement = match (&*rule.tool, rule.specifier.as_deref(), action) {
            ("Bash", None, _) => {
                self.any_command = true;
                return Ok(());
            }
            ("Bash", Some(command), _) => return bash_rule::allow(command, &mut self.commands),
            ("Read" | "Edit", Some(path), Some(action)) => {
                if let Some(path) = path.strip_prefix('!') {
                    self.exceptions.push(path_rule::ban(action, path, self.root));
                    return Ok(());
                }
                let pattern = path_rule::allow(path, self.root)?;
                format!("allow {action} where args.path under {}", quote(&pattern))
            }
            ("WebFetch", Some(specifier), _) => match host(specifier) {
                Some((host, false)) => {
                    format!("allow web.fetch where args.url at {}", quote(&host))
                }
                _ => return Err(NO_PATTERN),
            },
            ("Read" | "Edit" | "WebFetch" | "WebSearch", None, Some(action)) => {
                format!("allow {action}")
            }
            (_, _, Some("file.read")) => {
                return Err("gavel has one action for reading: use `Read`");
            }
            (_, _, Some("file.write")) => {
                return Err("gavel has one action for writing: use `Edit`");
            }
            (_, Some(_), _) | (_, _, Some(_)) => return Err(NO_PATTERN),
            (tool, None, None) => match mcp_tool(tool) {
                Some(("claude" | "env" | "file" | "shell" | "web", _)) => {
                    return Err("the server's name is one that gavel's own actions use");
                }
                Some((server, tool)) if !server.is_empty() && !server.contains(['*', '.']) => {
                    format!("allow {}", spell(&format!("{server}.{tool}")))
                }
                None if !tool.contains('*') => {
                    format!("allow {}", spell(&format!("claude.{tool}")))
                }
                _ => return Err("it names no one tool or server"),
            },
        };
        if !compiles(&statement) {
            return Err(NO_PATTERN);
        }
        self.may_write |= action == Some("file.write");
        self.statements.push(statement);
        Ok(())
    }

    fn write(self, mode: Mode, ask: Verdict, draft: &mut Draft) {
        let commands = if self.any_command {
            vec!["has command".to_owned()]
        } else {
            self.commands.conditions()
        };
        draft.allow_commands(&commands, "$folders");
        draft.section("The other allow rules", self.statements);
        let exception = |ban| draft.ban("an allow with `!`", ask, ban, "an allow leaves it out");
        let mut kept: Vec<_> = self.exceptions.into_iter().map(exception).collect();
        if !self.any_command
            && self.commands.may_run(&["find", "flock", "ionice", "setsid", "watch"])
        {
            kept.push(format!("{ask} shell.run where $allowed and ({RUNS_OTHERS})"));
        }
        if self.may_write || !commands.is_empty() || mode == Mode::AcceptEdits {
            let paths: Vec<_> = PROTECTED.split(' ').map(|name| format!("**/{name}")).collect();
            kept.push(format!("let protected = {}", strings(&paths)));
            kept.push(format!("{ask} file.write where args.path under $protected"));
        }
        draft.section("What Claude Code's allow rules do not grant", kept);
    }
}

const NO_PATTERN: &str = "gavel cannot grant just that";

fn ban(rule: &Rule, is_deny: bool, root: Option<&str>) -> Ban {
    let (tool, specifier) = (&*rule.tool, rule.specifier.as_deref());
    let ban = match (tool, specifier, action_of(tool)) {
        ("Bash", Some(command), _) => return bash_rule::ban(command),
        // A PowerShell line is an unknown command, for which this is unsure.
        ("PowerShell", ..) => {
            return Ban::when("shell.run", "runs [pwsh, powershell]".into(), true);
        }
        // What may not be read may not be edited either.
        ("Read", Some(path), _) if is_deny => {
            return path_rule::ban("file.read, file.write", path, root);
        }
        (_, Some(path), Some(action @ ("file.read" | "file.write"))) => {
            let ban = path_rule::ban(action, path, root);
            return Ban { is_wider: ban.is_wider || !["Read", "Edit"].contains(&tool), ..ban };
        }
        ("WebFetch", Some(specifier), _) if let Some((host, is_wider)) = host(specifier) => {
            return Ban::when("web.fetch", format!("args.url at {}", quote(&host)), is_wider);
        }
        (_, _, Some(action)) => {
            let is_first = TOOLS.iter().any(|(_, tools)| tools.first() == Some(&tool));
            Ban { is_wider: !is_first, ..Ban::everything(action) }
        }
        _ => ban_by_name(tool),
    };
    Ban { is_wider: ban.is_wider || specifier.is_some(), ..ban }
}

/// For an MCP tool, a tool with no action of gavel's, or a name with wildcards.
fn ban_by_name(tool: &str) -> Ban {
    let (actions, is_wider) = match (tool.split_once('*'), mcp_tool(tool)) {
        (_, Some((server, tool))) if !server.contains('*') => {
            (spell(&format!("{server}.{tool}")), false)
        }
        (_, Some((server, _))) => {
            let start = server.split('*').next().unwrap_or_default().trim_end_matches('_');
            (format!("{} except {NOT_MCP}", spell(&format!("{start}*"))), tool != "mcp__*")
        }
        (Some((start, _)), _) if "mcp__".starts_with(start) => ("*".to_owned(), tool != "*"),
        // `Task` is the older name of `Agent`.
        _ if ["Agent", "Task"].contains(&tool) => ("claude.Agent, claude.Task".to_owned(), false),
        _ => {
            let is_named = |tools: &[&str]| tools.iter().any(|it| pattern_matches(tool, it));
            let named = TOOLS.iter().filter(|(_, tools)| is_named(tools));
            let mut actions: Vec<_> = named.map(|(action, _)| (*action).to_owned()).collect();
            let is_wider = !actions.is_empty();
            actions.push(spell(&format!("claude.{tool}")));
            (actions.join(", "), is_wider)
        }
    };
    Ban { actions, condition: None, is_wider }
}

fn action_of(tool: &str) -> Option<&'static str> {
    TOOLS.into_iter().find_map(|(action, tools)| tools.contains(&tool).then_some(action))
}

fn mcp_tool(name: &str) -> Option<(&str, &str)> {
    let rest = name.strip_prefix("mcp__")?;
    Some(rest.split_once("__").unwrap_or((rest, "*")))
}

/// The pattern for `at`, and whether it is wider than the rule's.
fn host(specifier: &str) -> Option<(String, bool)> {
    let host = specifier.strip_prefix("domain:")?;
    let host = host.strip_suffix('.').unwrap_or(host).to_ascii_lowercase();
    if !host.chars().all(|c| c.is_ascii_alphanumeric() || "-._*".contains(c)) {
        return None;
    }
    let Some((_, after)) = host.rsplit_once('*') else { return Some((host, false)) };
    let pattern = format!("*.{}", after.split_once('.')?.1);
    let is_wider = pattern != host;
    Some((pattern, is_wider))
}

/// An action pattern, with quotes unless it is plainly a word.
fn spell(action: &str) -> String {
    let is_word = action.starts_with(|c: char| c.is_ascii_alphabetic() || c == '*')
        && action.chars().all(|c| c.is_ascii_alphanumeric() || "_-.*".contains(c));
    if is_word { action.to_owned() } else { quote(action) }
}
