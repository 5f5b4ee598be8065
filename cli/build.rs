//! Trims the start-up of an ordinary build on Linux, which is most of what a hook costs.

fn main() {
    println!("cargo::rerun-if-changed=cli/build.rs");
    let is = |key: &str, value: &str| {
        std::env::var(key).is_ok_and(|set| set.split(',').any(|part| part == value))
    };
    if is("CARGO_CFG_TARGET_OS", "linux")
        && is("CARGO_CFG_TARGET_ENV", "gnu")
        && !is("CARGO_CFG_TARGET_FEATURE", "crt-static")
    {
        // A position-independent program has thousands of pointers to patch before it starts.
        println!("cargo::rustc-link-arg-bins=-no-pie");
        // One shared library fewer to find and map.
        println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
    }
}
