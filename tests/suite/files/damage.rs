//! Truncated and corrupted files of each kind: never a panic, a hang or a large allocation.

use std::path::Path;

use efh::prelude::*;
use efh::{Result, Svmlight};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::files::{Visit, file, gzip, idx, npy};
use crate::memory::with_peak;

/// The readers' buffers take about a quarter of this.
const MOST_MEMORY: usize = 1 << 20;
const CORRUPTIONS: usize = 300;

#[harmonium(visible = Bernoulli, hidden = Bernoulli)]
struct Bits;

fn corrupted(whole: &[u8], random: &mut Xoshiro256PlusPlus) -> Vec<u8> {
    const TELLING: &[u8] = b"\0\xff\x7f9\"',;:\r\n([{-e.#";
    let mut bytes = whole.to_vec();
    for _ in 0..random.random_range(1..4) {
        let (at, telling) =
            (random.random_range(0..bytes.len()), TELLING[random.random_range(0..TELLING.len())]);
        match random.random_range(0..5) {
            0 => bytes[at] ^= 1 << random.random_range(0..8),
            1 => bytes[at] = telling,
            2 => bytes[at..].iter_mut().take(4).for_each(|byte| *byte = telling),
            3 => drop(bytes.splice(at..at, vec![telling; random.random_range(1..30)])),
            _ => drop(bytes.remove(at)),
        }
    }
    bytes
}

/// Text that is cut short can be a whole file of fewer rows, which gzip and the binary formats rule out.
fn survives(whole: &[u8], is_text: bool, read: impl Fn(&Path) -> Result<()>) {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(7);
    read(file(whole).path()).unwrap();
    let is_refused = |bytes: &[u8]| {
        let file = file(bytes);
        let (result, peak) = with_peak(|| read(file.path()));
        assert!(peak < MOST_MEMORY, "{peak} bytes for {}", bytes.escape_ascii());
        result.inspect_err(|error| assert_eq!(error.file(), Some(file.path()), "{error}")).is_err()
    };
    for (bytes, may_be_cut) in [(whole, is_text), (&gzip(whole), false)] {
        assert!(!is_refused(bytes));
        for end in 0..bytes.len() {
            assert!(is_refused(&bytes[..end]) || may_be_cut, "cut at {end}");
        }
        let refused = (0..CORRUPTIONS).filter(|_| is_refused(&corrupted(bytes, &mut random))).count();
        assert!(refused > 0);
    }
}

fn drained(chunks: Result<Chunks<'_>>) -> Result<()> {
    chunks?.iter().try_for_each(|chunk| chunk.map(drop))
}

#[test]
fn csv() {
    let text = b"Visits\nweight;dose;grade;insured\r\n1,5;NA;\"+\";yes\n2;0,25;'NA;no\n3;4;+;no\n";
    survives(text, true, |path| Dataset::from_csv(path).map(drop));
    survives(text, true, |path| drained(Chunks::from_csv(path, 2)));
    survives(text, true, |path| Visit::read_csv(path).map(drop));
}

#[test]
fn svmlight() {
    let (text, format) = (b"# posts\n1 qid:2 1:0.5 30:2\n-1\n0 7:1e3 2:1 # last\n", Svmlight::new(30, 1));
    survives(text, true, |path| format.read(path).map(drop));
    survives(text, true, |path| drained(format.chunks(path, 2)));
}

#[test]
fn idx_arrays() {
    let bytes = idx(0x0d, &[3, 2, 2], &[0x3f; 48]);
    survives(&bytes, false, |path| Dataset::from_idx(path).map(drop));
    survives(&bytes, false, |path| drained(Chunks::from_idx(path, 2)));
}

#[test]
fn npy_arrays() {
    let array = |is_fortran| npy("'<f4'", is_fortran, "(3, 2, 2)", &[0x3f; 48]);
    survives(&array(true), false, |path| Dataset::from_npy(path).map(drop));
    survives(&array(false), false, |path| drained(Chunks::from_npy(path, 2)));
}

#[test]
fn scikit_learn() {
    let header = r#"{"components_":{"dtype":"F32","shape":[2,3],"data_offsets":[0,24]},
        "intercept_visible_":{"dtype":"F32","shape":[3],"data_offsets":[24,36]},
        "intercept_hidden_":{"dtype":"F32","shape":[2],"data_offsets":[36,44]}}"#;
    let bytes = [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &[0x3f; 44]].concat();
    survives(&bytes, false, |path| Model::<Bits>::from_sklearn(path).map(drop));
}
