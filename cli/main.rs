//! The `paqad` program.

fn main() -> std::process::ExitCode {
    paqad::run()
}
