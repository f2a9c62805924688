//! Any text gives a statement or an error.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| drop(cql::syntax::parse(text)));
