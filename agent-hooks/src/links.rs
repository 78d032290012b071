//! Where a path leads on this disk.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Component, Path, PathBuf},
};

use policy_shell::{
    LONGEST_PATH,
    glob::{self, BETWEEN, WHOLE},
};

/// As Linux has it.
const MAX_HOPS: usize = 40;

/// Past this many entries of directories for one call, a glob's links are not known.
const MAX_ENTRIES: usize = 50_000;

/// An absolute path with its symbolic links followed, also where it does not exist yet. `None` if
/// it is too long, they go round in a circle, or they lead to a name that is not UTF-8.
pub fn resolve(path: &Path) -> Option<String> {
    let mut real = PathBuf::new();
    follow(&mut real, &std::path::absolute(path).ok()?, &mut 0)?;
    real.into_os_string().into_string().ok()
}

fn follow(real: &mut PathBuf, path: &Path, hops: &mut usize) -> Option<()> {
    (path.as_os_str().len() <= 2 * LONGEST_PATH).then_some(())?;
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(real.pop()),
            other => real.push(other),
        }
        if let Ok(target) = fs::read_link(&real) {
            *hops += 1;
            (*hops <= MAX_HOPS && real.pop()).then_some(())?;
            follow(real, &target, hops)?;
        }
    }
    Some(())
}

/// The path with `.` and `..` taken as text.
pub(crate) fn normalise(path: &str) -> Option<String> {
    let step = policy_shell::tool_steps(policy_shell::Kind::Read, Some(path)).pop()?;
    step.unknown.is_none().then_some(step.argument)
}

/// For each path that a step has, and that the system gets, the other places that it leads to.
pub(crate) fn find(paths: BTreeSet<(String, String)>) -> BTreeMap<String, Vec<Option<String>>> {
    let (mut links, mut budget) = (BTreeMap::<_, Vec<_>>::new(), MAX_ENTRIES);
    for (shown, written) in paths.into_iter().filter(|(_, written)| written.starts_with('/')) {
        let path = written.trim_end_matches(WHOLE);
        let end = written.get(path.len()..).unwrap_or_default();
        let targets = targets(path, &mut budget).into_iter().map(|it| it.map(|it| it + end));
        let others: BTreeSet<_> = targets.filter(|it| it.as_ref() != Some(&shown)).collect();
        if !others.is_empty() {
            links.entry(shown).or_default().extend(others);
        }
    }
    links
}

/// A glob gives itself with its fixed start resolved, and each match that goes through a link.
fn targets(path: &str, budget: &mut usize) -> Vec<Option<String>> {
    let parts: Vec<_> = path.split('/').collect();
    let fixed = parts.iter().take_while(|part| glob::is_literal(part)).count();
    let Some((start, rest)) = parts.split_at_checked(fixed) else { return vec![None] };
    let Some(start) = resolve(Path::new(&(start.join("/") + "/"))) else { return vec![None] };
    if rest.is_empty() {
        return vec![Some(start)];
    }
    let whole = format!("{}/{}", start.trim_end_matches('/'), rest.join("/"));
    let (mut found, mut places) = (vec![Some(whole)], vec![(PathBuf::from(start), false)]);
    // `find` follows no link below where it starts.
    for part in rest.iter().take_while(|part| **part != BETWEEN) {
        let mut next = Vec::new();
        for (place, is_linked) in places {
            if glob::is_literal(part) {
                let path = place.join(part);
                let is_link = path.is_symlink();
                next.push((path, is_linked || is_link));
                continue;
            }
            for entry in fs::read_dir(place).into_iter().flatten().flatten() {
                let Some(left) = budget.checked_sub(1) else { return vec![None] };
                *budget = left;
                if glob::meets(part, [&*entry.file_name().to_string_lossy()].into_iter()) {
                    let is_link = entry.file_type().is_ok_and(|it| it.is_symlink());
                    next.push((entry.path(), is_linked || is_link));
                }
            }
        }
        places = next;
    }
    found.extend(places.iter().filter(|(_, is_linked)| *is_linked).map(|(path, _)| resolve(path)));
    found
}
