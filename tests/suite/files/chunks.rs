//! Files read a chunk at a time.

use std::path::Path;

use efh::prelude::*;
use efh::{ErrorKind, Result, Svmlight};

use crate::files::{file, gzip, idx, npy, rows, values};
use crate::memory::with_peak;

type Whole = fn(&Path) -> Result<Dataset>;
type Streamed = fn(&Path, usize) -> Result<Chunks<'static>>;

/// A file of each format, with its two readers.
fn files(rows: usize) -> Vec<(Vec<u8>, Whole, Streamed)> {
    let lines = |line: fn(usize) -> String| (0..rows).map(line).collect::<String>().into_bytes();
    let csv = lines(|row| format!("{}.5,{},{}\n", row % 7, ["cat", "NA", "dog"][row % 3], row % 2));
    let svmlight = lines(|row| format!("1 qid:3 {}:2.5 9:{} # a note\n", row % 8, row % 3));
    let body: Vec<u8> = (0..3 * rows).map(|cell| (cell % 251) as u8).collect();
    vec![
        (
            [b"a,b,c\n", &csv[..]].concat(),
            |path| Dataset::from_csv(path),
            |path, n| Chunks::from_csv(path, n),
        ),
        (
            svmlight,
            |path| Ok(Svmlight::new(10, 0).read(path)?.0),
            |path, n| Svmlight::new(10, 0).chunks(path, n),
        ),
        (
            idx(0x08, &[rows as u32, 3], &body),
            |path| Dataset::from_idx(path),
            |path, n| Chunks::from_idx(path, n),
        ),
        (
            npy("'|u1'", false, &format!("({rows}, 3)"), &body),
            |path| Dataset::from_npy(path),
            |path, n| Chunks::from_npy(path, n),
        ),
    ]
}

fn collected(chunks: &Chunks<'_>) -> Result<Vec<Dataset>> {
    chunks.iter().collect()
}

#[test]
fn chunks_joined_are_the_whole_file_on_every_pass() -> Result<()> {
    for (bytes, whole, streamed) in files(12) {
        for file in [file(&bytes), file(gzip(&bytes))] {
            let expected = values(&whole(file.path())?);
            for size in [1, 4, 5, 12, 13] {
                let stream = streamed(file.path(), size)?;
                for _ in 0..2 {
                    let chunks: Vec<_> = collected(&stream)?.iter().map(values).collect();
                    assert_eq!(chunks, expected.chunks(size).collect::<Vec<_>>());
                }
            }
            assert_eq!(streamed(file.path(), 0).unwrap_err().kind(), ErrorKind::Setting);
        }
    }
    Ok(())
}

#[test]
fn ten_times_the_rows_need_the_same_memory() {
    for encode in [<[u8]>::to_vec, |bytes: &[u8]| gzip(bytes)] {
        let peaks = |rows| {
            files(rows).into_iter().map(move |(bytes, _, streamed)| {
                let file = file(encode(&bytes));
                let count =
                    |chunks: Chunks<'_>| chunks.iter().map(|chunk| chunk.unwrap().rows()).sum::<usize>();
                let (read, peak) = with_peak(|| count(streamed(file.path(), 100).unwrap()));
                assert_eq!(read, rows);
                peak
            })
        };
        // The first use of the threads allocates.
        peaks(100).for_each(drop);
        for (few, many) in peaks(2000).zip(peaks(20_000)) {
            // Keeping even one byte for each further row would take 18,000.
            assert!(few.abs_diff(many) < 1000, "{few} and {many} bytes");
        }
    }
}

#[test]
fn f2_the_last_line_settles_labels_and_the_decimal_mark_for_the_first_chunk() -> Result<()> {
    let table = file("pet;size;legs\nfox;1,250;4\nfox;2;2\nCat;0,5;many\n");
    assert_eq!(Chunks::from_csv(&table, 1).unwrap_err().line(), Some(4));
    let chunks = collected(&Csv::new().categories(["legs"]).chunks(&table, 1)?)?;
    assert_eq!(
        chunks.iter().flat_map(rows).collect::<Vec<_>>(),
        [[1.0, 1.25, 1.0], [1.0, 2.0, 0.0], [0.0, 0.5, 2.0]]
    );
    for chunk in chunks {
        assert_eq!(chunk.names().unwrap(), ["pet", "size", "legs"]);
        assert_eq!(chunk.labels(0).unwrap(), ["Cat", "fox"]);
        assert_eq!(chunk.labels(2).unwrap(), ["2", "4", "many"]);
    }
    Ok(())
}

#[test]
fn f3_a_chunk_of_svmlight_has_the_given_width_and_first_index() -> Result<()> {
    let set = file("1 0:7 4:7\n0 1:2 3:1\n");
    assert_eq!(rows(&collected(&Svmlight::new(5, 0).chunks(&set, 1)?)?[1]), [[0.0, 2.0, 0.0, 1.0, 0.0]]);
    Ok(())
}

#[test]
fn dropped_rows_do_not_shorten_a_chunk() -> Result<()> {
    let table = file("a,b,c\n1,2,\nNA,3,\n4,5,\n6,7,\nNA,8,\n");
    let chunks = collected(&Csv::new().without(["c"]).drop_incomplete_rows().chunks(&table, 2)?)?;
    assert_eq!(chunks.iter().map(rows).collect::<Vec<_>>(), [vec![[1.0, 2.0], [4.0, 5.0]], vec![[6.0, 7.0]]]);
    Ok(())
}

#[test]
fn an_error_has_its_place_in_the_file_and_ends_the_pass() -> Result<()> {
    let floats: Vec<u8> = [1.0, 2.0, 3.0, f32::INFINITY, 5.0].iter().flat_map(|x| x.to_le_bytes()).collect();
    let (csv, svmlight) = (file("a\n1\n2\n3\ninf\n5\n"), file("1\n\n2\n3\n4 9:1\n5\n"));
    let array = file(npy("'<f4'", false, "(5,)", &floats));
    for (stream, file, line, row) in [
        (Chunks::from_csv(&csv, 2)?, &csv, Some(5), None),
        (Svmlight::new(2, 1).chunks(&svmlight, 2)?, &svmlight, Some(5), None),
        (Chunks::from_npy(&array, 2)?, &array, None, Some(3)),
    ] {
        let [Ok(_), Err(error)] = &stream.iter().collect::<Vec<_>>()[..] else { panic!("{file:?}") };
        assert_eq!((error.file(), error.line(), error.row()), (Some(file.path()), line, row));
    }
    Ok(())
}

#[test]
fn a_file_that_changes_between_passes_is_refused() -> Result<()> {
    let table = file("pet\ncat\n");
    let stream = Chunks::from_csv(&table, 5)?;
    std::fs::write(&table, "pet\nant\ncat\n").unwrap();
    assert!(collected(&stream).unwrap_err().cause().contains("changed"));
    Ok(())
}

#[test]
fn fortran_order_is_refused_unless_it_makes_no_difference() -> Result<()> {
    let error = Chunks::from_npy(file(npy("'|u1'", true, "(2, 2)", &[1, 2, 3, 4])), 1).unwrap_err();
    assert!(error.remedy().contains("ascontiguousarray"), "{error}");
    let column = file(npy("'|u1'", true, "(2, 1)", &[3, 4]));
    assert_eq!(rows(&collected(&Chunks::from_npy(&column, 1)?)?[1]), [[4.0]]);
    Ok(())
}
