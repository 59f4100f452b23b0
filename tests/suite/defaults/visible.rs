//! Each family over Bernoulli units recovers a planted model.

use efh::prelude::*;

use crate::defaults::{CAUSES, UNITS, draw, plant, scores};

fn closes_the_gap<H: Harmonium>(fresh: Model<H>, off: &[f64], on: &[f64]) {
    let planted = plant(fresh.clone(), off, on);
    let data = draw(&planted);
    let means = scores(fresh, &data).row_mean();
    let gap = planted.log_likelihood(&data.1).unwrap() - means[0];
    let closed = (means[1] - means[0]) / gap;
    println!("{planted:?}: closed {closed:.3} of {gap:.2} nats");
    assert!(gap >= 0.5, "the planted model is only {gap} nats better than independent units");
    assert!(closed >= 0.8, "training closed {closed} of a gap of {gap} nats");
}

macro_rules! families {
    ($($test:ident: ($($family:tt)*), $off:expr, $on:expr;)*) => {$(
        #[test]
        fn $test() {
            #[harmonium(visible = $($family)*, hidden = Bernoulli)]
            struct Declared;
            closes_the_gap(Declared::new(UNITS, CAUSES).unwrap(), &$off, &$on);
        }
    )*};
}

families! {
    bernoulli: (Bernoulli), [-1.5], [1.5];
    spin: (Spin), [-0.8], [0.8];
    binomial: (Binomial(6)), [-0.8], [0.6];
    categorical: (Categorical(3)), [1.5, 0.0, -1.0], [-1.0, 0.0, 1.5];
    poisson: (Poisson), [0.5], [1.7];
    negative_binomial: (NegativeBinomial(3)), [-1.6], [-0.4];
    gaussian: (Gaussian), [10.0, -0.05], [10.7, -0.05];
    unit_gaussian: (Gaussian(1 stat)), [-1.0], [1.0];
    truncated_gaussian: (TruncatedGaussian), [-1.0, -0.5], [2.0, -0.5];
    exponential: (Exponential), [-5.0], [-0.5];
    gamma: (Gamma), [1.0, -2.0], [4.0, -1.5];
    beta: (Beta), [1.0, 4.0], [4.0, 1.0];
    continuous_bernoulli: (ContinuousBernoulli), [-4.0], [4.0];
    von_mises: (VonMises), [2.0, 0.0], [-1.0, 2.0];
    ordinal: (Ordinal(4)), [1.5, 0.5, -0.5, -1.5], [-1.5, -0.5, 0.5, 1.5];
    log_normal: (LogNormal), [10.0, -0.5], [12.0, -0.5];
    hurdle_log_normal: (HurdleLogNormal), [1.5, 0.0, -0.5], [1.0, 2.0, -0.5];
    hurdle_gamma: (HurdleGamma), [-1.0, 1.0, -2.0], [-0.5, 4.0, -1.5];
    hurdle_poisson: (HurdlePoisson), [2.0, 0.5], [3.5, 1.7];
}

#[test]
fn multinomial() {
    #[harmonium(visible = Multinomial, hidden = Bernoulli)]
    struct Words;
    closes_the_gap(Words::new(UNITS, CAUSES).unwrap().given_total(20).unwrap(), &[-0.7], &[0.7]);
}
