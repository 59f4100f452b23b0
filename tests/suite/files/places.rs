//! Files that are pipes, links or devices, and names that promise another format.

use std::fs;

use efh::nalgebra::DMatrix;
use efh::prelude::*;
use efh::{ErrorKind, Result, Svmlight};

use crate::common::refusal;
use crate::files::{file, gzip, npy, rows};

#[test]
fn f15_svmlight_rows_may_have_several_labels_or_none() -> Result<()> {
    let (format, posts) = (Svmlight::new(2, 1), file("1,3 2:1\n 1:4\n2 1:1\n"));
    let ((data, single), (_, all)) = (format.read(&posts)?, format.read_multilabel(&posts)?);
    assert_eq!(rows(&data), [[0.0, 1.0], [4.0, 0.0], [1.0, 0.0]]);
    assert_eq!(all, [vec![1.0, 3.0], vec![], vec![2.0]]);
    assert_eq!(format!("{single:?}"), "[NaN, NaN, 2.0]");
    assert_eq!(format.chunks(&posts, 2)?.iter().count(), 2);
    Ok(())
}

#[test]
fn f15_gzip_may_be_padded_with_zeros() -> Result<()> {
    let padded = file([gzip("a\n1\n"), vec![0; 100_000], gzip("2\n"), vec![0; 3]].concat());
    assert_eq!(rows(&Dataset::from_csv(&padded)?), [[1.0], [2.0]]);
    let array = file([gzip(npy("'|u1'", false, "(1, 2)", &[3, 4])), vec![0; 512]].concat());
    assert_eq!(rows(&Dataset::from_npy(&array)?), [[3.0, 4.0]]);
    refusal(
        Dataset::from_csv(file([gzip("a\n1\n"), b"\0\0junk after it".to_vec()].concat())),
        ErrorKind::Format,
    );
    Ok(())
}

#[cfg(unix)]
#[test]
fn f15_f17_a_pipe_is_written_and_read_whole() -> Result<()> {
    use std::os::fd::AsRawFd;

    let data = Dataset::from_rows([[1.5, 2.0], [3.0, 4.0]])?;
    type Ways = (fn(&Dataset, &str) -> Result<()>, fn(&str) -> Result<Dataset>);
    let ways: [Ways; 2] = [
        (|data, path| data.write_csv(path), |path| Dataset::from_csv(path)),
        (|data, path| data.write_npy(path), |path| Dataset::from_npy(path)),
    ];
    for (write, read) in ways {
        let (reader, writer) = std::io::pipe()?;
        let [source, sink] =
            [reader.as_raw_fd(), writer.as_raw_fd()].map(|number| format!("/dev/fd/{number}"));
        write(&data, &sink)?;
        refusal(Chunks::from_csv(&source, 1), ErrorKind::Io);
        // Opening a pipe waits for a writer, and reading it for the last one to go.
        let read = std::thread::spawn(move || read(&source));
        drop(writer);
        assert_eq!(rows(&read.join().unwrap()?), rows(&data));
    }
    Ok(())
}

#[test]
fn f16_nothing_is_dropped_in_silence() -> Result<()> {
    let (out, weighted) = (file(""), Dataset::from_rows([[1.5], [2.5]])?.with_weights([2.0, 0.5])?);
    for outcome in [weighted.write_csv(&out), weighted.write_npy(&out)] {
        assert!(refusal(outcome, ErrorKind::Value).remedy().contains("weights_to_column"));
    }
    weighted.weights_to_column("weight")?.write_csv(&out)?;
    assert_eq!(fs::read_to_string(&out)?, "column_0,weight\n1.5,2\n2.5,0.5\n");
    let read = Dataset::from_csv(&out)?.weights_from_column("weight")?;
    assert_eq!((read.weights(), rows(&read)), (weighted.weights(), rows(&weighted)));
    weighted.without_weights().write_npy(&out)?;

    DMatrix::from_row_slice(1, 2, &[0.5_f32, 1.0]).write_csv(&out)?;
    assert_eq!(fs::read_to_string(&out)?, "column_0,column_1\n0.5,1\n");

    let pets = Dataset::from_csv(file("insured,pet\nyes,cat\n"))?;
    assert_eq!(refusal(pets.write_npy(&out), ErrorKind::Value).column(), Some(1));
    pets.select_columns(["insured"])?.write_npy(&out)?;
    assert_eq!(rows(&Dataset::from_npy(&out)?), [[1.0]]);
    Ok(())
}

#[test]
fn what_is_written_raises_no_doubt_that_the_writer_could_spare() -> Result<()> {
    let out = file("");
    for text in ["state\nNY\n\"\"\nCA\n", "\"body height\"\n\"5 cm\"\n\"6 cm\"\n", "\"# a\",b\n1,2\n"] {
        let data = Dataset::from_csv(file(text))?;
        data.write_csv(&out)?;
        let read = Dataset::from_csv(&out)?;
        assert_eq!((read.names(), super::values(&read)), (data.names(), super::values(&data)), "{text:?}");
    }
    Ok(())
}

#[test]
fn f17_a_name_that_promises_another_format_is_refused() -> Result<()> {
    let (folder, data) = (tempfile::tempdir()?, Dataset::from_rows([[1]])?);
    for name in ["out.parquet", "out.csv.zst", "out.XLSX", "out.json.gz", "out.npy.bz2", "out.7z"] {
        let path = folder.path().join(name);
        refusal(data.write_csv(&path), ErrorKind::Setting);
        refusal(data.write_npy(&path), ErrorKind::Setting);
        assert!(!path.exists());
    }
    ["out", "out.txt", "out.csv.1", "out.gz"]
        .iter()
        .try_for_each(|name| data.write_csv(folder.path().join(name)))
}

#[cfg(unix)]
#[test]
fn f17_a_link_stays_and_its_target_is_written() -> Result<()> {
    use std::os::unix::fs::symlink;

    let (folder, data) = (tempfile::tempdir()?, Dataset::from_rows([[1]])?);
    let [first, second, target, circle] =
        ["a.csv", "b.csv", "c.csv", "d.csv"].map(|name| folder.path().join(name));
    [("b.csv", &first), ("c.csv", &second), ("d.csv", &circle)]
        .iter()
        .try_for_each(|(to, link)| symlink(to, link))?;
    data.write_csv(&first)?;
    assert!(first.is_symlink() && second.is_symlink());
    assert_eq!(fs::read_to_string(target)?, "column_0\n1\n");
    refusal(data.write_csv(&circle), ErrorKind::Io);
    Ok(())
}

/// It runs itself again, with its output going to a file and no usable temporary folder.
#[cfg(unix)]
#[test]
fn f17_standard_output_is_written_in_its_turn() -> Result<()> {
    if std::env::var_os("TMPDIR").is_some_and(|folder| folder == "/nowhere") {
        println!("before");
        Dataset::from_rows([[1]])?.with_names(["a;b"])?.write_csv("/dev/stdout")?;
        println!("after");
        return Ok(());
    }
    let (out, mut again) = (file(""), std::process::Command::new(std::env::current_exe()?));
    again
        .args(["f17_standard_output", "--nocapture"])
        .env("TMPDIR", "/nowhere")
        .stdout(out.reopen()?)
        .status()?;
    let printed = fs::read_to_string(&out)?;
    assert!(printed.contains("before\n\"a;b\"\n1\nafter\n"), "{printed}");
    Ok(())
}
