//! Covariates as numbers, standardised so that neither their units nor their origins matter to training.

use std::collections::BTreeMap;
use std::ops::Range;

use efh_runtime::error::shown;
use efh_runtime::matrix::definite;
use efh_runtime::{Error, ErrorKind, Result};
use nalgebra::{DMatrix, DVector};

use super::{Covariates, Role};
use crate::data::{Dataset, Key, Labels, Supply, listed};

const MOST_REGRESSORS: usize = 1000;
/// The share of a regressor's variance that the earlier ones must leave unexplained.
const INDEPENDENT: f64 = 1e-8;

/// One number that a row gives.
#[derive(Clone, Debug, PartialEq)]
#[doc(hidden)]
pub struct Regressor {
    pub role: Role,
    pub column: String,
    /// In a text column, the label that it indicates.
    pub label: Option<String>,
    pub mean: f64,
    /// It is 1 for an offset, which has no coefficient to make up for another.
    pub spread: f64,
}

#[derive(Clone, Debug, Default, PartialEq)]
#[doc(hidden)]
pub struct Design {
    /// In the order of their roles.
    pub regressors: Vec<Regressor>,
    /// Those of each text column. The first is the reference.
    pub labels: BTreeMap<String, Vec<String>>,
}

impl Regressor {
    pub(crate) fn name(&self) -> String {
        self.label.as_ref().map_or_else(|| self.column.clone(), |label| format!("{} = {label}", self.column))
    }

    pub(crate) fn is_offset(&self) -> bool {
        matches!(self.role, Role::Offset | Role::Exposure)
    }
}

impl Design {
    pub(super) fn of(choice: &Covariates, rows: Supply<'_>) -> Result<Self> {
        let mut known = BTreeMap::<&str, Labels>::new();
        rows.each(&mut |data| {
            for (_, name) in
                choice.columns.iter().filter(|own| !matches!(own.0, Role::Offset | Role::Exposure))
            {
                let column = place(data, name)?;
                let Some(labels) = data.labels(column) else { continue };
                let mut occurs = vec![false; labels.len()];
                let codes = (0..data.rows())
                    .filter(|&row| data.weight(row) > 0.0)
                    .filter_map(|row| data.get(row, column));
                codes.for_each(|code| occurs[code as usize] = true);
                let found =
                    Vec::from_iter(labels.iter().zip(occurs).filter(|own| own.1).map(|own| own.0.clone()));
                known.entry(name).or_default().extend(&found)?;
            }
            Ok(())
        })?;
        let labels = known.into_iter().map(|(name, labels)| (name.to_owned(), labels.spellings().to_vec()));
        let mut design = Self { regressors: Vec::new(), labels: labels.collect() };
        for (index, (role, column)) in choice.columns.iter().enumerate() {
            let is_visible = |role: Role| matches!(role, Role::Visible | Role::ByComponent);
            if choice.columns[..index]
                .iter()
                .any(|own| own.1 == *column && (own.0 == *role || is_visible(own.0) && is_visible(*role)))
            {
                let cause = format!("the covariate {column:?} is given twice for the same biases");
                return Err(Error::new(ErrorKind::Setting, cause, "name it once"));
            }
            let regressor =
                |label| Regressor { role: *role, column: column.clone(), label, mean: 0.0, spread: 1.0 };
            match design.labels.get(column).filter(|_| !regressor(None).is_offset()).map(Vec::as_slice) {
                Some([] | [_]) => return Err(constant(column)),
                Some([_, others @ ..]) => {
                    design.regressors.extend(others.iter().cloned().map(Some).map(regressor))
                }
                None => design.regressors.push(regressor(None)),
            }
        }
        if design.regressors.len() > MOST_REGRESSORS {
            let cause = format!(
                "the covariates make {} regressors, and {MOST_REGRESSORS} are allowed",
                design.regressors.len()
            );
            return Err(Error::new(ErrorKind::Limit, cause, "leave out identifiers, and join rare labels"));
        }
        design.regressors.sort_by_key(|own| own.role);
        design.standardise(rows).map(|()| design)
    }

    fn standardise(&mut self, rows: Supply<'_>) -> Result<()> {
        let count = self.regressors.len();
        let (mut first, mut mass, mut sums, mut products) =
            (None, 0.0, DVector::zeros(count), DMatrix::zeros(count, count));
        rows.each(&mut |data| {
            let mut values = self.read(data)?;
            for (row, mut column) in values.column_iter_mut().enumerate() {
                let weight = data.weight(row);
                // About a row that counts, so that neither a constant nor a timestamp is lost to rounding.
                if weight > 0.0 {
                    let origin = first.get_or_insert_with(|| column.clone_owned());
                    column -= &*origin;
                }
                sums.axpy(weight, &column, 1.0);
                column *= weight.sqrt();
                mass += weight;
            }
            products += &values * values.transpose();
            Ok(())
        })?;
        let means = sums / mass;
        let covariance = products / mass - &means * means.transpose();
        for (index, own) in self.regressors.iter_mut().enumerate() {
            own.mean = means[index] + first.as_ref().map_or(0.0, |first| first[index]);
            own.spread = if own.is_offset() { 1.0 } else { covariance[(index, index)].sqrt() };
            if own.spread.is_nan() || own.spread == 0.0 {
                return Err(constant(&own.column));
            }
        }
        [0..self.span(Role::ByComponent).end, self.span(Role::Hidden)]
            .into_iter()
            .try_for_each(|together| self.expect_independent(&covariance, together))
    }

    /// Names the first regressor that earlier ones add up to.
    fn expect_independent(&self, covariance: &DMatrix<f64>, together: Range<usize>) -> Result<()> {
        let own = &self.regressors[together.clone()];
        let (count, first) = (own.len(), together.start);
        let mut factor = vec![0.0; count * count];
        for (index, regressor) in own.iter().enumerate() {
            let mut row = Vec::from_iter((0..count).map(|other| {
                covariance[(first + index, first + other)] / regressor.spread / own[other].spread
            }));
            for other in 0..index {
                row[other] = (row[other] - definite::dot(&factor[other * count..][..other], &row[..other]))
                    / factor[other * count + other];
            }
            let left = 1.0 - definite::dot(&row[..index], &row[..index]);
            if left.is_nan() || left < INDEPENDENT {
                let involved = Vec::from_iter(
                    (0..index).filter(|&other| row[other].abs() > 1e-3).map(|other| own[other].name()),
                );
                let cause = format!(
                    "the covariate {:?} is collinear with {}, so their effects cannot be told apart",
                    regressor.name(),
                    listed(&involved)
                );
                return Err(Error::new(ErrorKind::Value, cause, "leave one of them out"));
            }
            row[index] = left.sqrt();
            factor[index * count..][..=index].copy_from_slice(&row[..=index]);
        }
        Ok(())
    }

    /// Where a role's regressors lie among a row's.
    pub(crate) fn span(&self, role: Role) -> Range<usize> {
        self.regressors.partition_point(|own| own.role < role)
            ..self.regressors.partition_point(|own| own.role <= role)
    }

    /// Whether any covariate or offset shifts θ.
    pub(crate) fn shifts_visible(&self) -> bool {
        self.span(Role::Hidden).start > 0
    }

    pub(super) fn is_valid(&self) -> bool {
        let is_valid = |own: &Regressor| {
            own.spread > 0.0
                && own
                    .label
                    .as_ref()
                    .is_none_or(|label| self.labels.get(&own.column).is_some_and(|all| all.contains(label)))
        };
        self.regressors.len() <= MOST_REGRESSORS
            && self.regressors.is_sorted_by_key(|own| own.role)
            && self.regressors.iter().all(is_valid)
    }

    /// The standardised regressors, with a column for each row of data. Those of a row without weight are zero.
    pub(crate) fn read(&self, data: &Dataset) -> Result<DMatrix<f64>> {
        let (mut values, mut index) = (DMatrix::zeros(self.regressors.len(), data.rows()), 0);
        for same in
            self.regressors.chunk_by(|a, b| a.column == b.column && a.label.is_some() && b.label.is_some())
        {
            let column = place(data, &same[0].column)?;
            let known = same[0].label.as_ref().map(|_| &self.labels[&same[0].column]);
            let (finder, mut met) = (known.map(|known| Labels::declared(known)), BTreeMap::new());
            let indicated = Vec::from_iter(
                same.iter().map(|own| known?.iter().position(|label| Some(label) == own.label.as_ref())),
            );
            for row in (0..data.rows()).filter(|&row| data.weight(row) > 0.0) {
                let refuse = |cause: String, remedy: &str| {
                    data.at_cell(Error::new(ErrorKind::Value, cause, remedy), row, column)
                };
                let cell = data.get(row, column).ok_or_else(|| {
                    refuse(
                        "the covariate is missing".into(),
                        "leave such rows out, fill the cell in, or model the column",
                    )
                })?;
                let text = || data.label(row, column).map_or_else(|| cell.to_string(), str::to_owned);
                let level = finder.as_ref().map(|finder| {
                    met.entry(cell.to_bits()).or_insert_with(|| finder.find(&text())).ok_or_else(|| {
                        refuse(
                            format!("training has not seen the label {:?}", text()),
                            &format!("use one of {}", listed(finder.spellings())),
                        )
                    })
                });
                let level = level.transpose()?;
                let number = match data.label(row, column).filter(|_| level.is_none()) {
                    Some(label) => label.parse().ok().filter(|number: &f64| number.is_finite()),
                    None => Some(cell),
                };
                let number = number
                    .ok_or_else(|| refuse(format!("{:?} is not a number", text()), "correct the cell"))?;
                if same[0].role == Role::Exposure && number <= 0.0 {
                    let remedy =
                        "leave such rows out: without exposure a count can only be 0, and tells nothing";
                    return Err(refuse(format!("the exposure is {}", shown(number)), remedy));
                }
                for (offset, own) in same.iter().enumerate() {
                    let plain = if own.role == Role::Exposure { number.ln() } else { number };
                    let value = level.map_or(plain, |level| f64::from(indicated[offset] == Some(level)));
                    values[(index + offset, row)] = (value - own.mean) / own.spread;
                }
            }
            index += same.len();
        }
        Ok(values)
    }
}

fn place(data: &Dataset, name: &str) -> Result<usize> {
    Key::Name(name.into()).find(data.names(), data.columns())
}

fn constant(column: &str) -> Error {
    let cause =
        format!("the covariate {column:?} has one value in every row, so it has no effect of its own");
    Error::new(ErrorKind::Value, cause, "leave it out")
}
