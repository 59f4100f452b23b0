//! The lines of a text file, whichever way they end.

use std::io::BufReader;

use efh_runtime::{Error, ErrorKind, Result};
use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::memchr2;

use super::bytes::{Input, Reader, unreadable};

/// Room for a million numbers at full precision.
pub(super) const MAX_LINE_BYTES: usize = 32 << 20;

pub(super) struct Lines {
    reader: Reader,
    line: Vec<u8>,
    number: u64,
}

impl Lines {
    pub(super) fn new(input: &Input) -> Result<Self> {
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input.open()?);
        Ok(Self { reader: Box::new(BufReader::new(text)), line: Vec::new(), number: 0 })
    }

    /// The current line with its end, which even the last one has.
    pub(super) fn line(&self) -> &[u8] {
        &self.line
    }

    pub(super) fn line_mut(&mut self) -> &mut [u8] {
        &mut self.line
    }

    /// The current line's number, counted from 1.
    pub(super) fn number(&self) -> u64 {
        self.number
    }

    /// Moves to the next line, if there is one.
    pub(super) fn advance(&mut self) -> Result<bool> {
        self.line.clear();
        self.number += 1;
        while self.line.last() != Some(&b'\n') {
            let bytes = self.reader.fill_buf().map_err(unreadable)?;
            let count = match self.line.last() {
                Some(b'\r') => usize::from(bytes.first() == Some(&b'\n')),
                _ => memchr2(b'\r', b'\n', bytes).map_or(bytes.len(), |end| end + 1),
            };
            if count == 0 {
                break;
            }
            if self.line.len() + count > MAX_LINE_BYTES {
                return Err(too_long().at_line(self.number));
            }
            self.line.extend_from_slice(&bytes[..count]);
            self.reader.consume(count);
        }

        if self.line.last().is_some_and(|byte| !is_line_end(byte)) {
            self.line.push(b'\n');
        }
        Ok(!self.line.is_empty())
    }
}

pub(super) fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\r' | b'\n')
}

pub(super) fn too_long() -> Error {
    let cause = format!("the row is longer than the limit of {} MiB", MAX_LINE_BYTES >> 20);
    Error::new(ErrorKind::Limit, cause, "write one observation on each line of text, and close every quote")
}

/// A word of a file, for an error message.
pub(super) fn quoted(word: &str) -> String {
    const SHOWN: usize = 40;
    match word.char_indices().nth(SHOWN) {
        Some((end, _)) => format!("{:?}…", &word[..end]),
        None => format!("{word:?}"),
    }
}
