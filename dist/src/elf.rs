//! Checks how a Linux program was linked.

use anyhow::{Context, ensure};
use object::Endianness;
use object::elf::{ET_DYN, PT_INTERP};
use object::read::elf::{ElfFile64, FileHeader, ProgramHeader};

/// Fails unless `program` is a static position-independent executable (static PIE): it needs no
/// dynamic loader, and ASLR applies to its own code.
pub(crate) fn ensure_static_pie(program: &[u8]) -> anyhow::Result<()> {
    let elf = ElfFile64::<Endianness>::parse(program).context("it is not a 64-bit ELF file")?;
    let endian = elf.endian();
    let has_interpreter =
        elf.elf_program_headers().iter().any(|header| header.p_type(endian) == PT_INTERP);
    ensure!(!has_interpreter, "it is linked dynamically");
    ensure!(elf.elf_header().e_type(endian) == ET_DYN, "it is linked at a fixed address");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const EXEC: u8 = 2;
    const DYN: u8 = 3;
    const LOAD: u8 = 1;
    const INTERP: u8 = 3;

    /// A little-endian ELF header, followed by one program header.
    fn elf(file_type: u8, segment_type: u8) -> Vec<u8> {
        let mut bytes = vec![0; 64 + 56];
        bytes[..7].copy_from_slice(b"\x7fELF\x02\x01\x01");
        bytes[16] = file_type;
        bytes[32] = 64; // e_phoff
        bytes[54] = 56; // e_phentsize
        bytes[56] = 1; // e_phnum
        bytes[64] = segment_type;
        bytes
    }

    #[test]
    fn only_a_static_pie_is_accepted() {
        let refusal = |bytes: &[u8]| ensure_static_pie(bytes).unwrap_err().to_string();
        ensure_static_pie(&elf(DYN, LOAD)).unwrap();
        assert_eq!(refusal(&elf(EXEC, LOAD)), "it is linked at a fixed address");
        assert_eq!(refusal(&elf(DYN, INTERP)), "it is linked dynamically");
        assert_eq!(refusal(b"#!/bin/sh\n"), "it is not a 64-bit ELF file");
    }
}
