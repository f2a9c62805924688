//! Finds the snapshots under some folders, and gathers their files by table.
//!
//! Cassandra keeps one in `KEYSPACE/TABLE-ID/snapshots/TAG`, with a schema.cql and a manifest.json that lists its files. A
//! copy of such a folder may lie anywhere. A node with several data folders has those two files in only one of them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use cql::ddl::SYSTEM_KEYSPACES;
use cql::syntax::ast::Joined;
use uuid::Uuid;

use crate::definition::Definition;
use crate::manifest::{self, MANIFEST};
use crate::sstable::Sstable;

pub const SCHEMA: &str = "schema.cql";

pub struct Source {
    pub definition: Definition,
    /// None of a view, whose rows the server makes from its base's.
    pub sstables: Vec<Sstable>,
}

/// One that has SSTables, a schema or a manifest.
pub struct Folder {
    pub path: PathBuf,
    /// Its path without links.
    real: PathBuf,
    pub files: BTreeSet<String>,
    sstables: BTreeSet<Sstable>,
    /// Set if it lies where Cassandra put it.
    tag: Option<String>,
    /// `KEYSPACE/TABLE-ID`, if it is or lies in such a folder, and that id.
    home: Option<(PathBuf, Uuid)>,
}

/// In order of name. What is left out is told of.
pub fn sources(roots: &[PathBuf], tag: Option<&str>) -> Result<Vec<Source>> {
    let mut found = Vec::new();
    for root in roots {
        let path = root.canonicalize().with_context(|| format!("cannot read {}", root.display()))?;
        walk(&path, &mut BTreeSet::new(), found.push_mut(Vec::new()))?;
    }
    let mut seen = BTreeSet::new();
    let (system, folders): (Vec<_>, Vec<_>) =
        found.iter().flatten().filter(|it| seen.insert(&it.real)).partition(|it| it.is_of_system());
    let tag = choose_tag(&folders, tag)?;
    let is_chosen = |folder: &Folder| {
        !folder.is_of_system() && if folder.tag.is_some() { folder.tag == tag } else { !folder.is_live() }
    };
    let (chosen, others): (Vec<_>, Vec<_>) = folders.into_iter().partition(|it| is_chosen(it));
    for (root, its) in roots.iter().zip(&found) {
        // As one of `data/*` is.
        let is_of_system = !chosen.is_empty() && !its.is_empty() && its.iter().all(Folder::is_of_system);
        let called = tag.as_ref().map(|tag| format!(" called {tag}")).unwrap_or_default();
        ensure!(
            is_of_system || its.iter().any(is_chosen),
            "there is no snapshot{called} of a user's table in {}. Take one with `nodetool snapshot`",
            root.display()
        );
    }
    let sources = gather(&chosen)?;

    if !system.is_empty() {
        eprintln!("note: Cassandra's own keyspaces are left out, and with them its roles and permissions");
    }
    let homes = |folders: &[&Folder]| BTreeSet::from_iter(folders.iter().filter_map(|it| Some(it.home.clone()?.0)));
    for home in homes(&others).difference(&homes(&chosen)) {
        eprintln!("note: {} is left out, since it is not in the snapshot", home.display());
    }
    Ok(sources)
}

fn walk(path: &Path, seen: &mut BTreeSet<PathBuf>, found: &mut Vec<Folder>) -> Result<()> {
    let list =
        || anyhow::Ok((path.canonicalize()?, fs::read_dir(path)?.map(|it| Ok(it?.path())).collect::<Result<_>>()?));
    let (real, entries): (_, BTreeSet<_>) = list().with_context(|| format!("cannot read {}", path.display()))?;
    if !seen.insert(real.clone()) {
        return Ok(());
    }
    let home = path
        .ancestors()
        .take(3)
        .find_map(|it| Some((it.to_owned(), Uuid::try_parse(name(it).rsplit_once('-')?.1).ok()?)));
    let is_tagged = home.as_ref().is_some_and(|(home, _)| path.parent() == Some(&home.join("snapshots")));
    let is_of_table =
        home.as_ref().is_some_and(|(home, _)| path != home.join("snapshots")) || entries.contains(&path.join(SCHEMA));

    let mut files = BTreeSet::new();
    // Among a table's files, a hidden folder has those of an index, which is made anew.
    for entry in entries.iter().filter(|entry| !(is_of_table && name(entry).starts_with('.'))) {
        match entry.metadata() {
            Ok(metadata) if metadata.is_dir() => walk(entry, seen, found)?,
            Ok(_) => files.extend((!name(entry).starts_with('.')).then(|| name(entry).to_owned())),
            // A running Cassandra has just compacted it away.
            Err(error) if error.kind() == ErrorKind::NotFound && !entry.is_symlink() => {}
            Err(error) => bail!("cannot read {}: {error}", entry.display()),
        }
    }
    let sstables = files.iter().filter_map(|file| Sstable::of_file(path, file)).collect();
    let folder = Folder { path: path.into(), real, files, sstables, tag: is_tagged.then(|| name(path).into()), home };
    if !folder.sstables.is_empty() || folder.has(SCHEMA) || folder.has(MANIFEST) && folder.home.is_some() {
        found.push(folder);
    }
    Ok(())
}

fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn choose_tag(folders: &[&Folder], wanted: Option<&str>) -> Result<Option<String>> {
    let tags = BTreeSet::from_iter(folders.iter().filter_map(|folder| folder.tag.as_deref()));
    match wanted {
        Some(tag) if !tags.is_empty() && !tags.contains(tag) => {
            bail!("no snapshot is called {tag}. There are: {}", Joined(&tags))
        }
        None if tags.len() > 1 => bail!("there are several snapshots. Choose one with --tag: {}", Joined(&tags)),
        _ => Ok(wanted.or(tags.first().copied()).map(String::from)),
    }
}

fn gather(folders: &[&Folder]) -> Result<Vec<Source>> {
    let (mut sources, mut names, mut by_table) = (BTreeMap::new(), BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
    // Those with a schema come first, and tell the others' table by its id.
    let (described, rest): (Vec<&Folder>, Vec<_>) = folders.iter().copied().partition(|folder| folder.has(SCHEMA));
    for folder in described.into_iter().chain(rest) {
        let name = if folder.has(SCHEMA) {
            let definition = Definition::read(&folder.path.join(SCHEMA))?;
            let (name, path) = (definition.name.clone(), definition.path.clone());
            if let Some((defined, id)) = definition.id.zip(folder.id()) {
                ensure!(defined == id, "{} has the id {defined}, but lies in the folder of table {id}", path.display());
            }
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
            by_table.entry(name).or_default().push(folder);
            source.sstables.extend(folder.sstables.iter().cloned());
        }
    }
    by_table.values().try_for_each(|folders| manifest::check(folders))?;
    Ok(sources.into_values().collect())
}

impl Folder {
    pub fn has(&self, file: &str) -> bool {
        self.files.contains(file)
    }

    pub fn id(&self) -> Option<Uuid> {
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
}
