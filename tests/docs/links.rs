//! Links within the repository.

use pulldown_cmark::{Event, Tag};

use super::{Page, assert_none, pages, root};

/// The anchor that GitHub gives a heading.
fn anchor(heading: &str) -> String {
    let kept = heading.chars().filter(|it| it.is_alphanumeric() || " -_".contains(*it));
    kept.collect::<String>().to_lowercase().replace(' ', "-")
}

/// Each relative link's file, from the repository's root, and its anchor.
fn links(page: &Page) -> Vec<(String, Option<String>)> {
    let folder = if page.name.starts_with("docs/") { "docs/" } else { "" };
    let targets = page.events().filter_map(|event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => Some(dest_url),
        _ => None,
    });
    let resolve = |target: &str| match target.split_once('#') {
        Some(("", anchor)) => (page.name.clone(), Some(anchor.to_owned())),
        Some((file, anchor)) => (format!("{folder}{file}"), Some(anchor.to_owned())),
        None => (format!("{folder}{target}"), None),
    };
    targets.filter(|target| !target.contains("://")).map(|target| resolve(&target)).collect()
}

#[test]
fn every_link_and_anchor_resolves() {
    let mut faults = Vec::new();
    for page in pages() {
        for (file, wanted) in links(&page) {
            if !root().join(&file).exists() {
                faults.push(format!("{}: no file {file}", page.name));
            } else if let Some(wanted) = wanted
                && !Page::read(&file).headings().iter().any(|heading| anchor(heading) == wanted)
            {
                faults.push(format!("{}: no heading #{wanted} in {file}", page.name));
            }
        }
    }
    assert_none(&faults);
}

#[test]
fn the_readme_links_to_every_page() {
    let linked = links(&Page::read("README.md"));
    let mut names: Vec<_> = pages().into_iter().map(|page| page.name).collect();
    names.retain(|name| name != "README.md" && !linked.iter().any(|(file, _)| file == name));
    assert_none(&names);
}
