//! Checks that the files which each node's manifest.json lists are there.
//!
//! Some may lie in the node's other data folders, and nothing tells whose those are. Nodes name their files alike, so each
//! file counts for one manifest: the nearest that lacks it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use anyhow::{Context, Result, bail};

use crate::find::{Folder, SCHEMA};

pub const MANIFEST: &str = "manifest.json";

/// Takes all the folders of one table.
pub fn check(folders: &[&Folder]) -> Result<()> {
    let (listing, others): (Vec<&Folder>, Vec<_>) = folders.iter().copied().partition(|it| it.has(MANIFEST));
    let mut lacks = listing.into_iter().map(|it| Ok((it, lacking(it)?))).collect::<Result<Vec<_>>>()?;
    for other in others {
        let nearness = |to: &Folder| to.path.iter().zip(&other.path).take_while(|(its, own)| its == own).count();
        for file in &other.files {
            let takers =
                lacks.iter_mut().filter(|(it, files)| it.id().and(other.id()).is_some() && files.contains(file));
            match takers.max_by_key(|(it, _)| nearness(it)) {
                Some((_, files)) => _ = files.remove(file),
                None if file == SCHEMA => {
                    eprintln!("note: {} has no {MANIFEST}, so a missing SSTable would go unseen", other.path.display());
                }
                None => {}
            }
        }
    }
    for (folder, files) in lacks {
        // Another node's schema serves as well.
        if let Some(file) = files.iter().find(|&file| file != SCHEMA) {
            bail!("{} is missing, though {MANIFEST} lists it", folder.path.join(file).display());
        }
    }
    Ok(())
}

/// The files of the snapshot, but for those of indexes, that are not beside its manifest.
fn lacking(folder: &Folder) -> Result<BTreeSet<String>> {
    let path = folder.path.join(MANIFEST);
    let read = || {
        let mut manifest: BTreeMap<String, serde_json::Value> = serde_json::from_slice(&fs::read(&path)?)?;
        anyhow::Ok(serde_json::from_value::<Vec<String>>(manifest.remove("files").unwrap_or_default())?)
    };
    let files = read().with_context(|| format!("cannot read {}", path.display()))?;
    Ok(files.into_iter().chain([SCHEMA.into()]).filter(|file| !file.starts_with('.') && !folder.has(file)).collect())
}
