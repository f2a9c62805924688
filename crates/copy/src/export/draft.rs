//! A file that takes its place only once the whole export has succeeded.

use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

/// Dropping it leaves the earlier file as it was.
pub struct Draft {
    written: TempPath,
    pub target: PathBuf,
}

impl Draft {
    /// A pipe or a device has no draft, and is written as it is. So is `/dev/stdout`, whatever it leads to.
    pub fn create(path: &Path) -> io::Result<(File, Option<Self>)> {
        let is_descriptor = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|it| path.starts_with(it));
        let exists = path.symlink_metadata().is_ok();
        if is_descriptor || exists && !path.is_file() {
            return Ok((File::create(path)?, None));
        }
        let target = if exists { path.canonicalize()? } else { std::path::absolute(path)? };
        // Opening it proves that it may be written.
        let earlier = exists.then(|| File::options().write(true).open(&target)?.metadata()).transpose()?;
        let permissions = earlier.map(|earlier| earlier.permissions());
        // The leading dot hides it from the patterns of an import.
        let (file, written) = tempfile::Builder::new()
            .prefix(".helenus-copy-")
            .permissions(permissions.clone().unwrap_or_else(|| Permissions::from_mode(0o666)))
            .tempfile_in(folder(&target))?
            .into_parts();
        // Only a new file is subject to the umask.
        permissions.map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
        Ok((file, Some(Self { written, target })))
    }

    pub fn sync(&self) -> io::Result<()> {
        File::options().write(true).open(&self.written)?.sync_all()
    }

    pub fn publish(self) -> io::Result<()> {
        Ok(self.written.persist(self.target)?)
    }
}

pub fn folder(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
