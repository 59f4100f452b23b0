//! Everything that a model is asked, as plain numbers, so that the checks need not know its type.

use efh::nalgebra::{DMatrix, DVector};
use efh::prelude::*;
use efh::{Float, Result};

/// Parameters in the files' layout, and rows of both layers.
pub struct Question {
    pub theta: Vec<f64>,
    pub lambda: Vec<f64>,
    /// A row for every visible statistic and a column for every hidden one, coupled or not.
    pub w: DMatrix<f64>,
    pub x: Dataset,
    pub h: Dataset,
    /// Visible rows with missing cells.
    pub partial_x: Option<Dataset>,
}

/// What the model says about one layer. Tables are listed row after row.
pub struct LayerAnswers {
    pub log_p: Vec<f64>,
    pub means: Vec<f64>,
    /// Of the first unit, given the first row of the other layer.
    pub covariance: DMatrix<f64>,
    pub gradient: Vec<f64>,
    pub constants: Vec<f64>,
}

pub struct Answers {
    pub log_z: f64,
    pub free_energies: Vec<f64>,
    pub visible: LayerAnswers,
    pub hidden: LayerAnswers,
    /// Row after row of the question's `w`; `None` where W has no block.
    pub d_w: Vec<Option<f64>>,
    pub partial_log_p_x: Vec<f64>,
    pub partial_hidden_mean: Vec<f64>,
}

pub fn answer<H: Harmonium, T: Float>(model: Result<Model<H, T>>, question: &Question) -> Result<Answers> {
    let (Question { theta, lambda, w, x, h, partial_x }, model) = (question, model?);
    let [rows, columns] = [Side::Visible, Side::Hidden]
        .map(|side| model.statistics(side).iter().map(|label| label.index_in_w).collect::<Vec<_>>());
    let [theta, lambda] = [theta, lambda].map(|values| DVector::from_column_slice(values));
    let model = model.with_parameters(&theta, &lambda, &live_blocks(w, &rows, &columns))?;
    let gradient = model.gradient(x)?;
    let layer = |side, own, other: &Dataset, gradient: DVector<f64>| -> Result<_> {
        Ok(LayerAnswers {
            log_p: model.log_probabilities(side, own)?.data.into(),
            means: model.conditional_means(side, other)?.transpose().data.into(),
            covariance: model.conditional_covariances(side, &other.select_rows([0])?)?.remove(0),
            gradient: gradient.data.into(),
            constants: model.constant_parameters(side).data.into(),
        })
    };
    let (mut partial_log_p_x, mut partial_hidden_mean) = (Vec::new(), Vec::new());
    if let Some(rows) = partial_x {
        partial_log_p_x = model.log_probabilities(Side::Visible, rows)?.data.into();
        partial_hidden_mean = model.conditional_means(Side::Hidden, rows)?.transpose().data.into();
    }
    Ok(Answers {
        partial_log_p_x,
        partial_hidden_mean,
        log_z: model.log_z()?,
        free_energies: model.free_energies(x)?.data.into(),
        visible: layer(Side::Visible, x, h, gradient.theta())?,
        hidden: layer(Side::Hidden, h, x, gradient.lambda())?,
        d_w: all_blocks(&gradient.w(), &rows, &columns),
    })
}

fn live_blocks(w: &DMatrix<f64>, rows: &[Option<usize>], columns: &[Option<usize>]) -> DMatrix<f64> {
    let live =
        |places: &[Option<usize>]| (0..places.len()).filter(|&a| places[a].is_some()).collect::<Vec<_>>();
    w.select_rows(&live(rows)).select_columns(&live(columns))
}

fn all_blocks(w: &DMatrix<f64>, rows: &[Option<usize>], columns: &[Option<usize>]) -> Vec<Option<f64>> {
    rows.iter().flat_map(|&i| columns.iter().map(move |&j| i.zip(j).map(|place| w[place]))).collect()
}
