//! A clustering restriction without a partition key, or past a skipped column, reads little more than it returns.

use model::types::Bound::Bytes;

use crate::client::{Client, int_list};

const SERIES: u32 = 20;
const MINUTES: i32 = 1_440;

/// The rows returned and the rows read. The tombstone warning tells the second.
fn returned_and_read(client: &mut Client, text: &str) -> (u32, u32) {
    let answer = client.run(text);
    let read = answer.warnings.iter().find_map(|warning| warning.strip_prefix("Read ")?.split(' ').next());
    (answer.rows, read.expect("a warning").parse().unwrap())
}

#[test]
fn one_hour_of_every_series_reads_about_one_hour_of_rows() {
    for key in ["(series), second", "(site), series, second"] {
        let mut client =
            Client::new(&[&format!("CREATE TABLE t (site int, series int, second int, v int, PRIMARY KEY ({key}))")]);
        let site = if key.contains("site") { "site = 0 AND" } else { "" };
        // A tombstone lies between each two minutes, so that every one of these reads warns.
        for series in 0..SERIES {
            for (write, first) in [("UPDATE t SET v = 1", 0), ("DELETE FROM t", 30)] {
                let seconds = int_list((0..MINUTES).map(|minute| minute * 60 + first));
                let values = [Bytes(&series.to_be_bytes()), Bytes(&seconds)];
                client.bind(&format!("{write} WHERE {site} series = ? AND second IN ?"), &values).unwrap();
            }
        }
        let hour = format!("SELECT * FROM t WHERE {site} second >= 36000 AND second < 39600");
        let backwards = format!("{hour} ORDER BY series DESC");
        for place in ["a memtable", "an SSTable"] {
            for text in [&hour, &backwards].into_iter().take(if site.is_empty() { 1 } else { 2 }) {
                let (returned, read) = returned_and_read(&mut client, &format!("{text} ALLOW FILTERING"));
                assert_eq!(returned, SERIES * 60);
                assert!(read <= SERIES * 70, "{text} read {read} rows of {place}");
            }
            client.run("ADMIN FLUSH");
        }
    }
}
