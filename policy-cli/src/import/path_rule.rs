//! What is inside Claude Code's `Read(…)` and `Edit(…)`: a gitignore pattern with an anchor.

use std::env;
use std::path::Path;

use policy_eval::quote;

use super::draft::Ban;

/// Where a rule's `/path` starts, as the start of a pattern. `None` if the file's place does not say.
pub(super) fn settings_root(file: &Path) -> Option<&'static str> {
    let file = std::path::absolute(file).ok()?;
    let folder = file.parent()?;
    let is_at = |path: &Path| path.canonicalize().ok() == folder.canonicalize().ok();
    if env::var_os("CLAUDE_CONFIG_DIR").is_some_and(|it| is_at(it.as_ref())) {
        None
    } else if env::home_dir().is_some_and(|home| is_at(&home.join(".claude"))) {
        file.ends_with("settings.json").then_some("~/.claude")
    } else {
        folder.ends_with(".claude").then_some(".")
    }
}

/// The start of a pattern, if it is known, and the rest.
fn anchor<'r>(rule: &'r str, root: Option<&'r str>, is_ban: bool) -> (Option<&'r str>, &'r str) {
    if let Some(rest) = rule.strip_prefix("//") {
        (Some(""), rest)
    } else if let Some(rest) = rule.strip_prefix("~/") {
        (Some("~"), rest)
    } else if let Some(rest) = rule.strip_prefix('/') {
        (root, rest)
    } else {
        let rest = rule.strip_prefix("./").unwrap_or(rule);
        // A lone name matches at any depth, and in a ban so does `name/**`.
        let name = if is_ban { rest.strip_suffix("/**").unwrap_or(rest) } else { rule };
        let is_lone = !name.trim_end_matches('/').contains('/') && !["", ".", "**"].contains(&name);
        match rest.strip_prefix("**/") {
            Some(rest) => (Some("./**"), rest),
            None => (Some(if is_lone { "./**" } else { "." }), rest),
        }
    }
}

/// Where a component stops meaning the same to gavel.
fn first_special(name: &str) -> Option<usize> {
    let stars = name.find("**").filter(|_| name != "**");
    let special = name.find(|c: char| c.is_control() || r"?[]{}\$".contains(c));
    stars.into_iter().chain(special).min()
}

fn names(rest: &str) -> impl Iterator<Item = &str> {
    rest.split('/').filter(|name| !["", "."].contains(name))
}

/// The pattern for `under`, or why there is none.
pub(super) fn allow(rule: &str, root: Option<&str>) -> Result<String, &'static str> {
    let (start, rest) = anchor(rule, root, false);
    let start = start.ok_or("`/` is relative to a project, and this file is in no `.claude`")?;
    let is_odd = |name: &str| name == ".." || first_special(name).is_some();
    if names(rest).any(is_odd) || names(rest).next().is_none() || rule.starts_with('#') {
        return Err("gavel has no such path pattern");
    }
    // Only directories match a pattern that ends in a slash.
    let inside = rest.ends_with('/').then_some("*");
    Ok([start].into_iter().chain(names(rest)).chain(inside).collect::<Vec<_>>().join("/"))
}

/// The pattern for one of `additionalDirectories`, which is a plain path.
pub(super) fn directory(path: &str) -> Option<String> {
    let is_odd = |name: &str| name == ".." || name.contains('*') || first_special(name).is_some();
    if path.is_empty() || path.split('/').any(is_odd) {
        return None;
    }
    let is_anchored = path.starts_with('/') || matches!(path.split('/').next(), Some("~" | "."));
    Some(if is_anchored { path.to_owned() } else { format!("./{path}") })
}

pub(super) fn ban(actions: &str, rule: &str, root: Option<&str>) -> Ban {
    let is_parameter =
        |name: &str| name.trim().chars().all(|c| c.is_ascii_alphabetic() || c == '_');
    if rule.split_once(':').is_some_and(|(name, _)| is_parameter(name)) {
        return Ban::everything(actions);
    }
    let (mut start, rest) = anchor(rule, root, true);
    let (mut kept, mut is_wider) = (Vec::new(), rule.ends_with('/') || rule.starts_with('!'));
    for name in names(rest) {
        if name == ".." {
            (start, kept) = (None, Vec::new());
        } else if let Some(stem) = first_special(name).and_then(|at| name.get(..at)) {
            kept.push(format!("{}*", stem.trim_end_matches('*')));
            is_wider = true;
            // What follows may span components, as `a**b` and `{a/b,c}` could.
            if name.contains(['{', '\\']) || name.contains("**") {
                break;
            }
        } else {
            kept.push(name.to_owned());
        }
    }
    let rest = if kept.is_empty() { "**".to_owned() } else { kept.join("/") };
    let under = |start: &str| format!("args.path under {}", quote(&format!("{start}/{rest}")));
    let condition = match start {
        // With the second test alone, moving or removing any directory would be unsure.
        Some("./**") => format!("{} and {}", under("**"), under("./**")),
        start => under(start.unwrap_or("**")),
    };
    Ban::when(actions, condition, is_wider || start.is_none())
}
