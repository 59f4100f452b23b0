//! Hashes of rows as a model reads them, whatever their layout. Checkpoints hold them.

use efh_runtime::numeric::{Level, on_lines};

use super::{Raw, Source};
use crate::threads::Pieces;

/// What hashing a cell costs, in multiply–adds, and the fewest rows in a piece.
const CELL_WORK: usize = 4;
const SHORTEST: usize = 256;

impl Source<'_> {
    /// A hash of every row's place, cells and weight.
    pub fn hash(&self, columns: usize) -> u64 {
        let (pieces, mut hash) = (Pieces::new(self.rows, CELL_WORK * columns, SHORTEST), 0_u64);
        let work = |cells: &mut Vec<f64>, part: &mut u64, rows: std::ops::Range<usize>| {
            let hashes = rows
                .map(|row| scrambled(self.row_hash(row, cells).wrapping_add(term(row, self.weight(row)))));
            *part = hashes.fold(0, u64::wrapping_add);
        };
        let (mut workspaces, mut parts) = (vec![vec![0.0; columns]; pieces.threads], vec![0; pieces.parts()]);
        pieces.sum(&mut workspaces, &mut parts, work, |part| hash = hash.wrapping_add(*part));
        hash
    }

    fn row_hash(&self, row: usize, cells: &mut [f64]) -> u64 {
        match self.raw {
            Raw::Table(data)
                if data.lists_nonzeros() && self.binding.is_identity() && self.odd_cells.is_empty() =>
            {
                let mut hash = 0_u64;
                data.for_each_nonzero(row, |column, cell| hash = hash.wrapping_add(term(column, cell)));
                hash
            }
            _ => {
                self.read_cells(row, cells);
                hash_cells(cells)
            }
        }
    }
}

/// A sum to which zeros add nothing, so that sparse rows need not be written out.
pub(crate) fn hash_cells(cells: &[f64]) -> u64 {
    on_lines!(Level::best(), _ => {
        let mut hash = 0_u64;
        for (column, &cell) in cells.iter().enumerate() {
            hash = hash.wrapping_add(term(column, cell));
        }
        hash
    })
}

#[inline(always)]
fn term(place: usize, value: f64) -> u64 {
    // Adding zero turns −0 into 0.
    let bits = if value.is_nan() { u64::MAX } else { (value + 0.0).to_bits() };
    scrambled((bits ^ bits >> 32).wrapping_mul(2 * place as u64 + 1))
}

/// A one-to-one mixing of the bits that keeps zero.
#[inline(always)]
fn scrambled(bits: u64) -> u64 {
    let product = (bits ^ bits >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ product >> 32
}
