//! Bounded reads and whole-or-nothing writes.

use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use tempfile::{NamedTempFile, TempPath};

use crate::{Problem, Result};

/// The largest settings file, rule, artifact or decision that is read.
pub const TEXT_LIMIT: u64 = 1 << 20;

const STAGED_PREFIX: &str = ".paqad-new-";

/// Turns "there is no such file" into `None`.
pub fn optional<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        other => other.map(Some),
    }
}

/// The bytes of a regular file of at most `limit` bytes, or `None` if nothing is there.
pub fn read(path: &Path, limit: u64) -> Result<Option<Vec<u8>>> {
    // Stat first: opening a FIFO blocks.
    let Some(metadata) = optional(fs_err::metadata(path))? else { return Ok(None) };
    if !metadata.is_file() {
        return Err(Problem::new(path.display(), "is not a regular file").into());
    }
    if metadata.len() > limit {
        return Err(Problem::new(
            path.display(),
            format_args!("is larger than {} MB", limit >> 20),
        )
        .into());
    }
    let mut bytes = Vec::with_capacity(usize::try_from(metadata.len()).unwrap_or_default());
    fs_err::File::open(path)?.take(metadata.len()).read_to_end(&mut bytes)?;
    Ok(Some(bytes))
}

/// The text of a file of at most [`TEXT_LIMIT`] bytes.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    Ok(read(path, TEXT_LIMIT)?.map(|bytes| crate::util::text::decode(&bytes).into_owned()))
}

/// The names in a folder, sorted. A missing folder has none.
pub fn names(folder: &Path) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in optional(fs_err::read_dir(folder))?.into_iter().flatten() {
        names.push(entry?.file_name().to_string_lossy().into_owned());
    }
    names.sort();
    Ok(names)
}

/// When the file, or the link itself, was last written.
pub fn modified(path: &Path) -> Option<SystemTime> {
    std::fs::symlink_metadata(path).ok()?.modified().ok()
}

/// Whether [`change_time`] moves with every write. Elsewhere a copy can keep its old time.
pub(crate) const HAS_CHANGE_TIME: bool = cfg!(unix);

/// When the file was last written, renamed or given another mode: its `ctime`, which no program can
/// set back.
#[cfg(unix)]
pub(crate) fn change_time(metadata: &std::fs::Metadata) -> SystemTime {
    use std::os::unix::fs::MetadataExt;
    let seconds = u64::try_from(metadata.ctime()).unwrap_or_default();
    let nanoseconds = u32::try_from(metadata.ctime_nsec()).unwrap_or_default();
    SystemTime::UNIX_EPOCH + std::time::Duration::new(seconds, nanoseconds)
}

/// When the file was last written or created.
#[cfg(not(unix))]
pub(crate) fn change_time(metadata: &std::fs::Metadata) -> SystemTime {
    metadata.modified().ok().max(metadata.created().ok()).unwrap_or(SystemTime::UNIX_EPOCH)
}

/// The [`change_time`] of the file, or of the link itself, if it is there.
pub(crate) fn changed(path: &Path) -> Option<SystemTime> {
    std::fs::symlink_metadata(path).ok().map(|metadata| change_time(&metadata))
}

/// The latest time at which the file can have changed. A deleted file has none, so it is that of the
/// nearest folder above.
pub(crate) fn changed_or_deleted(path: &Path) -> Option<SystemTime> {
    path.ancestors().find_map(changed)
}

/// Whether a new file may be run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// It is data.
    Plain,
    /// It is a program.
    Executable,
}

/// New content that is whole on disk beside its target, and not yet in its place.
#[derive(Debug)]
pub struct Staged {
    content: TempPath,
    target: PathBuf,
}

impl Staged {
    /// Writes `bytes` beside `target`, with the permissions that a file there already has.
    pub fn new(target: &Path, bytes: &[u8], access: Access) -> io::Result<Self> {
        let mut file = beside(target, |path| {
            let mut options = fs_err::OpenOptions::new();
            #[cfg(unix)]
            fs_err::os::unix::fs::OpenOptionsExt::mode(
                &mut options,
                if access == Access::Executable { 0o777 } else { 0o666 },
            );
            options.write(true).create_new(true).open(path)
        })?;
        let replaced = std::fs::metadata(target).ok();
        if let (Some(replaced), Access::Plain) = (&replaced, access) {
            file.as_file().set_permissions(replaced.permissions())?;
        }
        file.as_file_mut().write_all(bytes)?;
        // Without this, a power cut could leave an empty file where the user's text or a program was.
        if replaced.is_some() || access == Access::Executable {
            file.as_file().sync_all()?;
        }
        Ok(Self { content: file.into_temp_path(), target: target.to_owned() })
    }

    /// Makes a link to `original` beside `target`.
    #[cfg(unix)]
    pub fn link(target: &Path, original: &Path) -> io::Result<Self> {
        let link = beside(target, |path| fs_err::os::unix::fs::symlink(original, path))?;
        Ok(Self { content: link.into_temp_path(), target: target.to_owned() })
    }

    /// Where the content lies for now.
    pub fn path(&self) -> &Path {
        &self.content
    }

    /// Puts the content in place in one step. A link at the target is replaced, not followed.
    pub fn commit(self) -> io::Result<()> {
        fs_err::rename(&self.content, &self.target)
    }

    /// Puts the content in place, unless another process has been quicker.
    pub(crate) fn commit_if_absent(self) -> io::Result<()> {
        match self.content.persist_noclobber(&self.target) {
            Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => Err(failure.error),
            _ => Ok(()),
        }
    }
}

fn beside<T>(
    target: &Path,
    make: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<NamedTempFile<T>> {
    let folder = target.parent().unwrap_or(target);
    fs_err::create_dir_all(folder)?;
    tempfile::Builder::new().prefix(STAGED_PREFIX).make_in(folder, make)
}

/// Whether a file of this name is new content that has not been put in its place.
pub(crate) fn is_staged(name: &str) -> bool {
    name.starts_with(STAGED_PREFIX)
}

/// Removes the staged files that a killed process left in `folder`. No other may be staging there.
pub fn sweep_staged(folder: &Path) {
    for name in names(folder).unwrap_or_default().iter().filter(|name| is_staged(name)) {
        _ = std::fs::remove_file(folder.join(name));
    }
}

/// Replaces or creates a data file in one step.
pub fn write(target: &Path, bytes: &[u8]) -> io::Result<()> {
    Staged::new(target, bytes, Access::Plain)?.commit()
}

/// Whether this process can create files in `folder`, or could create the folder.
pub fn is_writable(folder: &Path) -> bool {
    folder
        .ancestors()
        .find(|above| above.exists())
        .is_some_and(|above| tempfile::tempfile_in(above).is_ok())
}
