//! The requests that speed is judged on allocate nothing here, once a session's buffers have grown to fit them.

use futures_util::FutureExt;
use helenus_query::{Interrupt, Outcome, Pace, Request, Session};
use model::request::{BatchEntry, BatchKind, ColumnSpec, Parameters, ResultSink, StatementRef};
use model::types::Bound::{self, Bytes};

use crate::client::{Client, ONE, TWO, int_list};

/// A read makes its list of cursors, copies a small partition out from under the memtable's lock, and in reverse
/// notes where the entries of a run start.
const BY_STORAGE: u64 = 4;

#[derive(Default)]
struct RowCount(u32);

impl ResultSink for RowCount {
    fn begin(&mut self, _columns: &[ColumnSpec], _prepared_id: Option<&[u8; 16]>) {}

    fn cell(&mut self, _value: Option<&[u8]>) {}

    fn finish(&mut self, rows: u32, _paging_state: Option<&[u8]>) {
        self.0 = rows;
    }

    fn warn(&mut self, _warning: String) {}
}

/// The allocations and rows of the second run of a request.
fn measure(
    client: &mut Client,
    values: &[Bound],
    run: impl Fn(&mut Session, Request, &mut RowCount) -> Result<Outcome, Interrupt>,
) -> (u64, u32) {
    let parameters = &Parameters { values, page_size: Some(5_000), ..Parameters::default() };
    let (request, mut rows) = (Request { parameters, pace: Pace::Inline, tag: 0, arrived: None }, RowCount::default());
    let [_, second] = [(); 2].map(|()| {
        let counted = allocation_counter::measure(|| drop(run(&mut client.session, request, &mut rows).unwrap()));
        client.written().unwrap();
        counted.count_total
    });
    (second, rows.0)
}

#[test]
fn the_fast_path_allocates_nothing() {
    let mut client = Client::new(&[
        "CREATE TABLE point (k text PRIMARY KEY, a blob, b int)",
        "CREATE TABLE series (k int, c int, a blob, PRIMARY KEY (k, c))",
    ]);
    client.bind("UPDATE series SET a = 0x01 WHERE k = 1 AND c IN ?", &[Bytes(&int_list(0..100))]).unwrap();
    let text = Bytes(b"some bytes");
    for (statement, values, rows) in [
        ("INSERT INTO point (k, a, b) VALUES (?, ?, ?)", &[text, text, ONE][..], 0),
        ("SELECT * FROM point WHERE k = ?", &[text], 1),
        ("SELECT * FROM series WHERE k = ? AND c = ?", &[ONE, TWO], 1),
        ("SELECT c, a FROM series WHERE k = ? AND c >= ? LIMIT 50", &[ONE, TWO], 50),
        ("SELECT c, a FROM series WHERE k = ? AND c > ? ORDER BY c DESC LIMIT 50", &[ONE, TWO], 50),
    ] {
        let id = client.prepare(statement).id;
        let (allocations, answered) = measure(&mut client, values, |session, request, sink| {
            session.execute(&id, request, sink).now_or_never().unwrap()
        });
        assert_eq!(answered, rows, "{statement}");
        assert!(allocations <= if rows > 0 { BY_STORAGE } else { 0 }, "{allocations} in {statement}");
    }

    let id = client.prepare("INSERT INTO series (k, c, a) VALUES (?, ?, ?)").id;
    let entries = vec![BatchEntry { statement: StatementRef::Prepared(&id), values: 0..3 }; 10];
    let batch = |session: &mut Session, request: Request, sink: &mut RowCount| {
        session.batch(BatchKind::Logged, &entries, request, sink).now_or_never().unwrap()
    };
    assert_eq!(measure(&mut client, &[TWO, ONE, text], batch), (0, 0));
}
