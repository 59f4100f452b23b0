//! Short lists of the rows that sums visit, made from masks.

/// The marks that are added at a time.
pub const GROUP: usize = 4;
/// The most lists, and the most marks in all of them.
pub const LISTS: usize = 128;
const ROOM: usize = LISTS * 192;

/// The places of each byte's ones, a byte for each.
static PLACES: [u64; 256] = {
    let (mut places, mut byte) = ([0; 256], 1_usize);
    while byte < 256 {
        places[byte] = places[byte & (byte - 1)] << 8 | byte.trailing_zeros() as u64;
        byte += 1;
    }
    places
};

/// Rows count from 1, and zeros fill each list up to whole groups.
#[derive(Clone, Debug)]
pub struct Marks {
    marks: [u8; ROOM + 72],
    bounds: [u16; LISTS + 1],
    lists: usize,
    count: usize,
}

impl Marks {
    pub const EMPTY: Self = Self { marks: [0; ROOM + 72], bounds: [0; LISTS + 1], lists: 0, count: 0 };

    #[inline(always)]
    pub fn clear(&mut self) {
        (self.lists, self.count) = (0, 0);
    }

    /// Adds to the present list, from a mask whose lowest bit is the row after `skipped` others.
    #[inline(always)]
    pub fn push(&mut self, mask: u64, skipped: usize) {
        const EACH: u64 = u64::MAX / 255;
        let (mut first, mut count, room) =
            (EACH * (skipped as u64 + 1), 0, &mut self.marks[self.count..][..72]);
        if mask.count_ones() as usize <= GROUP {
            let mut rest = mask;
            for mark in &mut room[..GROUP] {
                (*mark, rest) =
                    ((skipped as u32 + 1 + rest.trailing_zeros()) as u8, rest & rest.wrapping_sub(1));
            }
            self.count += mask.count_ones() as usize;
            return;
        }
        // Eight marks are written whatever the byte, so there is no branch to guess.
        for byte in mask.to_le_bytes() {
            room[count % 64..][..8]
                .copy_from_slice(&PLACES[usize::from(byte)].wrapping_add(first).to_le_bytes());
            (first, count) = (first.wrapping_add(8 * EACH), count + byte.count_ones() as usize);
        }
        self.count += count;
    }

    #[inline(always)]
    pub fn end_list(&mut self) {
        self.marks[self.count..][..GROUP].fill(0);
        (self.lists, self.count) = (self.lists + 1, self.count.next_multiple_of(GROUP));
        self.bounds[self.lists] = (self.count / GROUP) as u16;
    }

    #[inline(always)]
    pub fn list(&self, list: usize) -> &[[u8; GROUP]] {
        &self.marks.as_chunks().0[self.bounds[list].into()..self.bounds[list + 1].into()]
    }
}
