//! The `paqad` program.

/// The C library's own maps a block for each size of allocation, which a short process never earns back.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: dlmalloc::GlobalDlmalloc = dlmalloc::GlobalDlmalloc;

fn main() -> std::process::ExitCode {
    paqad::run()
}
