//! Orders renames whose source and target names overlap.

use std::collections::HashMap;
use std::hash::Hash;

/// The suffix of the temporary name of one member of a rename cycle.
pub(super) const TEMPORARY_SUFFIX: &str = "MOVING";

/// Orders renames so that each target name is unused, and returns each rename with its index in `moves`.
///
/// `key` is equal for conflicting names. `aside` returns an unused name for one member of each cycle, which is renamed
/// twice.
pub(super) fn order_renames<N: Clone, K: Hash + Eq>(
    moves: &[(N, N)],
    key: impl Fn(&N) -> K,
    mut aside: impl FnMut(usize) -> N,
) -> Vec<(usize, N, N)> {
    let occupants: HashMap<K, usize> = moves.iter().enumerate().map(|(index, (from, _))| (key(from), index)).collect();
    let mut is_ordered = vec![false; moves.len()];
    let mut ordered = Vec::with_capacity(moves.len());
    for first in 0..moves.len() {
        let (mut chain, mut next) = (Vec::new(), Some(first));
        while let Some(index) = next.filter(|&index| !is_ordered[index]) {
            is_ordered[index] = true;
            chain.push((index, moves[index].0.clone(), moves[index].1.clone()));
            next = occupants.get(&key(&moves[index].1)).copied();
        }
        if let Some((_, from, _)) = chain.first_mut().filter(|_| next == Some(first)) {
            let temporary_name = aside(first);
            ordered.push((first, std::mem::replace(from, temporary_name.clone()), temporary_name));
        }
        ordered.extend(chain.into_iter().rev());
    }
    ordered
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rename_of_three_names_targets_only_unused_names() {
        let names = || ['a', 'A', 'b', 'c', 'd', 'e'].into_iter();
        for targets in names().flat_map(|x| names().flat_map(move |y| names().map(move |z| [x, y, z]))) {
            let [x, y, z] = targets.map(|name| name.to_ascii_lowercase());
            if x == y || y == z || x == z {
                continue;
            }
            let mut current_names = ['a', 'b', 'c'];
            let moves: Vec<_> = current_names.into_iter().zip(targets).collect();
            for (index, from, to) in order_renames(&moves, char::to_ascii_lowercase, |_| '~') {
                assert_eq!(current_names[index], from);
                assert!(!current_names.iter().any(|name| name.eq_ignore_ascii_case(&to)), "{moves:?}");
                current_names[index] = to;
            }
            assert_eq!(current_names, targets);
        }
    }
}
