//! The colours of every picture.

pub(super) type Colour = [u8; 3];

/// The lines between the images of a grid, and its empty places.
pub(super) const BACKGROUND: Colour = [96, 104, 120];

/// A missing cell. Neither scale has it.
pub(super) const MISSING: Colour = [255, 176, 0];

const BLUE: Colour = [20, 80, 170];
const RED: Colour = [180, 20, 40];

/// The colour of a series or a component. The first seven are from M. Okabe and K. Ito's set for
/// colour-blind readers.
pub(super) fn of_series(index: usize) -> Colour {
    const CYCLE: [Colour; 10] = [
        [0, 114, 178],
        [213, 94, 0],
        [0, 158, 115],
        [204, 121, 167],
        [230, 159, 0],
        [86, 180, 233],
        [0, 0, 0],
        [120, 70, 190],
        [140, 90, 50],
        [130, 130, 130],
    ];
    CYCLE[index % CYCLE.len()]
}

/// From none of a channel at 0 to all of it at 1.
pub(super) fn level(share: f64) -> u8 {
    (255.0 * share.clamp(0.0, 1.0)).round() as u8
}

/// Blue at 0, white at ½ and red at 1.
pub(super) fn diverging(share: f64) -> Colour {
    let signed = 2.0 * share.clamp(0.0, 1.0) - 1.0;
    let end = if signed < 0.0 { BLUE } else { RED };
    end.map(|channel| (255.0 - signed.abs() * f64::from(255 - channel)).round() as u8)
}
