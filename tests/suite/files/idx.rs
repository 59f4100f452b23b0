//! idx files.

use efh::{Dataset, DatasetFiles, ErrorKind, Result};

use crate::files::{file, gzip, idx, rows};

#[test]
fn idx_files_of_every_type_are_read() -> Result<()> {
    let cases: [(u8, &[u8], f64); 6] = [
        (0x08, &[0xfe], 254.0),
        (0x09, &[0xfe], -2.0),
        (0x0b, &[0xff, 0x00], -256.0),
        (0x0c, &[0x01, 0, 0, 0x01], 16_777_217.0),
        (0x0d, &[0x3f, 0xc0, 0, 0], 1.5),
        (0x0e, &[0xc0, 0x04, 0, 0, 0, 0, 0, 0], -2.5),
    ];
    for (element, body, value) in cases {
        assert_eq!(rows(&Dataset::from_idx(file(idx(element, &[1], body)))?), [[value]]);
    }
    let images = file(gzip(idx(0x08, &[2, 2, 2], &[1, 2, 3, 4, 5, 6, 7, 8])));
    assert_eq!(rows(&Dataset::from_idx(images)?), [[1.0, 2.0, 3.0, 4.0], [5.0, 6.0, 7.0, 8.0]]);
    Ok(())
}

#[test]
fn broken_idx_files_are_refused() {
    let kind = |bytes: &[u8]| Dataset::from_idx(file(bytes)).unwrap_err().kind();
    let whole = idx(0x08, &[2, 2], &[1, 2, 3, 4]);
    for end in 0..whole.len() {
        assert_eq!(kind(&whole[..end]), ErrorKind::Format);
    }
    assert_eq!(kind(&idx(0x08, &[1], &[1, 2])), ErrorKind::Format);
    assert_eq!(kind(&idx(0x07, &[1], &[1])), ErrorKind::Format);
    assert_eq!(kind(&idx(0x0e, &[u32::MAX; 4], &[1])), ErrorKind::Format);
    assert_eq!(kind(&idx(0x08, &[u32::MAX, 0], &[])), ErrorKind::Shape);
    assert_eq!(kind(&idx(0x08, &[0, u32::MAX], &[])), ErrorKind::Limit);
    assert_eq!(kind(&idx(0x0d, &[1], &f32::NAN.to_be_bytes())), ErrorKind::Value);
}
