//! The language's bounds, and the errors that name them.

use crate::problem::Problem;
use crate::tree::Span;

/// The size of the largest policy file: 32 MiB.
pub const MAX_POLICY_BYTES: usize = 32 << 20;
pub(crate) const MAX_STATEMENTS: usize = 200_000;
/// For all the regular expressions of one file.
pub(crate) const MAX_REGEX_BYTES: usize = 512 << 20;
pub(crate) const MAX_CONDITION_DEPTH: usize = 64;
/// The tests and items that a file's names may stand for.
pub(crate) const MAX_EXPANSION: usize = 1_000_000;
/// The request's own object is the first level.
pub(crate) const MAX_REQUEST_DEPTH: usize = 100;

pub(crate) fn file_too_large() -> Problem {
    let message = format!("the file is larger than {} MiB", MAX_POLICY_BYTES >> 20);
    Problem::new("too-large", Span::default(), message)
        .help("name a list once with `let`, and cover many actions with one pattern")
}

pub(crate) fn too_many_statements(span: Span) -> Problem {
    Problem::new("too-large", span, "the file has more than 200,000 statements")
        .help("merge rules with a list, as in `user in [ana, bo]`, or with a pattern")
}

pub(crate) fn regexes_too_large(span: Span) -> Problem {
    let most = MAX_REGEX_BYTES >> 20;
    let message = format!("the file's regular expressions take more than {most} MiB to compile");
    Problem::new("too-large", span, message).help(
        "use `like` or `in` where they will do, smaller repeat counts, and `[a-z0-9]` in place of `\\w`",
    )
}

pub(crate) fn expansion_too_large(span: Span) -> Problem {
    let message = "the file's names stand for more than 1,000,000 tests and items";
    Problem::new("too-large", span, message).help(
        "use a large name in fewer places; a list costs nothing when it is named alone, as in `user in $staff`",
    )
}

pub(crate) fn condition_too_deep(span: Span) -> Problem {
    let message = format!("this condition nests more than {MAX_CONDITION_DEPTH} levels deep");
    Problem::new("too-deep", span, message)
        .help("a chain of `and` or of `or` needs no parentheses, and two `not`s cancel out")
}

pub(crate) fn request_too_deep(span: Span) -> Problem {
    let message = format!("this nests deeper than the {MAX_REQUEST_DEPTH} levels of a request");
    Problem::new("too-deep", span, message).help("use fewer keys, lists and objects")
}

pub(crate) fn too_large_once_formatted() -> Problem {
    let message =
        format!("formatted, the file would be larger than {} MiB", MAX_POLICY_BYTES >> 20);
    Problem::new("too-large", Span::default(), message)
        .help("leave it as it is, or make it shorter")
}
