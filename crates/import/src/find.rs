//! Finds the snapshots under some folders, and gathers their files by table.
//!
//! Cassandra keeps one in `KEYSPACE/TABLE-ID/snapshots/TAG`, with a schema.cql and a manifest.json that lists its files. A
//! copy of such a folder may lie anywhere. A node with several data folders has those two files in only one of them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use cql::ddl::SYSTEM_KEYSPACES;
use cql::syntax::ast::Joined;
use uuid::Uuid;

use crate::definition::Definition;
use crate::sstable::Sstable;

const SCHEMA: &str = "schema.cql";
const MANIFEST: &str = "manifest.json";

pub struct Source {
    pub definition: Definition,
    /// None of a view, whose rows the server makes from its base's.
    pub sstables: Vec<Sstable>,
}

/// One that has SSTables, a schema or a manifest.
struct Folder {
    path: PathBuf,
    sstables: BTreeSet<Sstable>,
    /// Set if it lies where Cassandra put it.
    tag: Option<String>,
    /// `KEYSPACE/TABLE-ID`, if it is or lies in such a folder, and that id.
    home: Option<(PathBuf, Uuid)>,
}

/// In order of name. What is left out is told of.
pub fn sources(roots: &[PathBuf], tag: Option<&str>) -> Result<Vec<Source>> {
    let (mut folders, mut seen) = (Vec::new(), BTreeSet::new());
    for root in roots {
        let path = root.canonicalize().with_context(|| format!("cannot read {}", root.display()))?;
        walk(&path, &mut seen, &mut folders)?;
    }
    let (system, folders): (Vec<_>, Vec<_>) = folders.into_iter().partition(Folder::is_of_system);
    let tag = choose_tag(&folders, tag)?;
    let is_chosen = |folder: &Folder| if folder.tag.is_some() { folder.tag == tag } else { !folder.is_live() };
    let (chosen, others): (Vec<_>, Vec<_>) = folders.into_iter().partition(is_chosen);
    ensure!(
        !chosen.is_empty(),
        "there is no snapshot of a user's table in {}. Take one with `nodetool snapshot`",
        Joined(roots.iter().map(|root| root.display()))
    );
    let sources = gather(&chosen)?;

    if !system.is_empty() {
        eprintln!("note: Cassandra's own keyspaces are left out, and with them its roles and permissions");
    }
    let homes = BTreeSet::from_iter(others.iter().filter_map(|folder| folder.home.as_ref()));
    for (home, _) in homes.into_iter().filter(|(_, id)| sources.iter().all(|it| it.definition.id != Some(*id))) {
        eprintln!("note: {} is left out, since it is not in the snapshot", home.display());
    }
    Ok(sources)
}

fn walk(path: &Path, seen: &mut BTreeSet<PathBuf>, found: &mut Vec<Folder>) -> Result<()> {
    let list =
        || anyhow::Ok((path.canonicalize()?, fs::read_dir(path)?.map(|it| Ok(it?.path())).collect::<Result<_>>()?));
    let (real, entries): (_, BTreeSet<_>) = list().with_context(|| format!("cannot read {}", path.display()))?;
    if !seen.insert(real) {
        return Ok(());
    }
    let mut sstables = BTreeSet::new();
    // A hidden folder has the files of an index, which is made anew.
    for entry in entries.iter().filter(|entry| !name(entry).starts_with('.')) {
        if entry.is_dir() {
            walk(entry, seen, found)?;
        } else {
            sstables.extend(Sstable::of_file(path, name(entry)));
        }
    }
    let home = path
        .ancestors()
        .take(3)
        .find_map(|it| Some((it.to_owned(), Uuid::try_parse(name(it).rsplit_once('-')?.1).ok()?)));
    let is_tagged = home.as_ref().is_some_and(|(home, _)| path.parent() == Some(&home.join("snapshots")));
    let folder = Folder { path: path.into(), sstables, tag: is_tagged.then(|| name(path).into()), home };
    if !folder.sstables.is_empty() || folder.has(SCHEMA) || folder.has(MANIFEST) && folder.home.is_some() {
        found.push(folder);
    }
    Ok(())
}

fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn choose_tag(folders: &[Folder], wanted: Option<&str>) -> Result<Option<String>> {
    let tags = BTreeSet::from_iter(folders.iter().filter_map(|folder| folder.tag.as_deref()));
    match wanted {
        Some(tag) if !tags.is_empty() && !tags.contains(tag) => {
            bail!("no snapshot is called {tag}. There are: {}", Joined(&tags))
        }
        None if tags.len() > 1 => bail!("there are several snapshots. Choose one with --tag: {}", Joined(&tags)),
        _ => Ok(wanted.or(tags.first().copied()).map(String::from)),
    }
}

fn gather(folders: &[Folder]) -> Result<Vec<Source>> {
    let (mut sources, mut names) = (BTreeMap::new(), BTreeMap::new());
    // Those with a schema come first, and tell the others' table by its id.
    let (described, rest): (Vec<_>, Vec<_>) = folders.iter().partition(|folder| folder.has(SCHEMA));
    for folder in described.into_iter().chain(rest) {
        let name = if folder.has(SCHEMA) {
            let definition = Definition::read(&folder.path.join(SCHEMA))?;
            let (name, path) = (definition.name.clone(), definition.path.clone());
            names.extend(definition.id.or(folder.id()).map(|id| (id, name.clone())));
            match sources.get(&name) {
                None => _ = sources.insert(name.clone(), Source { definition, sstables: Vec::new() }),
                Some(known) if known.definition.agrees_with(&definition) => {}
                Some(known) => bail!(
                    "{} and {} differ in the table's id or columns",
                    known.definition.path.display(),
                    path.display()
                ),
            }
            name
        } else {
            let name = folder.id().and_then(|id| names.get(&id));
            name.with_context(|| format!("{} is missing", folder.path.join(SCHEMA).display()))?.clone()
        };
        let source: &mut Source = sources.get_mut(&name).expect("its definition has been read");
        if source.definition.table.is_some() {
            folder.check_manifest(folders)?;
            source.sstables.extend(folder.sstables.iter().cloned());
        }
    }
    Ok(sources.into_values().collect())
}

impl Folder {
    fn has(&self, file: &str) -> bool {
        self.path.join(file).exists()
    }

    fn id(&self) -> Option<Uuid> {
        self.home.as_ref().map(|&(_, id)| id)
    }

    fn is_of_system(&self) -> bool {
        let keyspace = self.home.as_ref().map_or(&self.path, |(home, _)| home).parent();
        !self.has(SCHEMA) && keyspace.is_some_and(|keyspace| SYSTEM_KEYSPACES.contains(&name(keyspace)))
    }

    /// Whether it has the files that Cassandra is using, or its incremental backups of them.
    fn is_live(&self) -> bool {
        self.home.is_some() && !self.has(SCHEMA) && !self.has(MANIFEST)
    }

    fn check_manifest(&self, all: &[Self]) -> Result<()> {
        let path = self.path.join(MANIFEST);
        if !path.exists() {
            return Ok(());
        }
        let read = || {
            let mut manifest: BTreeMap<String, serde_json::Value> = serde_json::from_slice(&fs::read(&path)?)?;
            anyhow::Ok(serde_json::from_value::<Vec<String>>(manifest.remove("files").unwrap_or_default())?)
        };
        let files = read().with_context(|| format!("cannot read {}", path.display()))?;
        let beside =
            Vec::from_iter(all.iter().filter(|it| it.id().is_some() && it.id() == self.id() && !it.has(MANIFEST)));
        let is_missing =
            |file: &&String| !file.starts_with('.') && !self.has(file) && !beside.iter().any(|it| it.has(file));
        match files.iter().find(is_missing) {
            Some(file) => bail!("{} is missing, though {MANIFEST} lists it", self.path.join(file).display()),
            None => Ok(()),
        }
    }
}
