//! Looking up an attribute.

use std::ops::ControlFlow;

use policy_lang::Root;
use policy_lang::tree::{Attribute, Number, Target};
use smol_str::SmolStr;

use super::everything;
use crate::matching::gaps;
use crate::request::{Call, MAX_REQUEST_DEPTH, Shape, Value};

/// What stands at the end of an attribute's path.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
// A whole word for the tag, so that copying one moves words and not odd bytes.
#[repr(u64)]
pub(crate) enum Leaf<'a> {
    String(&'a str),
    Number(Number),
    Bool(bool),
    Object,
    /// An argument that was left out, or an empty list.
    Absent,
    /// The host did not say.
    Unknown,
    /// The path goes on below a plain value, or the value cannot be read.
    Broken,
    /// A step's path that is a glob, a whole directory, or not known.
    Gaps(&'a str),
}

impl<'a> Leaf<'a> {
    /// `None` for a list.
    #[inline(always)]
    pub(crate) fn of(value: Value<'a>, root: Root) -> Option<Self> {
        Some(match value.0 {
            Shape::String(text) => Self::String(text),
            Shape::Number(number) => Self::Number(number),
            Shape::Bool(value) => Self::Bool(value),
            Shape::Null if root == Root::Args => Self::Absent,
            Shape::Null => Self::Unknown,
            Shape::NotFinite | Shape::Effects(_) | Shape::Split(_) => Self::Broken,
            Shape::Command(command) => command.text().map_or(Self::Broken, Self::String),
            Shape::Gaps(path) => Self::Gaps(path),
            Shape::JsonObject(_) | Shape::ParsedObject(..) | Shape::HostObject(_) => Self::Object,
            Shape::JsonList(_) | Shape::ParsedList(..) | Shape::HostList(_) => return None,
        })
    }

    /// What it is to every test but `under`.
    pub(crate) fn without_gaps(self) -> Self {
        let Self::Gaps(path) = self else { return self };
        gaps::plain(path).map_or(Self::Broken, Self::String)
    }
}

/// Follows `keys` through objects, and returns where that stopped and the keys left.
#[inline(always)]
pub(super) fn descend<'a, 'k>(
    mut value: Value<'a>,
    mut keys: &'k [SmolStr],
) -> (Value<'a>, &'k [SmolStr]) {
    while let Some((key, rest)) = keys.split_first()
        && let Some(inner) = value.field(key)
    {
        (value, keys) = (inner, rest);
    }
    (value, keys)
}

#[inline(always)]
fn leaf_at<'a>(value: Value<'a>, keys_left: &[SmolStr], root: Root) -> Option<Leaf<'a>> {
    let leaf = Leaf::of(value, root)?;
    let stopped_short = !keys_left.is_empty() && !matches!(value.0, Shape::Null);
    Some(if stopped_short { Leaf::Broken } else { leaf })
}

pub(crate) type Visit<'v> = &'v mut dyn FnMut(Leaf<'_>) -> ControlFlow<()>;

/// The target's one leaf; `None` unless it is one attribute whose path meets no list.
#[inline(always)]
pub(super) fn only_leaf<'a>(target: &Target, call: &'a dyn Call) -> Option<Leaf<'a>> {
    let Target::One(attribute) = target else { return None };
    let (value, keys) = descend(call.attribute(attribute.root), &attribute.keys);
    leaf_at(value, keys, attribute.root)
}

/// The one leaf of a `count`.
pub(crate) fn count(members: &[Attribute], call: &dyn Call) -> Leaf<'static> {
    let (mut count, mut doubt) = (0_u64, None);
    for member in members {
        each_leaf(member, call, &mut |leaf| {
            match leaf.without_gaps() {
                Leaf::Absent => {}
                Leaf::Unknown => doubt = Some(Leaf::Unknown),
                Leaf::Broken => doubt = Some(Leaf::Broken),
                _ => count += 1,
            }
            ControlFlow::Continue(())
        });
    }
    doubt.unwrap_or(Leaf::Number(count.into()))
}

/// Visits each of the target's leaves, of which there is at least one.
pub(crate) fn each_leaf_of(target: &Target, call: &dyn Call, visit: Visit<'_>) {
    let mut leaves = |it: &Attribute| {
        walk(call.attribute(it.root), &it.keys, it.root, 0, &mut |leaf| visit(leaf))
    };
    let _ = match target {
        Target::One(attribute) => leaves(attribute),
        Target::Set(members) => {
            let mut given = members.iter().filter(|it| is_given(it, call)).peekable();
            if given.peek().is_some() { given.try_for_each(leaves) } else { visit(Leaf::Absent) }
        }
        Target::Everything => everything::each_leaf(call, visit),
        Target::Count(members) => visit(count(members, call)),
    };
}

/// Whether some leaf of the attribute is not absent.
pub(crate) fn is_given(attribute: &Attribute, call: &dyn Call) -> bool {
    let Attribute { root, keys } = attribute;
    let visit = &mut |leaf| match leaf {
        Leaf::Absent => ControlFlow::Continue(()),
        _ => ControlFlow::Break(()),
    };
    walk(call.attribute(*root), keys, *root, 0, visit).is_break()
}

/// Visits each of the attribute's leaves, of which there is at least one.
pub(crate) fn each_leaf<'a>(
    attribute: &Attribute,
    call: &'a dyn Call,
    visit: &mut dyn FnMut(Leaf<'a>) -> ControlFlow<()>,
) {
    let _ = walk(call.attribute(attribute.root), &attribute.keys, attribute.root, 0, visit);
}

fn walk<'a>(
    value: Value<'a>,
    keys: &[SmolStr],
    root: Root,
    lists_entered: usize,
    visit: &mut dyn FnMut(Leaf<'a>) -> ControlFlow<()>,
) -> ControlFlow<()> {
    let (value, keys) = descend(value, keys);
    if let Some(leaf) = leaf_at(value, keys, root) {
        return visit(leaf);
    }
    // Values that the host built were never checked for depth.
    if lists_entered >= MAX_REQUEST_DEPTH {
        return visit(Leaf::Broken);
    }
    let mut empty = true;
    value.each_item(|item| {
        empty = false;
        walk(item, keys, root, lists_entered + 1, visit)
    })?;
    if empty { visit(Leaf::Absent) } else { ControlFlow::Continue(()) }
}
