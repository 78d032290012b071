//! Splits a condition at its `or`s, as far as that keeps its size linear.

use smallvec::{SmallVec, smallvec};

use crate::condition::{ALWAYS, Condition, ConditionId, Conditions, Parts};

/// The condition is the `or` of the clauses, and each clause the `and` of its parts.
pub(super) type Clauses = SmallVec<[Parts; 1]>;

pub(super) fn split(conditions: &Conditions, id: ConditionId) -> Clauses {
    split_and_count(conditions, id).0
}

fn size(clauses: &Clauses) -> usize {
    clauses.iter().map(Parts::len).sum()
}

/// The clauses, and how many parts the condition has as written.
fn split_and_count(conditions: &Conditions, id: ConditionId) -> (Clauses, usize) {
    match conditions.get(id) {
        _ if id == ALWAYS => (smallvec![Parts::new()], 0),
        Some(Condition::Any(parts)) => {
            parts.iter().fold((Clauses::new(), 0), |(mut clauses, written), &part| {
                let (more, count) = split_and_count(conditions, part);
                clauses.extend(more);
                (clauses, written + count)
            })
        }
        Some(Condition::All(parts)) => multiply_out(conditions, parts),
        _ => (smallvec![smallvec![id]], 1),
    }
}

fn multiply_out(conditions: &Conditions, parts: &[ConditionId]) -> (Clauses, usize) {
    let (mut shared, mut choices, mut written) = (Parts::new(), Vec::new(), 0);
    for &part in parts {
        let (clauses, count) = split_and_count(conditions, part);
        written += count;
        match &*clauses {
            [only] => shared.extend_from_slice(only),
            _ => choices.push((part, clauses)),
        }
    }
    // Each clause may yet gain every shared part, and every choice that is kept whole.
    let most_added = shared.len() + choices.len();
    let mut product: Clauses = smallvec![Parts::new()];
    let mut product_size = 0;
    for (part, clauses) in choices {
        let count = product.len().saturating_mul(clauses.len());
        let grown = product_size * clauses.len() + size(&clauses) * product.len();
        if grown.saturating_add(count.saturating_mul(most_added)) > 32 + 4 * written {
            shared.push(part);
            continue;
        }
        let pairs = product.iter().flat_map(|left| clauses.iter().map(move |right| (left, right)));
        product = pairs.map(|(left, right)| left.iter().chain(right).copied().collect()).collect();
        product_size = grown;
    }
    for clause in &mut product {
        clause.extend_from_slice(&shared);
    }
    (product, written)
}
