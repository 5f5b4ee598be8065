//! How the property tests run: seeded and quick, unless the environment asks for more.

use proptest::test_runner::{Config, RngSeed};

fn number(variable: &str) -> u32 {
    std::env::var(variable).map_or(1, |number| number.parse().unwrap())
}

/// `PAQAD_TEST_SEED` tries another seed.
pub fn seed() -> u64 {
    number("PAQAD_TEST_SEED").into()
}

/// `PAQAD_TEST_ROUNDS` tries that many times the cases.
pub fn rounds() -> u32 {
    number("PAQAD_TEST_ROUNDS")
}

pub fn config(cases: u32) -> Config {
    Config {
        cases: cases * rounds(),
        rng_seed: RngSeed::Fixed(seed()),
        failure_persistence: None,
        ..Config::default()
    }
}
