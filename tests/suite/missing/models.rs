//! Small models, each with incomplete rows and a grid of values for every column.

use std::f64::consts::{PI, TAU};

use efh::prelude::*;

use crate::common::{parameters, with_parameters};

#[harmonium(
    visible = ([Gaussian; 1], [Categorical(3); 1], [Poisson; 1], [VonMises; 1], [Bernoulli; 1], [Multinomial; 2]),
    hidden = [Bernoulli; 3]
)]
pub struct Mixed;

#[harmonium(visible = ([MultivariateGaussian; 3], [IsotropicGaussian; 2], [Multinomial; 2]), hidden = [Mixture; 3])]
pub struct Full;

#[harmonium(visible = ([Gaussian; 1], [Gaussian(1 stat); 1], [MultivariateGaussian; 3]), hidden = [Gaussian; 2])]
pub struct Factors;

#[harmonium(visible = Bernoulli, hidden = Bernoulli)]
pub struct Bits;

pub const GAP: f64 = f64::NAN;

#[derive(Clone, Copy, PartialEq)]
pub enum Grid {
    Line,
    Circle,
    Below(usize),
    Categories(usize),
}

impl Grid {
    /// The points, and the weight of each. The trapezoidal rule converges exponentially on smooth densities.
    pub fn points(self) -> (Vec<f64>, f64) {
        match self {
            Self::Line => ((-60..=60).map(|step| 0.25 * f64::from(step)).collect(), 0.25),
            Self::Circle => ((0..64).map(|step| TAU * f64::from(step) / 64.0 - PI).collect(), TAU / 64.0),
            Self::Below(count) | Self::Categories(count) => ((0..count).map(|x| x as f64).collect(), 1.0),
        }
    }
}

pub struct Case<H: Harmonium> {
    pub model: Model<H, f64>,
    pub grids: Vec<Grid>,
    pub rows: Vec<Vec<f64>>,
}

impl<H: Harmonium> Case<H> {
    pub fn data(&self) -> Dataset {
        table(&self.rows)
    }
}

/// NaN marks a missing cell.
pub fn table(rows: &[impl AsRef<[f64]>]) -> Dataset {
    let cells = |row: &[f64]| row.iter().map(|&x| (!x.is_nan()).then_some(x)).collect::<Vec<_>>();
    Dataset::from_rows(rows.iter().map(|row| cells(row.as_ref()))).unwrap()
}

/// Moves every parameter: by up to `size`, or by less if it is not zero and so may be near a bound.
pub fn stirred<H: Harmonium>(model: efh::Result<Model<H, f64>>, size: f64) -> Model<H, f64> {
    let model = model.unwrap();
    let moved = parameters(&model).into_iter().zip(1..).map(|(value, index)| {
        value + f64::from(index * index).sin() * if value == 0.0 { size } else { 0.05 }
    });
    with_parameters(&model, &moved.collect::<Vec<_>>()).unwrap()
}

pub fn mixed() -> Case<Mixed> {
    use Grid::{Below, Categories, Circle, Line};
    Case {
        model: stirred(Model::<Mixed, f64>::new(), 0.6),
        grids: vec![Line, Categories(3), Below(60), Circle, Below(2)],
        rows: vec![
            vec![GAP, GAP, 2.0, 1.0, 1.0, 1.0, 2.0],
            vec![0.5, 1.0, 0.0, -2.0, 0.0, 0.0, 1.0],
            vec![-1.0, 2.0, GAP, GAP, GAP, 2.0, 0.0],
            vec![1.5, GAP, 1.0, 0.3, GAP, 1.0, 1.0],
        ],
    }
}

pub fn full() -> Case<Full> {
    Case {
        model: stirred(Model::<Full, f64>::new(), 0.12),
        grids: vec![Grid::Line; 5],
        rows: vec![
            vec![GAP, 1.5, GAP, 0.3, -1.0, 1.0, 2.0],
            vec![0.5, GAP, -2.0, GAP, 2.0, 0.0, 1.0],
            vec![1.0, 0.2, 0.4, 1.0, 0.5, 3.0, 0.0],
            vec![2.0, -1.0, 1.0, GAP, GAP, 2.0, 2.0],
        ],
    }
}

/// One step of training also moves the origins from zero.
pub fn factors() -> Case<Factors> {
    let rows = vec![
        vec![GAP, 1.5, 1.0, GAP, -1.0],
        vec![0.5, -0.5, GAP, 2.0, GAP],
        vec![1.0, 0.2, 0.4, 1.0, 0.5],
        vec![2.0, GAP, 1.0, -0.7, GAP],
    ];
    let mut model = stirred(Model::<Factors, f64>::new(), 0.25);
    model.fit(&table(&rows), &Exact::default().epochs(1).learning_rate(1e-3)).unwrap();
    Case { model, grids: vec![Grid::Line; 5], rows }
}
