//! The disk dies at every write, sync and rename of a workload in turn, and again during recovery.

use std::time::Duration;

use helenus_storage::StorageError;
use model::schema::TableId;

use crate::generate::{Generator, TABLES};
use crate::node::{Node, World};
use crate::reference::{Query, Reference};
use crate::samples::put;

const MEMORY: usize = 192 << 10;

/// What has been acknowledged, and what the data is if the request under way took effect too.
#[derive(Default)]
struct Promises {
    acknowledged: Reference,
    attempted: Reference,
    /// The tag of each snapshot that was acknowledged, and what it holds.
    snapshots: Vec<(String, Reference)>,
}

impl Promises {
    fn attempt(
        &mut self,
        effect: impl Fn(&mut Reference),
        request: impl FnOnce() -> Result<(), StorageError>,
    ) -> Result<(), StorageError> {
        effect(&mut self.attempted);
        request().map(|()| effect(&mut self.acknowledged))
    }

    /// Checks a recovered node.
    fn check(&self, world: &World, node: &Node) -> Result<(), String> {
        let found = node.dump().map_err(|error| error.to_string())?;
        let shown = [&self.acknowledged, &self.attempted].into_iter().find(|reference| {
            let rows = |table| match world.tables.contains_key(&TableId(table)) {
                true => reference.read(&Query::everything(table), world.now()),
                false => Vec::new(),
            };
            (1..=TABLES).map(rows).eq(found.iter().cloned())
        });
        shown.ok_or("an acknowledged write is lost, or a write is there in part")?;
        Ok(())
    }
}

fn workload(
    world: &mut World,
    generator: &mut Generator,
    promises: &mut Promises,
    steps: u32,
) -> Result<(), StorageError> {
    let node = world.start()?;
    for step in 0..steps {
        let table = generator.random.u32(1..=TABLES);
        match generator.random.u32(..46) {
            0..28 => {
                let writes = generator.writes(world.now());
                promises.attempt(|reference| reference.write(&writes), || node.write(&writes))?;
            }
            28..32 => world.sim.advance(Duration::from_secs(2)),
            32..35 => node.store.flush(&[TableId(table)])?,
            35..37 => node.store.compact(TableId(table))?,
            37 => promises.attempt(|reference| reference.truncate(table), || node.store.truncate(TableId(table)))?,
            38 | 39 => {
                node.store.take_snapshot(&step.to_string(), &Vec::from_iter(world.tables.keys().copied()), ())?;
                promises.snapshots.push((step.to_string(), promises.acknowledged.clone()));
            }
            40 => {
                if let Some((tag, saved)) = promises.snapshots.last().cloned() {
                    promises.attempt(|reference| reference.restore(table, &saved), || node.restore(&tag, table))?;
                }
            }
            41 if step > steps / 2 => {
                // The schema log has it first, and so the next start does not name the table.
                world.tables.remove(&TableId(table));
                node.store.drop_tables(&[TableId(table)]);
            }
            42 => {
                if let Some((tag, _)) = promises.snapshots.pop() {
                    node.store.clear_snapshots(Some(&tag))?;
                }
            }
            43 => assert!(node.store.scrub(TableId(table))?.is_empty()),
            _ => (0..20).for_each(|_| world.sim.step()),
        }
    }
    node.store.close()
}

/// Crashes at operation `at`. Says whether the workload had that many.
fn crash(seed: u64, at: u64, planted: Option<&'static str>) -> Result<bool, String> {
    let (mut world, generator) = (World::new(seed, MEMORY), &mut Generator::new(seed));
    let promises = &mut Promises::default();
    planted.inspect(|ending| world.disk.ignore_syncs_of(ending));
    world.disk.fail_from(Some(at));
    // It fails at the crash, unless that only hit background work.
    let _ = workload(&mut world, generator, promises, 45);
    let crashed = world.disk.operations() == at;

    // Sometimes only the process dies, and the power goes later.
    let chance = &mut fastrand::Rng::with_seed(seed << 32 | at);
    if chance.u8(..4) > 0 {
        world.disk.lose_power(chance.u64(..));
    }
    world.disk.fail_from(Some(world.disk.operations() + chance.u64(..8)));
    drop(world.start());
    world.disk.fail_from(None);
    if chance.bool() {
        world.disk.lose_power(chance.u64(..));
    }

    let node = world.start().map_err(|error| error.to_string())?;
    promises.check(&world, &node)?;
    let is_of_a_table = |name: &str| world.tables.keys().any(|id| name.starts_with(&format!("{}-", id.0)));
    if !world.files("sstables").iter().all(|path| is_of_a_table(&path.file_name().unwrap().to_string_lossy())) {
        return Err("a dropped table's files are left".into());
    }
    let shown = node.dump().map_err(|error| error.to_string())?;
    drop(node);
    world.disk.lose_power(chance.u64(..));
    let node = world.start().map_err(|error| error.to_string())?;
    if node.dump().map_err(|error| error.to_string())? != shown {
        return Err("what recovery showed was not durable".into());
    }

    // The recovered node takes writes, and keeps them.
    let writes = generator.writes(world.now());
    promises.acknowledged.write(&writes);
    promises
        .attempt(|reference| reference.write(&writes), || node.write(&writes))
        .map_err(|error| error.to_string())?;
    drop(node);
    world.disk.lose_power(chance.u64(..));
    let node = world.start().map_err(|error| error.to_string())?;
    promises.check(&world, &node)?;

    // Every snapshot that is listed is whole, and those that were acknowledged are listed and right.
    let listed = node.store.snapshot_tags().map_err(|error| error.to_string())?;
    if promises.snapshots.iter().any(|(tag, _)| !listed.contains(tag)) {
        return Err("a snapshot is lost".into());
    }
    for tag in listed {
        (1..=TABLES).try_for_each(|table| node.restore(&tag, table)).map_err(|error| error.to_string())?;
        let saved = promises.snapshots.iter().find(|(known, _)| *known == tag).map(|(_, saved)| saved.clone());
        saved.map_or(Ok(()), |saved| {
            Promises { acknowledged: saved.clone(), attempted: saved, snapshots: Vec::new() }.check(&world, &node)
        })?;
    }
    Ok(crashed)
}

#[test]
fn a_full_disk_fails_writes_loses_nothing_and_can_be_freed() {
    let mut filled = 0;
    for seed in crate::seeds(120) {
        let (mut world, generator) = (World::new(seed, MEMORY), &mut Generator::new(seed));
        let promises = &mut Promises::default();
        workload(&mut world, generator, promises, 0).unwrap();
        world.disk.limit_growth(Some(generator.random.usize(..150_000)));
        filled += u32::from(workload(&mut world, generator, promises, 200).is_err());

        world.disk.limit_growth(Some(0));
        let node = world.start().unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        assert_eq!(promises.check(&world, &node), Ok(()), "seed {seed}");
        let writes = generator.writes(world.now());
        node.write(&writes).unwrap_err();
        assert!(node.store.trouble().is_some(), "seed {seed}");

        world.disk.limit_growth(None);
        node.store.flush(&[TableId(1), TableId(2)]).unwrap();
        promises.acknowledged.write(&writes);
        promises.attempt(|reference| reference.write(&writes), || node.write(&writes)).unwrap();
        assert!(node.store.trouble().is_none(), "seed {seed}");
        drop(node);
        world.disk.lose_power(seed);
        assert_eq!(promises.check(&world, &world.start().unwrap()), Ok(()), "seed {seed}");
    }
    assert!(filled >= 20, "only {filled} disks filled");
}

/// Gives the number of crashes survived.
fn crash_everywhere(seed: u64, planted: Option<&'static str>) -> Result<u64, String> {
    let mut at = 0;
    while crash(seed, at, planted).map_err(|fault| format!("seed {seed}, crash at operation {at}: {fault}"))? {
        at += 1;
    }
    Ok(at)
}

#[test]
fn no_crash_loses_an_acknowledged_write() {
    for seed in crate::seeds(4) {
        let crashes = crash_everywhere(seed, None).unwrap();
        assert!(crashes > 80, "seed {seed} has only {crashes} operations");
    }
}

/// Many workloads with a few crashes each, where the test above has few with all.
#[test]
fn no_crash_at_a_random_moment_loses_an_acknowledged_write() {
    for seed in crate::seeds(20) {
        let mut random = fastrand::Rng::with_seed(seed);
        for at in [(); 5].map(|()| random.u64(..200)) {
            assert_eq!(crash(seed, at, None).map(drop), Ok(()), "seed {seed}, crash at operation {at}");
        }
    }
}

#[test]
fn a_node_starts_on_a_full_disk_with_more_in_its_log_than_it_would_keep_in_memory() {
    let mut world = World::new(0, 16 << 20);
    let node = world.start().unwrap();
    (0..2000).for_each(|number| node.write(&put(1, number, 1, 1000)).unwrap());
    drop(node);
    world.disk.limit_growth(Some(0));
    world.memory = 2 << 20;
    assert_eq!(world.start().unwrap().dump().unwrap()[0].len(), 2000);
}

#[test]
fn a_missing_sync_is_caught() {
    for ending in [".log", ".sst", "manifest.new", "/commitlog", "/sstables", "/data", "contents.new"] {
        assert!((0..4).any(|seed| crash_everywhere(seed, Some(ending)).is_err()), "syncs of {ending} seem needless");
    }
}
