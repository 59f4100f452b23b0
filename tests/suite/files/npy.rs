//! npy files, built byte by byte from the format's description.

use efh::{Dataset, DatasetFiles, Error, ErrorKind, Result};

use crate::files::{file, gzip, npy, rows};

fn refusal(bytes: impl AsRef<[u8]>) -> Error {
    Dataset::from_npy(file(bytes)).unwrap_err()
}

#[test]
fn every_type_is_read_in_both_orders_and_both_byte_orders() -> Result<()> {
    // Each type's bytes, most significant first, for the value given and for one.
    let cases: [(&str, &[u8], f64, &[u8]); 13] = [
        ("b1", &[1], 1.0, &[1]),
        ("u1", &[0xfe], 254.0, &[1]),
        ("i1", &[0xfe], -2.0, &[1]),
        ("u2", &[0xff, 0], 65_280.0, &[0, 1]),
        ("i2", &[0xff, 0], -256.0, &[0, 1]),
        ("u4", &[0x80, 0, 0, 1], 2_147_483_649.0, &[0, 0, 0, 1]),
        ("i4", &[0xff, 0xff, 0xff, 0], -256.0, &[0, 0, 0, 1]),
        ("u8", &[0x80, 0, 0, 0, 0, 0, 0, 0], 2_f64.powi(63), &[0, 0, 0, 0, 0, 0, 0, 1]),
        ("i8", &[0xff, 0xff, 0xff, 0, 0, 0, 0, 0], -(2_f64.powi(40)), &[0, 0, 0, 0, 0, 0, 0, 1]),
        ("f2", &[0xfb, 0xff], -65_504.0, &[0x3c, 0]),
        ("f2", &[0, 1], 2_f64.powi(-24), &[0x3c, 0]),
        ("f4", &[0x3f, 0xc0, 0, 0], 1.5, &[0x3f, 0x80, 0, 0]),
        ("f8", &[0xc0, 0x04, 0, 0, 0, 0, 0, 0], -2.5, &[0x3f, 0xf0, 0, 0, 0, 0, 0, 0]),
    ];
    for (kind, bytes, value, one) in cases {
        let zero = &vec![0; one.len()][..];
        let orders =
            [(false, [zero, bytes, one, zero, zero, one]), (true, [zero, zero, bytes, zero, one, one])];
        for (is_fortran, elements) in orders {
            let little: Vec<u8> = elements.iter().flat_map(|bytes| bytes.iter().rev().copied()).collect();
            let mut files = vec![('>', elements.concat()), ('<', little)];
            files.extend((one.len() == 1).then(|| ('|', elements.concat())));
            for (mark, body) in files {
                let bytes = npy(&format!("'{mark}{kind}'"), is_fortran, "(2, 3)", &body);
                for file in [file(&bytes), file(gzip(&bytes))] {
                    let read = rows(&Dataset::from_npy(file)?);
                    assert_eq!(read, [[0.0, value, 1.0], [0.0, 0.0, 1.0]], "{mark}{kind} {is_fortran}");
                }
            }
        }
    }
    Ok(())
}

#[test]
fn a_vector_is_a_column_and_further_dimensions_are_flattened() -> Result<()> {
    let read =
        |is_fortran, shape, body: &[u8]| Dataset::from_npy(file(npy("'|u1'", is_fortran, shape, body)));
    assert_eq!(rows(&read(false, "(2,)", &[7, 8])?), [[7.0], [8.0]]);
    // The element at (i, j, k) is 100 i + 10 j + k.
    let expected = [[0.0, 1.0, 2.0, 10.0, 11.0, 12.0], [100.0, 101.0, 102.0, 110.0, 111.0, 112.0]];
    assert_eq!(
        rows(&read(false, "(2, 2, 3)", &[0, 1, 2, 10, 11, 12, 100, 101, 102, 110, 111, 112])?),
        expected
    );
    assert_eq!(
        rows(&read(true, "(2, 2, 3)", &[0, 100, 10, 110, 1, 101, 11, 111, 2, 102, 12, 112])?),
        expected
    );
    Ok(())
}

#[test]
fn later_versions_have_a_longer_length() -> Result<()> {
    let first = npy("'|u1'", false, "(1,)", &[9]);
    for version in [2, 3] {
        let bytes = [&first[..6], &[version, 0], &first[8..10], &[0, 0], &first[10..]].concat();
        assert_eq!(rows(&Dataset::from_npy(file(bytes))?), [[9.0]]);
    }
    Ok(())
}

#[test]
fn nan_is_missing_and_other_unfit_values_are_refused_in_place() -> Result<()> {
    let ending = |descr, last: &[u8]| npy(descr, false, "(2, 3)", &[&vec![0; 5 * last.len()], last].concat());
    for (descr, nan, infinity) in [
        ("'<f2'", &[0, 0x7e][..], &[0, 0x7c][..]),
        ("'<f4'", &f32::NAN.to_le_bytes(), &f32::INFINITY.to_le_bytes()),
        ("'<f8'", &f64::NAN.to_le_bytes(), &f64::NEG_INFINITY.to_le_bytes()),
    ] {
        let data = Dataset::from_npy(file(ending(descr, nan)))?;
        assert!(data.is_missing(1, 2) && data.missing_cells() == 1);
        let error = refusal(ending(descr, infinity));
        assert_eq!((error.kind(), error.row(), error.column()), (ErrorKind::Value, Some(1), Some(2)));
    }
    for descr in ["'<i8'", "'<u8'"] {
        let error = refusal(ending(descr, &((1_u64 << 53) + 1).to_le_bytes()));
        assert_eq!((error.kind(), error.row(), error.column()), (ErrorKind::Value, Some(1), Some(2)));
    }
    Ok(())
}

#[test]
fn arrays_of_other_things_get_a_remedy() {
    for descr in ["'|O'", "'<U3'", "'|S3'", "'<c16'", "'<f16'", "'<M8[ns]'", "[('a', '<f8'), ('b', '<i4')]"] {
        let error = refusal(npy(descr, false, "(1,)", &[0; 16]));
        assert!(error.kind() == ErrorKind::Format && error.remedy().contains("astype"), "{error}");
    }
    assert!(refusal(b"PK\x03\x04 an archive").cause().contains("npz"));
    for (shape, body) in [("()", &[1][..]), ("(0, 3)", &[]), ("(3, 0)", &[])] {
        assert_eq!(refusal(npy("'|u1'", false, shape, body)).kind(), ErrorKind::Shape, "{shape}");
    }
    assert_eq!(refusal(npy("'|u1'", false, "(1,)", &[1, 2])).kind(), ErrorKind::Format);
}
