//! Documents a checked project: the [`Lineage`] of its nodes and columns, and a static [`Site`] that shows it.

mod lineage;
mod site;

pub use lineage::{Direction, Lineage, Point, Trace};
pub use site::Site;
