//! How the property tests run: seeded and quick, unless the environment asks for more.

use proptest::test_runner::{Config, RngSeed};

/// `PAQAD_TEST_SEED` tries another seed, and `PAQAD_TEST_ROUNDS` that many times the cases.
pub fn config(cases: u32) -> Config {
    let number = |name| std::env::var(name).map_or(1, |number| number.parse::<u32>().unwrap());
    Config {
        cases: cases * number("PAQAD_TEST_ROUNDS"),
        rng_seed: RngSeed::Fixed(number("PAQAD_TEST_SEED").into()),
        failure_persistence: None,
        ..Config::default()
    }
}
