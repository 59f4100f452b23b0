//! Sizes in the declaration mean the same as sizes given to `new`.

use efh::prelude::*;

use crate::common::{Kind, RealsBits, correlated_rows, parameters};

#[harmonium(visible = [Gaussian; 6], hidden = [Bernoulli; 3])]
struct Fixed;

#[derive(Harmonium)]
#[harmonium(visible = Gaussian, hidden = [Bernoulli; 3])]
struct HalfFixed;

fn trained<H: Harmonium>(mut model: Model<H>) -> (Vec<f64>, f64) {
    let data = correlated_rows(Kind::Reals, 50, 6);
    model.fit(&data, &Pcd::default().epochs(5)).unwrap();
    (parameters(&model), model.log_likelihood(&data).unwrap())
}

#[test]
fn compile_time_sizes_give_the_same_numbers() {
    let expected = trained(RealsBits::new(6, 3).unwrap());
    assert_eq!(trained(Fixed::new().unwrap()), expected);
    assert_eq!(trained(HalfFixed::new(6).unwrap()), expected);
}
