//! A family of one's own: declared, verified, and trained as the visible layer of a harmonium.

use efh::nalgebra::{DMatrix, DVector};
use efh::prelude::*;

efh::family! {
    /// The amplitude of an echo whose two components are centred Gaussians.
    Rayleigh {
        support: x in positive,
        statistics: { a: x * x },
        log_base: ln(x),
        domain: a < 0,
        log_partition: -ln(-2 * a),
        terms: { scale: sqrt(-1 / (2 * a)) },
        from_terms: { a: -1 / (2 * scale * scale) },
        from_moments: { a: -1 / E[x * x] },
        mean: scale * sqrt(pi / 2),
        sample: sqrt(ln(uniform()) / a),
    }
}

#[harmonium(visible = self::Rayleigh, hidden = Bernoulli)]
struct Radar;

const CELLS: usize = 6;

fn main() -> efh::Result<()> {
    Rayleigh::verify()?;
    println!("every line of Rayleigh agrees with its definition");

    // Two targets, each of which makes the echoes of three cells stronger.
    let w = DMatrix::from_fn(CELLS, 2, |cell, target| if cell / 3 == target { 0.9 } else { 0.0 });
    let mut planted = Radar::new(CELLS, 2)?;
    planted.set_parameters(&DVector::repeat(CELLS, -1.0), &DVector::repeat(2, -7.0), &w)?;
    let echoes = planted.sample(5000, &Sampling::default().burn_in(500))?.visible;
    let (train, held_out) = echoes.hold_out_every(5)?;

    let mut model = Radar::new(CELLS, 2)?;
    model.fit(&train, &Exact::default())?;
    println!("planted: {:.3} nats a held-out row", planted.log_likelihood(&held_out)?);
    println!("learned: {:.3} nats a held-out row", model.log_likelihood(&held_out)?);
    if let Some(scales) = model.terms().get(Side::Visible, "scale") {
        println!("learned scales, with every hidden unit off: {:.2?}", scales.as_slice());
    }
    Ok(())
}
