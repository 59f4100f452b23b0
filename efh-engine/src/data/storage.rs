//! The five layouts of a table's values, and the ways to write and read a row of each.

use std::ops::Deref;
use std::sync::Arc;

use efh_runtime::numeric::Float;

use super::Cell;

pub(super) const WORD_BITS: usize = u64::BITS as usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Layout {
    Bits,
    Sparse,
    Bytes,
    Single,
    Double,
}

/// Rows, one after another. The owner knows the number of columns.
pub(super) enum Storage {
    /// Each row starts a new word, its first column in the lowest bit.
    Bits(Vec<u64>),
    Sparse(SparseRows),
    /// Whole numbers from 0 to 255, such as codes and grey levels.
    Bytes(Vec<u8>),
    Single(Floats<f32>),
    Double(Floats<f64>),
}

/// Values that something else owns, and leaves alone.
pub type Shared<T> = Arc<dyn AsRef<[T]> + Send + Sync>;

pub(super) enum Floats<T> {
    Own(Vec<T>),
    Shared(Shared<T>),
}

impl<T> Floats<T> {
    fn vec(&mut self) -> &mut Vec<T> {
        let Self::Own(values) = self else { unreachable!("a builder owns its values") };
        values
    }
}

impl<T> Deref for Floats<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match self {
            Self::Own(values) => values,
            Self::Shared(values) => (**values).as_ref(),
        }
    }
}

pub(super) struct SparseRows {
    /// Where each row starts in the other two lists, then where the last one ends.
    starts: Vec<usize>,
    columns: Vec<u32>,
    values: Vec<f64>,
}

impl SparseRows {
    #[inline]
    pub(super) fn row(&self, row: usize) -> impl ExactSizeIterator<Item = (usize, f64)> {
        let range = self.starts[row]..self.starts[row + 1];
        let columns = self.columns[range.clone()].iter().map(|&column| column as usize);
        columns.zip(self.values[range].iter().copied())
    }

    fn get(&self, row: usize, column: usize) -> f64 {
        let start = self.starts[row];
        let found = self.columns[start..self.starts[row + 1]].binary_search(&(column as u32));
        found.map_or(0.0, |offset| self.values[start + offset])
    }

    /// Finds the non-zeros a word at a time, since a branch on each cell would often be guessed wrong.
    fn push_dense<V: Cell>(&mut self, row: &[V]) {
        for (word, cells) in row.chunks(WORD_BITS).enumerate() {
            let mut flags = [0; WORD_BITS];
            flags.iter_mut().zip(cells).for_each(|(flag, &cell)| *flag = u8::from(cell != V::ZERO));
            let mut rest = gather(&flags);
            while rest != 0 {
                let offset = rest.trailing_zeros() as usize;
                self.columns.push((word * WORD_BITS + offset) as u32);
                self.values.push(cells[offset].widened());
                rest &= rest - 1;
            }
        }
        self.starts.push(self.values.len());
    }

    /// Appends a row from cells in ascending order of column.
    pub(super) fn push<V: Cell>(&mut self, cells: impl Iterator<Item = (usize, V)>) {
        for (column, value) in cells.filter(|(_, value)| *value != V::ZERO) {
            self.columns.push(column as u32);
            self.values.push(value.widened());
        }
        self.starts.push(self.values.len());
    }
}

impl Storage {
    pub(super) fn empty(layout: Layout) -> Self {
        match layout {
            Layout::Bits => Self::Bits(Vec::new()),
            Layout::Sparse => Self::Sparse(SparseRows { starts: vec![0], columns: vec![], values: vec![] }),
            Layout::Bytes => Self::Bytes(Vec::new()),
            Layout::Single => Self::Single(Floats::Own(Vec::new())),
            Layout::Double => Self::Double(Floats::Own(Vec::new())),
        }
    }

    pub(super) fn dense<T: Float>(values: Vec<T>) -> Self {
        // Both conversions are the identity, and reuse the allocation.
        match size_of::<T>() {
            4 => Self::Single(Floats::Own(values.into_iter().map(|value| value.to_f64() as f32).collect())),
            _ => Self::Double(Floats::Own(values.into_iter().map(T::to_f64).collect())),
        }
    }

    pub(super) fn layout(&self) -> Layout {
        match self {
            Self::Bits(_) => Layout::Bits,
            Self::Sparse(_) => Layout::Sparse,
            Self::Bytes(_) => Layout::Bytes,
            Self::Single(_) => Layout::Single,
            Self::Double(_) => Layout::Double,
        }
    }

    /// Appends a row that the layout holds exactly.
    pub(super) fn push<V: Cell>(&mut self, row: &[V]) {
        match self {
            Self::Bits(words) => words.extend(row.chunks(WORD_BITS).map(|cells| pack(cells).0)),
            Self::Sparse(rows) => rows.push_dense(row),
            Self::Bytes(values) => values.extend(row.iter().map(|value| value.low_byte())),
            // Adding zero drops the sign of −0, as the other layouts do.
            Self::Single(values) => values.vec().extend(row.iter().map(|value| value.narrowed() + 0.0)),
            Self::Double(values) => values.vec().extend(row.iter().map(|value| value.widened() + 0.0)),
        }
    }

    /// Moves the rows of `other`, which has the same layout, to the end of these.
    pub(super) fn take_rows_of(&mut self, other: &mut Self) {
        match (self, other) {
            (Self::Bits(own), Self::Bits(other)) => own.append(other),
            (Self::Bytes(own), Self::Bytes(other)) => own.append(other),
            (Self::Single(own), Self::Single(other)) => own.vec().append(other.vec()),
            (Self::Double(own), Self::Double(other)) => own.vec().append(other.vec()),
            (Self::Sparse(own), Self::Sparse(other)) => {
                own.starts.extend(other.starts.drain(1..).map(|start| own.values.len() + start));
                own.columns.append(&mut other.columns);
                own.values.append(&mut other.values);
            }
            _ => unreachable!("the layouts differ"),
        }
    }

    /// Appends the row if both it and the layout are bits, in one pass, and counts its ones.
    pub(super) fn try_push_bits<V: Cell>(&mut self, row: &[V]) -> Option<usize> {
        let Self::Bits(words) = self else { return None };
        let start = words.len();
        let mut ones = 0;
        for cells in row.chunks(WORD_BITS) {
            let (word, binary) = pack(cells);
            if !binary {
                words.truncate(start);
                return None;
            }
            ones += word.count_ones() as usize;
            words.push(word);
        }
        Some(ones)
    }

    pub(super) fn shrink_to_fit(&mut self) {
        match self {
            Self::Bits(words) => words.shrink_to_fit(),
            Self::Sparse(rows) => {
                rows.columns.shrink_to_fit();
                rows.values.shrink_to_fit();
            }
            Self::Bytes(values) => values.shrink_to_fit(),
            Self::Single(values) => values.vec().shrink_to_fit(),
            Self::Double(values) => values.vec().shrink_to_fit(),
        }
    }

    pub(super) fn get(&self, row: usize, column: usize, columns: usize) -> f64 {
        match self {
            Self::Bits(words) => f64::from(bit(row_of(words, row, columns.div_ceil(WORD_BITS)), column)),
            Self::Sparse(rows) => rows.get(row, column),
            Self::Bytes(values) => f64::from(values[row * columns + column]),
            Self::Single(values) => f64::from(values[row * columns + column]),
            Self::Double(values) => values[row * columns + column],
        }
    }

    /// Fills `out`, which has a place for each column.
    #[inline]
    pub(super) fn read_row<T: Float>(&self, row: usize, out: &mut [T]) {
        let columns = out.len();
        match self {
            Self::Bits(words) => unpack(row_of(words, row, columns.div_ceil(WORD_BITS)), out),
            Self::Sparse(rows) => {
                out.fill(T::ZERO);
                rows.row(row).for_each(|(column, value)| out[column] = T::from_f64(value));
            }
            Self::Bytes(values) => cast(row_of(values, row, columns), out),
            Self::Single(values) => cast(row_of(values, row, columns), out),
            Self::Double(values) => cast(row_of(values, row, columns), out),
        }
    }

    #[inline]
    pub(super) fn for_each_nonzero(&self, row: usize, columns: usize, mut visit: impl FnMut(usize, f64)) {
        match self {
            Self::Bits(words) => {
                for (index, &word) in row_of(words, row, columns.div_ceil(WORD_BITS)).iter().enumerate() {
                    let mut rest = word;
                    while rest != 0 {
                        visit(index * WORD_BITS + rest.trailing_zeros() as usize, 1.0);
                        rest &= rest - 1;
                    }
                }
            }
            Self::Sparse(rows) => rows.row(row).for_each(|(column, value)| visit(column, value)),
            Self::Bytes(values) => visit_nonzero(row_of(values, row, columns), visit),
            Self::Single(values) => visit_nonzero(row_of(values, row, columns), visit),
            Self::Double(values) => visit_nonzero(row_of(values, row, columns), visit),
        }
    }
}

#[inline]
fn row_of<T>(values: &[T], row: usize, stride: usize) -> &[T] {
    &values[row * stride..][..stride]
}

pub(super) fn bit(words: &[u64], column: usize) -> bool {
    words[column / WORD_BITS] >> (column % WORD_BITS) & 1 == 1
}

/// The ones among up to 64 cells as a word, and whether all the others are zero.
#[inline(always)]
fn pack<V: Cell>(cells: &[V]) -> (u64, bool) {
    let mut flags = [0u8; WORD_BITS];
    for (flag, &cell) in flags.iter_mut().zip(cells) {
        *flag = if cell == V::ONE { 1 } else { 2 * u8::from(cell != V::ZERO) };
    }
    (gather(&flags), flags.iter().fold(0, |seen, flag| seen | flag) <= 1)
}

/// Flags of 0 or 1 as the bits of a word.
#[inline(always)]
fn gather(flags: &[u8; WORD_BITS]) -> u64 {
    /// Multiplying by this gathers the lowest bits of eight bytes in the highest byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;

    let bytes =
        flags.as_chunks::<8>().0.iter().map(|&eight| u64::from_le_bytes(eight).wrapping_mul(GATHER) >> 56);
    bytes.enumerate().fold(0, |word, (index, byte)| word | byte << (8 * index))
}

#[inline]
fn unpack<T: Float>(words: &[u64], out: &mut [T]) {
    let table = const { nibble_table::<T>() };
    let (full, rest) = out.as_chunks_mut::<WORD_BITS>();
    for (out, word) in full.iter_mut().zip(words) {
        for (index, four) in out.as_chunks_mut::<4>().0.iter_mut().enumerate() {
            *four = table[(word >> (4 * index) & 15) as usize];
        }
    }
    for (index, out) in rest.iter_mut().enumerate() {
        *out = table[(words[full.len()] >> index & 1) as usize][0];
    }
}

const fn nibble_table<T: Float>() -> [[T; 4]; 16] {
    let mut table = [[T::ZERO; 4]; 16];
    let mut entry = 0;
    while entry < 16 * 4 {
        let (nibble, place) = (entry / 4, entry % 4);
        if nibble >> place & 1 == 1 {
            table[nibble][place] = T::ONE;
        }
        entry += 1;
    }
    table
}

#[inline]
fn cast<V: Cell, T: Float>(values: &[V], out: &mut [T]) {
    for (out, value) in out.iter_mut().zip(values) {
        *out = T::from_f64(value.widened());
    }
}

#[inline]
fn visit_nonzero<V: Cell>(values: &[V], mut visit: impl FnMut(usize, f64)) {
    for (column, value) in values.iter().enumerate().filter(|(_, value)| **value != V::ZERO) {
        visit(column, value.widened());
    }
}
