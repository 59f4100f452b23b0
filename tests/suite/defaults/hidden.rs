//! Each family under Bernoulli units finds structure in binary data.

use efh::prelude::*;

use crate::defaults::{CAUSES, UNITS, draw, plant, scores};

#[harmonium(visible = Bernoulli, hidden = Bernoulli)]
struct Source;

fn beats_independent_units<H: Harmonium>(fresh: Model<H>) {
    let name = format!("{fresh:?}");
    let scores = scores(fresh, &draw(&plant(Source::new(UNITS, CAUSES).unwrap(), &[-1.5], &[1.5])));
    let gains = scores.column(1) - scores.column(0);
    let standard_error = (gains.variance() / (gains.len() - 1) as f64).sqrt();
    println!("{name}: gained {:.2} nats, {:.1} standard errors", gains.mean(), gains.mean() / standard_error);
    assert!(gains.mean() > 5.0 * standard_error, "the gain is {} ± {standard_error}", gains.mean());
}

macro_rules! families {
    ($($test:ident: $family:ident $(($($argument:tt)*))?;)*) => {$(
        #[test]
        fn $test() {
            #[harmonium(visible = Bernoulli, hidden = $family $(($($argument)*))?)]
            struct Declared;
            beats_independent_units(Declared::new(UNITS, CAUSES).unwrap());
        }
    )*};
}

families! {
    bernoulli: Bernoulli;
    spin: Spin;
    binomial: Binomial(6);
    categorical: Categorical(3);
    poisson: Poisson;
    negative_binomial: NegativeBinomial(3);
    gaussian: Gaussian;
    unit_gaussian: Gaussian(1 stat);
    truncated_gaussian: TruncatedGaussian;
    exponential: Exponential;
    gamma: Gamma;
    beta: Beta;
    continuous_bernoulli: ContinuousBernoulli;
    von_mises: VonMises;
    ordinal: Ordinal(3);
    log_normal: LogNormal;
    hurdle_log_normal: HurdleLogNormal;
    hurdle_gamma: HurdleGamma;
    hurdle_poisson: HurdlePoisson;
}
