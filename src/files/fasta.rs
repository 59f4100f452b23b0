//! Aligned sequences in FASTA.

use std::io::Read;

use efh_engine::Dataset;
use efh_engine::internals::DatasetBuilder;
use efh_runtime::{Error, ErrorKind, Result};
use encoding_rs_io::DecodeReaderBytesBuilder;
use seq_io::fasta::{self, Record};

use super::bytes::unreadable;
use super::lines::quoted;
use super::rows::no_rows;

/// Each alphabet's labels, and its letters for a residue that is not known. The first that holds a file is its own.
const ALPHABETS: [(&str, &str); 3] = [("-ACGT", "N?"), ("-ACGU", "N?"), ("-ACDEFGHIKLMNPQRSTVWY", "BJOUXZ?")];
/// The letters for one of two or three bases. Some are amino acids too, and there they are far from so rare.
const AMBIGUOUS_BASES: (&str, f64) = ("BDHKMRSVWY", 0.05);

pub(super) fn parse(bytes: &[u8]) -> Result<Dataset> {
    let mut text = Vec::new();
    DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(bytes)
        .read_to_end(&mut text)
        .map_err(unreadable)?;
    let (mut reader, mut sequences) = (fasta::Reader::new(&text[..]), Vec::<(Vec<u8>, String)>::new());
    while let Some(record) = reader.next() {
        let record = record.map_err(|error| {
            Error::new(
                ErrorKind::Format,
                error.to_string(),
                "start each sequence with a line of `>` and its name",
            )
        })?;
        let letters = record.seq().iter().filter(|letter| !letter.is_ascii_whitespace());
        let letters = letters.map(|&letter| if letter == b'.' { b'-' } else { letter.to_ascii_uppercase() });
        sequences.push((letters.collect(), quoted(&String::from_utf8_lossy(record.head()))));
    }
    let (sites, all) =
        (sequences.first().ok_or_else(no_rows)?.0.len(), || sequences.iter().flat_map(|own| &own.0));
    let is_in = |letters: &str, letter: &u8| letters.as_bytes().contains(letter);
    let ambiguous = all().filter(|letter| is_in(AMBIGUOUS_BASES.0, letter)).count() as f64;
    let also = if ambiguous < AMBIGUOUS_BASES.1 * all().filter(|&&letter| letter != b'-').count() as f64 {
        AMBIGUOUS_BASES.0
    } else {
        ""
    };
    let holds = |own: &(&str, &str)| {
        all().all(|letter| [own.0, own.1, also].iter().any(|letters| is_in(letters, letter)))
    };
    let (labels, unknown) = ALPHABETS.into_iter().find(holds).unwrap_or(ALPHABETS[2]);
    let mut builder = DatasetBuilder::new(sites)?;
    (0..sites).for_each(|site| builder.set_labels(site, labels.chars().map(String::from).collect()));
    for (row, (letters, name)) in sequences.iter().enumerate() {
        if letters.len() != sites {
            let cause = format!("the sequence {name} has {} sites, and the first has {sites}", letters.len());
            return Err(Error::new(
                ErrorKind::Shape,
                cause,
                "align the sequences, and take out any insertions",
            )
            .at_row(row));
        }
        let cell = |(site, letter): (usize, &u8)| match labels.bytes().position(|own| own == *letter) {
            Some(code) => Ok(code as f64),
            None if is_in(unknown, letter) || is_in(also, letter) => Ok(f64::NAN),
            None => {
                let cause = format!("`{}` in the sequence {name} is no residue", letter.escape_ascii());
                Err(Error::new(ErrorKind::Value, cause, "write `-` for a gap, or `?` for what is not known")
                    .at_row(row)
                    .at_column(site, None))
            }
        };
        builder.push_with_gaps(&letters.iter().enumerate().map(cell).collect::<Result<Vec<_>>>()?)?;
    }
    builder.finish()
}
