//! What a release can be built for.

use paqad_engine::util::text;
use strum::{Display, EnumString, VariantArray};

/// A Rust target. Of two for the same machine, installers take the first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Display, EnumString, VariantArray)]
pub enum Target {
    /// Linux on Intel and AMD.
    #[strum(to_string = "x86_64-unknown-linux-musl")]
    LinuxIntel,
    /// Linux on Arm.
    #[strum(to_string = "aarch64-unknown-linux-musl")]
    LinuxArm,
    /// macOS on Intel.
    #[strum(to_string = "x86_64-apple-darwin")]
    MacIntel,
    /// macOS on Apple silicon.
    #[strum(to_string = "aarch64-apple-darwin")]
    MacArm,
    /// Windows.
    #[strum(to_string = "x86_64-pc-windows-msvc")]
    Windows,
    /// Stands in for musl where the toolchain has none. It is linked statically too.
    #[strum(to_string = "x86_64-unknown-linux-gnu")]
    LinuxIntelGnu,
    /// Stands in for musl on Arm. rustc links no static PIE for it, so it can only be given ready-built.
    #[strum(to_string = "aarch64-unknown-linux-gnu")]
    LinuxArmGnu,
    /// Stands in for MSVC where Windows is built from another system.
    #[strum(to_string = "x86_64-pc-windows-gnu")]
    WindowsGnu,
}

/// An operating system, as `uname -s` names it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display)]
pub(crate) enum System {
    Linux,
    Darwin,
    Windows,
}

/// A processor, as Homebrew names it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Processor {
    Intel,
    Arm,
}

impl Target {
    /// The five of a complete release.
    pub(crate) const SHIPPED: [Self; 5] =
        [Self::LinuxIntel, Self::LinuxArm, Self::MacIntel, Self::MacArm, Self::Windows];

    /// Reads a target's name.
    pub fn named(name: &str) -> anyhow::Result<Self> {
        text::choice(name, "target").map_err(anyhow::Error::msg)
    }

    pub(crate) fn machine(self) -> (System, Processor) {
        match self {
            Self::LinuxIntel | Self::LinuxIntelGnu => (System::Linux, Processor::Intel),
            Self::LinuxArm | Self::LinuxArmGnu => (System::Linux, Processor::Arm),
            Self::MacIntel => (System::Darwin, Processor::Intel),
            Self::MacArm => (System::Darwin, Processor::Arm),
            Self::Windows | Self::WindowsGnu => (System::Windows, Processor::Intel),
        }
    }

    pub(crate) fn system(self) -> System {
        self.machine().0
    }

    pub(crate) fn processor(self) -> Processor {
        self.machine().1
    }
}
