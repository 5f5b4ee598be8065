//! A Windows job object, whose processes end when it is dropped, or when Paqad is killed.
#![allow(unsafe_code, reason = "the standard library has no jobs")]

use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::process::Child;
use std::ptr::null;

use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation,
    SetInformationJobObject,
};

#[derive(Debug)]
pub(super) struct Job(OwnedHandle);

impl Job {
    /// Assigns the process to a new job, with all that it starts from now on. `None` if it has already ended.
    pub(super) fn containing(process: &Child) -> Option<Self> {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        let size = u32::try_from(size_of_val(&limits)).ok()?;
        // SAFETY: the new handle is null or ours alone, both handles are open during the calls, and
        // `limits` is the structure that this class of information takes.
        unsafe {
            let handle = HandleOrNull::from_raw_handle(CreateJobObjectW(null(), null()));
            let job = Self(handle.try_into().ok()?);
            let handle = job.0.as_raw_handle();
            let limits = (&raw const limits).cast();
            if SetInformationJobObject(handle, JobObjectExtendedLimitInformation, limits, size) == 0
            {
                return None;
            }
            if AssignProcessToJobObject(handle, process.as_raw_handle()) == 0 {
                return None;
            }
            Some(job)
        }
    }
}
