//! `cargo bench --bench draws`: the time of one draw of each costly family, in Gibbs sweeps of 100 chains.

use std::time::Instant;

use efh::prelude::*;

const UNITS: usize = 512;
const CHAINS: usize = 100;

fn time<H: Harmonium>(name: &str, model: Model<H>) -> efh::Result<()> {
    let (mut chains, mut best) = (model.chains(CHAINS, 0)?, f64::INFINITY);
    for _ in 0..9 {
        let started = Instant::now();
        chains.sweeps(5)?;
        best = best.min(started.elapsed().as_secs_f64());
    }
    println!("{name:<20} {:5.1} ns", best * 1e9 / (5 * CHAINS * UNITS) as f64);
    Ok(())
}

macro_rules! families {
    ($($family:ident $(($argument:literal))?),*) => {$({
        #[harmonium(visible = [$family $(($argument))?; UNITS], hidden = [Bernoulli; 8])]
        struct Timed;
        time(stringify!($family $(($argument))?), Timed::new()?)?;
    })*};
}

fn main() -> efh::Result<()> {
    efh::with_threads(1, || {
        families!(Bernoulli, Categorical(21), Binomial(10), TruncatedGaussian, VonMises, DRelu);
        Ok(())
    })?
}
