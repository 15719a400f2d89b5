//! The data loss that the user allows.

use std::collections::{HashMap, HashSet};
use std::str::FromStr;

use nodetype::{Name, NodeKey};

/// The value of `--allow-data-loss`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum AllowedDataLoss {
    /// Allows no data loss.
    #[default]
    None,
    /// Allows any data loss.
    All,
    /// Allows only the listed entries, each `[LOCATION.]NODE[.COLUMN]`. A node includes its columns.
    Only(Vec<String>),
}

impl AllowedDataLoss {
    /// Returns whether each of `losses` is allowed. A loss is of a node's rows, or of the values of one column.
    ///
    /// An entry that matches several nodes applies only to the node whose location and name it matches exactly.
    pub fn covers(&self, losses: &[(&NodeKey, Option<&Name>)]) -> Vec<bool> {
        let Self::Only(entries) = self else { return vec![*self == Self::All; losses.len()] };
        let mut matches_by_spelling: HashMap<String, Vec<usize>> = HashMap::new();
        let entries: HashSet<&str> = entries.iter().map(String::as_str).collect();
        let mut is_covered = vec![false; losses.len()];
        for (index, (node, column)) in losses.iter().enumerate() {
            for (stem, is_full) in [(node.name.to_string(), false), (node.to_string(), true)] {
                for spelling in column.map(|column| format!("{stem}.{column}")).into_iter().chain([stem]) {
                    is_covered[index] |= is_full && entries.contains(spelling.as_str());
                    matches_by_spelling.entry(spelling.to_ascii_uppercase()).or_default().push(index);
                }
            }
        }
        for indices in entries.iter().filter_map(|entry| matches_by_spelling.get(&entry.to_ascii_uppercase())) {
            if indices.array_windows().all(|&[one, next]| losses[one].0 == losses[next].0) {
                indices.iter().for_each(|&index| is_covered[index] = true);
            }
        }
        is_covered
    }
}

/// `*` allows any loss. An empty string allows none, so that an unset variable in a script is safe.
impl FromStr for AllowedDataLoss {
    type Err = !;

    fn from_str(text: &str) -> Result<Self, !> {
        Ok(match text.trim() {
            "*" => Self::All,
            list => Self::Only(list.split(',').map(|entry| entry.trim().replace('"', "")).collect()),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_is_narrower_than_its_node() {
        let node = NodeKey { location: Name::exact("DW"), name: Name::exact("T") };
        let covered = |text: &str| {
            let allowed_data_loss: AllowedDataLoss = text.parse().unwrap();
            [None, Some("A"), Some("B")]
                .map(|column| allowed_data_loss.covers(&[(&node, column.map(Name::exact).as_ref())])[0])
        };
        assert_eq!(covered("*"), [true, true, true]);
        assert_eq!(covered("other, dw.t"), [true, true, true]);
        assert_eq!(covered("t.a"), [false, true, false]);
        assert_eq!(covered("DW.T.B,RAW.T"), [false, false, true]);
        assert_eq!(covered(""), [false, false, false]);
    }

    #[test]
    fn an_entry_applies_to_one_node() {
        let key = |location, name| NodeKey { location: Name::exact(location), name: Name::exact(name) };
        let (sales, orders, others) = (key("DW", "SALES"), key("SALES", "ORDERS"), key("DW", "ORDERS"));
        let column = Name::exact("ORDERS");
        let losses = [(&sales, Some(&column)), (&orders, None), (&others, None)];
        let covered = |text: &str| text.parse::<AllowedDataLoss>().unwrap().covers(&losses);
        assert_eq!(covered("SALES.ORDERS"), [false, true, false]);
        assert_eq!(covered("ORDERS"), [false, false, false]);
        assert_eq!(covered("dw.sales.orders,dw.orders"), [true, false, true]);
    }
}
