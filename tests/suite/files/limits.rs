//! Input past a limit, and headers that claim more than their files hold, are refused in little memory.

use std::fmt::Debug;

use efh::ErrorKind::{self, Format, Limit};
use efh::prelude::*;
use efh::{Result, Svmlight};

use crate::files::{file, gzip, idx, npy};
use crate::memory::with_peak;

const MIB: usize = 1 << 20;

#[track_caller]
fn assert_refused<T: Debug>(kind: ErrorKind, mebibytes: usize, read: impl FnOnce() -> Result<T>) {
    let (result, peak) = with_peak(read);
    let error = result.unwrap_err();
    assert!(error.kind() == kind && peak < mebibytes * MIB, "{peak} bytes, {error:?}");
}

#[test]
fn a_file_past_the_size_limit_is_refused_by_each_reader() {
    let huge = file("");
    huge.as_file().set_len((1 << 30) + 1).unwrap();
    assert_refused(Limit, 1, || Dataset::from_csv(&huge));
    assert_refused(Limit, 1, || Dataset::from_idx(&huge));
    assert_refused(Limit, 1, || Dataset::from_npy(&huge));
    assert_refused(Limit, 1, || Svmlight::new(1, 0).read(&huge));
}

#[test]
fn chunks_have_no_limit_on_the_size() -> Result<()> {
    let huge = file(idx(0x08, &[1 << 20, 1025], &[]));
    huge.as_file().set_len(12 + (1025 << 20)).unwrap();
    assert_eq!(Chunks::from_idx(&huge, 10)?.iter().next().unwrap()?.rows(), 10);
    Ok(())
}

#[test]
fn a_gzip_bomb_is_refused_whatever_its_trailer_says() {
    let member = gzip(vec![b'0'; MIB]);
    // The trailer gives the last member's size alone.
    let bomb = file(member.repeat(1025));
    assert_refused(Limit, 1, || Dataset::from_csv(&bomb));

    // Within the limit, the same members are measured, and found to be one too few.
    let images = file([gzip(idx(0x08, &[200, 1 << 20], &[])), member.repeat(199)].concat());
    assert_refused(Format, 1, || Dataset::from_idx(&images));

    let claiming = |members| {
        let bytes = member.repeat(members);
        file([&bytes[..bytes.len() - 4], &[0xff; 4]].concat())
    };
    // A trailer that claims more than the limit is only damage.
    for damaged in [claiming(100), claiming(2)] {
        assert_refused(Format, 1, || Dataset::from_csv(&damaged));
    }
}

#[test]
fn a_header_cannot_claim_more_than_the_file_holds() {
    for encode in [<[u8]>::to_vec, |bytes: &[u8]| gzip(bytes)] {
        for (rows, columns) in [(1, 100), (1, 1 << 24), (u32::MAX, 1000)] {
            let array = file(encode(&idx(0x0e, &[rows, columns], &[0; 64])));
            assert_refused(Format, 1, || Dataset::from_idx(&array));
            assert_refused(Format, 1, || Chunks::from_idx(&array, 1));
            let array = file(encode(&npy("'<f8'", false, &format!("({rows}, {columns})"), &[0; 64])));
            assert_refused(Format, 1, || Dataset::from_npy(&array));
            assert_refused(Format, 1, || Chunks::from_npy(&array, 1));
        }
    }
}

#[test]
fn a_hostile_npy_header_is_refused() {
    assert_refused(Limit, 1, || Dataset::from_npy(file(b"\x93NUMPY\x02\x00\xff\xff\xff\xff{")));
    let nested = |open: &str, close: &str| format!("{}1{}", open.repeat(4000), close.repeat(4000));
    let overflowing =
        ["(4294967296, 4294967296)", "(0, 4294967296, 4294967296)", "(0x100000000, 0x100000000)", "(1+1,)"];
    let shapes = [nested("(", ")"), nested("[", "]"), nested("{", "}")];
    for shape in shapes.iter().map(String::as_str).chain(overflowing) {
        let array = file(npy("'|u1'", false, shape, &[0, 0]));
        assert_refused(Format, 1, || Dataset::from_npy(&array));
    }
}

#[test]
fn a_row_has_a_limit_on_its_cells_and_its_length() {
    let (wide, long) = (file(",".repeat(1_000_000)), file(gzip(vec![b','; MIB]).repeat(33)));
    assert_refused(Limit, 4, || Dataset::from_csv(&wide));
    // A buffer that doubles holds its old and its new room at once.
    assert_refused(Limit, 50, || Chunks::from_csv(&long, 1));
    assert_refused(Limit, 50, || Svmlight::new(1, 0).chunks(&long, 1));
    let line = format!("{}\n", "x".repeat(MIB));
    let open_quote = file([gzip("a\n\""), gzip(line).repeat(33)].concat());
    assert_refused(Limit, 60, || Dataset::from_csv(&open_quote));
}

#[test]
fn a_quote_that_only_another_delimiter_leaves_open_is_no_limit() -> Result<()> {
    let rows = format!("2,{}\n", "x".repeat(MIB));
    let table = file([gzip("n,text\n1,\"a;\"\n"), gzip(rows).repeat(33)].concat());
    assert_eq!(Dataset::from_csv(&table)?.rows(), 34);
    Ok(())
}

#[test]
fn a_small_file_cannot_ask_for_a_huge_table() {
    let (commas, short_rows) = (",".repeat(20_000), "1,1\n".repeat(20_000));
    let names: String = (0..20_000).map(|column| format!(",x{column}")).collect();
    for text in [format!("x{names}\n{short_rows}"), format!("1,1{commas}\n{commas},1\n{short_rows}")] {
        let table = file(text);
        assert_refused(Format, 10, || Dataset::from_csv(&table));
    }
    let index = file("1 4000000000:1\n");
    assert_refused(ErrorKind::Shape, 1, || Svmlight::new(1 << 24, 1).read(&index));
    assert_refused(Limit, 1, || Svmlight::new(4_000_000_000, 1).read(&index));
}

#[test]
fn a_chunk_has_a_limit_on_its_cells_and_its_labels() -> Result<()> {
    let (table, array) = (file("1,2\n"), file(idx(0x08, &[1, 2], &[1, 2])));
    for rows in [(1 << 26) + 1, usize::MAX] {
        assert_refused(Limit, 1, || Chunks::from_csv(&table, rows));
        assert_refused(Limit, 1, || Chunks::from_idx(&array, rows));
    }
    let people = file((0..=100_001).map(|person| format!("a,p{person}\n")).collect::<String>());
    let error = Csv::new().header(true).chunks(&people, 10).unwrap_err();
    assert_eq!((error.kind(), error.column()), (Limit, Some(1)));
    assert_eq!(Csv::new().without(["p0"]).chunks(&people, 10)?.iter().next().unwrap()?.rows(), 10);
    Ok(())
}
