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

/// Each alphabet's labels, and its letters for a residue that is not known.
const DNA: (&str, &str) = ("-ACGT", "BDHKMNRSVWXY?");
const RNA: (&str, &str) = ("-ACGU", DNA.1);
const PROTEIN: (&str, &str) = ("-ACDEFGHIKLMNPQRSTVWY", "BJOUXZ?");

pub(super) fn parse(bytes: &[u8]) -> Result<Dataset> {
    let mut text = Vec::new();
    DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(bytes)
        .read_to_end(&mut text)
        .map_err(unreadable)?;
    // The parser takes neither comments nor lines that end in a carriage return alone.
    let lines = text
        .split(|byte| b"\r\n".contains(byte))
        .filter(|line| !matches!(line.first(), None | Some(b';' | b'#')));
    let text = Vec::from_iter(lines).join(&b'\n');
    let (mut reader, mut sequences) = (fasta::Reader::new(&text[..]), Vec::<(Vec<u8>, String)>::new());
    while let Some(record) = reader.next() {
        let record = record.map_err(|_| {
            let remedy =
                "convert it to aligned FASTA, where each sequence follows a line of `>` and its name";
            Error::new(ErrorKind::Format, "the file does not start with `>`", remedy)
        })?;
        let letters = record.seq().trim_ascii_end();
        let letters = letters
            .strip_suffix(b"*")
            .unwrap_or(letters)
            .iter()
            .filter(|letter| !letter.is_ascii_whitespace());
        let letters =
            letters.map(|&letter| if b".~".contains(&letter) { b'-' } else { letter.to_ascii_uppercase() });
        sequences.push((letters.collect(), quoted(&String::from_utf8_lossy(record.head()))));
    }
    let (sites, (labels, unknown)) = (sequences.first().ok_or_else(no_rows)?.0.len(), alphabet(&sequences));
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
        let cell = |(site, letter): (usize, &u8)| match labels
            .bytes()
            .position(|own| own == *letter || labels == DNA.0 && [own, *letter] == *b"TU")
        {
            Some(code) => Ok(code as f64),
            None if unknown.as_bytes().contains(letter) => Ok(f64::NAN),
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

/// The letters of bases are about a quarter of a protein's, and six of its commonest never stand for bases.
fn alphabet(sequences: &[(Vec<u8>, String)]) -> (&'static str, &'static str) {
    let mut counts = [0_usize; 256];
    sequences.iter().flat_map(|own| &own.0).for_each(|&letter| counts[usize::from(letter)] += 1);
    let count = |letters: &str| letters.bytes().map(|letter| counts[usize::from(letter)]).sum::<usize>();
    let share = count("ACGTUN") as f64 / (counts.iter().sum::<usize>() - count("-X?")) as f64;
    match share > 0.9 || share > 0.5 && count("EFILPQ") == 0 {
        true if count("T") == 0 && count("U") > 0 => RNA,
        true => DNA,
        false => PROTEIN,
    }
}
