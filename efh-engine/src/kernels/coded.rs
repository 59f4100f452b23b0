//! Products with rows that are so many codes each, where a code picks a row of a table.

use efh_runtime::matrix::{Panels, View, ViewMut};
use efh_runtime::numeric::{LANES, Level, on_lines};

use super::sums::{Sums, with_width};

/// Sets each row of `out` to the `bias` plus the rows of the `table` that its `length` codes pick.
pub fn add_coded(
    level: Level,
    (codes, length): (&[u32], usize),
    (table, bias): (&Panels<f64>, &[f64]),
    mut out: ViewMut<f64>,
) {
    for panel in table.panels() {
        with_width!(f64, panel, N => on_lines!(level, registers => {
            let (table, first) = (panel.values.as_chunks::<LANES>().0.as_chunks::<N>().0, panel.first_column);
            for (row, codes) in codes.chunks_exact(length).enumerate() {
                let mut sums = Sums::<_, f64, N>::load(registers, &bias[first..]);
                for &code in codes {
                    sums.add(&Sums::load(registers, table[code as usize].as_flattened()));
                }
                sums.store(&mut out.row_mut(row)[first..]);
            }
        }));
    }
}

/// Adds each of the `rows` times its weight to the rows of the `table` that its codes pick.
pub fn scatter_coded(
    level: Level,
    (codes, length): (&[u32], usize),
    (rows, weights): (View<f64>, &[f64]),
    table: &mut Panels<f64>,
) {
    for panel in table.panels_mut() {
        with_width!(f64, panel, N => on_lines!(level, registers => {
            let (table, first) = (panel.values.as_chunks_mut::<LANES>().0.as_chunks_mut::<N>().0, panel.first_column);
            for (row, codes) in codes.chunks_exact(length).enumerate() {
                let mut weighted = Sums::<_, f64, N>::zeros(registers);
                weighted.add_multiple(registers, weights[row], &Sums::load(registers, &rows.row(row)[first..]));
                for &code in codes {
                    let out = table[code as usize].as_flattened_mut();
                    let mut sums = Sums::load(registers, out);
                    sums.add(&weighted);
                    sums.store(out);
                }
            }
        }));
    }
}
