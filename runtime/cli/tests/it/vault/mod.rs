//! Data Vault tests that a YAML scenario cannot express.

mod arrival_order;
mod example;
mod option_changes;
mod revisions;
mod workspace;

use proptest::test_runner::{Config, RngSeed};

/// Returns the configuration of a property test with one large, seeded case.
fn create_proptest_config() -> Config {
    let (rng_seed, failure_persistence) = (RngSeed::Fixed(2027), None);
    Config { cases: 1, max_shrink_iters: 0, rng_seed, failure_persistence, ..Config::default() }
}
