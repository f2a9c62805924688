use std::io::{BufReader, Read};

use super::*;

const USUAL: Dialect = Dialect::USUAL;

/// Each record as its line and its fields, with quoted ones in angle brackets, or as its fault.
fn read(text: &[u8], dialect: Dialect) -> Vec<String> {
    // Every line break is cut by the end of a buffer.
    let mut reader = Reader::new(BufReader::with_capacity(1, text), dialect, false);
    let (mut record, mut records) = (Record::default(), Vec::new());
    while reader.read(&mut record).unwrap() {
        let show = |field: Field| if field.is_quoted { format!("<{}>", field.text) } else { field.text.into() };
        let fields = record.fields().map(|fields| fields.map(show).collect::<Vec<_>>().join("|"));
        records.push(format!("{} {}", record.line, fields.unwrap_or_else(|fault| fault[..15].into())));
    }
    records
}

#[test]
fn reads_what_cqlsh_and_spreadsheets_write() {
    assert_eq!(read(b"\xef\xbb\xbfa,b\r\n\n\"c\r\nd\",\"\"\re,", USUAL), ["1 a|b", "2 ", "3 <c\r\nd>|<>", "5 e|"]);
    let quotes = br#"\"a\","b,\"","c""d" ,5" disk,C:\data\\x,e\,f\"#;
    assert_eq!(read(quotes, USUAL), [r#"1 "a"|<b,">|<c"d>|5" disk|C:\data\x|e,f\"#]);
    assert_eq!(read(br#""a\";\\b"#, Dialect { delimiter: b';', escape: None, ..USUAL }), [r"1 <a\>|\\b"]);
}

#[test]
fn a_fault_spoils_only_its_record() {
    let expected = ["1 text follows a ", "2 it is not UTF-8", "3 é", "4 a quote is neve"];
    assert_eq!(read(b"\"a\"b,c\n\xc3,\xa9\n\xc3\xa9\n\"d\ne\n", USUAL), expected);
}

#[test]
fn any_short_text_comes_back() {
    let alphabet = ["", "n", ".", ",", "\"", "\\", "\r", "\n", " ", BYTE_ORDER_MARK];
    for dialect in [USUAL, Dialect { escape: None, ..USUAL }] {
        for number in 0..1000 {
            let text = [number / 100, number / 10 % 10, number % 10].map(|digit| alphabet[digit]).concat();
            let mut file = String::new();
            dialect.write_value(&text, "n", &mut file);
            let mut record = Record::default();
            assert!(Reader::new(file.as_bytes(), dialect, true).read(&mut record).unwrap(), "{file:?}");
            let [field] = record.fields().unwrap().collect::<Vec<_>>()[..] else { panic!("{file:?}") };
            assert!(field.text == text && !record.is_blank() && (field.is_quoted || text != "n"), "{file:?}");
        }
    }
}

#[test]
fn nothing_is_taken_after_the_end_mark() {
    let mut input = &b"a\r\n\\.\r\nSELECT"[..];
    let (mut reader, mut record) = (Reader::new(&mut input, USUAL, true), Record::default());
    assert_eq!([(); 3].map(|()| reader.read(&mut record).unwrap()), [true, false, false]);
    assert_eq!(input, b"SELECT");
}

#[test]
fn a_row_has_a_greatest_length() {
    let endless = BufReader::with_capacity(1 << 20, b"a\n\"".chain(std::io::repeat(b'x')));
    let (mut reader, mut record) = (Reader::new(endless, USUAL, false), Record::default());
    assert!(reader.read(&mut record).unwrap());
    assert!(reader.read(&mut record).unwrap_err().to_string().starts_with("The row at line 2 is over 64 MiB"));
}

#[test]
fn rows_are_skipped_up_to_a_mark_outside_quotes() {
    let mut input = &b"1,\"a\n.\n\\.\nb\"\n.\nSELECT"[..];
    Reader::new(&mut input, USUAL, true).skip_rest().unwrap();
    assert_eq!(input, b"SELECT");
}

#[test]
fn a_row_has_a_greatest_width() {
    let text = ",".repeat(100_000) + "\na";
    assert_eq!(read(text.as_bytes(), USUAL), ["1 it has over 16,", "2 a"]);
    let mut record = Record::default();
    Reader::new(text.as_bytes(), USUAL, false).read(&mut record).unwrap();
    assert_eq!(record.width(), 16_384);
}
