//! What a file says about a block, and whether a declaration means the same.
//!
//! Names and formulas are for people. A family is recognised by its support and by the values of its
//! formulas, so it may be renamed or rewritten, but not redefined.

use efh_runtime::contract::{Family, Form, Interval, MAX_STATISTICS, Order, Side, Support};
use efh_runtime::spec::ModelSpec;
use efh_runtime::units::{Block, Layout, Unit};
use efh_runtime::{Error, ErrorKind, Result};

/// Formulas that differ only in their rounding agree this well.
const AGREEMENT: f64 = 1e-9;
/// The most values of a list that are probed.
const MOST_PROBES: usize = 32;

/// One block of a layer.
#[derive(Clone, Debug)]
pub struct SavedBlock {
    /// The family's name and arguments.
    pub family: String,
    /// The values that a unit takes.
    pub support: String,
    /// The formula of each free statistic.
    pub statistics: Vec<String>,
    /// Whether W touches each.
    pub coupled: Vec<bool>,
    /// The number of columns.
    pub columns: usize,
    /// The number of categories in each column, in a categorical block.
    pub categories: Vec<usize>,
    /// For a few values x of a scalar family: x, ln r(x) and each statistic.
    pub probes: Vec<Vec<f64>>,
}

impl SavedBlock {
    pub(super) fn all(layout: &Layout) -> Vec<Self> {
        layout.blocks.iter().map(|block| Self::of(block, layout)).collect()
    }

    fn of(block: &Block, layout: &Layout) -> Self {
        let (family, units) = (&block.family, &layout.units[block.units.clone()]);
        let is_categorical = family.support == Support::Categories;
        Self {
            family: family.name.clone(),
            support: support(family),
            statistics: family.statistics.iter().map(|statistic| statistic.formula.into()).collect(),
            coupled: family.statistics.iter().map(|statistic| statistic.coupled).collect(),
            columns: block.columns.len(),
            categories: units.iter().filter(|_| is_categorical).map(|unit| unit.len()).collect(),
            probes: probed_values(family.support).into_iter().filter_map(|x| probe(&units[0], x)).collect(),
        }
    }

    /// The arguments of `new` for the saved `blocks`, and the number of statistics that they would have.
    pub(super) fn sizes<'s>(
        side: Side,
        blocks: &'s [Self],
        spec: &ModelSpec,
    ) -> Result<(Vec<&'s [usize]>, usize)> {
        let (families, declared) =
            (|| spec.families[side as usize].iter().map(|family| &**family), &spec.sizes[side as usize]);
        let is_like = |(block, family): (&Self, &Family)| {
            block.support == support(family) && block.coupled.len() == family.statistics.len()
        };
        if blocks.len() != declared.len() || !blocks.iter().zip(families()).all(is_like) {
            let saved: Vec<_> = blocks.iter().map(|block| block.family.as_str()).collect();
            let own: Vec<_> = families().map(|family| family.name.as_str()).collect();
            return Err(differs(format!("the {side} layer"), saved.join(" + "), own.join(" + ")));
        }
        let (mut arguments, mut statistics) = (Vec::new(), 0_usize);
        for ((block, size), family) in blocks.iter().zip(declared).zip(families()) {
            let is_categorical = family.support == Support::Categories;
            let categories = &block.categories;
            if size.columns.is_some_and(|columns| columns != block.columns)
                || size.categories.is_some_and(|each| categories.iter().any(|&count| count != each))
                || categories.len() != if is_categorical { block.columns } else { 0 }
            {
                let columns = size.columns.unwrap_or(block.columns);
                let own = extent(columns, &Vec::from_iter(size.categories));
                let what = format!("the {side} block of {}", family.name);
                return Err(differs(what, extent(block.columns, categories), own));
            }
            match (is_categorical && size.categories.is_none(), size.columns) {
                (true, _) => arguments.push(&categories[..]),
                (false, None) => arguments.push(std::slice::from_ref(&block.columns)),
                (false, Some(_)) => {}
            }
            let length = categories.iter().copied().reduce(usize::saturating_add).unwrap_or(block.columns);
            let lengths = family.statistics.iter().map(|statistic| statistic.form.length(length));
            statistics = lengths.fold(statistics, usize::saturating_add);
        }
        Ok((arguments, statistics))
    }

    /// Compares the rest, once a layer of the saved sizes exists.
    pub(super) fn expect_same(side: Side, blocks: &[Self], layout: &Layout) -> Result<()> {
        for ((saved, own), block) in blocks.iter().zip(Self::all(layout)).zip(&layout.blocks) {
            let what = format!("the {side} block of {}", own.family);
            if saved.coupled != own.coupled {
                return Err(differs(what, saved.coupling(), own.coupling()));
            }
            let unit = &layout.units[block.units.start];
            if saved.probes.is_empty() != own.probes.is_empty() || !saved.has_probes_of(unit) {
                let [saved, own] =
                    [saved, &own].map(|block| format!("{} of {}", block.family, block.statistics.join(", ")));
                return Err(differs(what, saved, own + ", with other statistics or another base measure"));
            }
        }
        Ok(())
    }

    /// The file chooses the values of x, so a later release is free to choose others.
    fn has_probes_of(&self, unit: &Unit) -> bool {
        // Where terms cancel, rounding is relative to the formula's usual size. For ln r, that is at least 1.
        let mut sizes = [0.0_f64; 2 + MAX_STATISTICS];
        for probe in &self.probes {
            sizes.iter_mut().zip(probe).for_each(|(size, value)| *size = size.max(value.abs()).min(1.0));
        }
        sizes[1] = 1.0;
        self.probes.iter().all(|saved| {
            let own = saved.first().and_then(|&x| probe(unit, x)).filter(|own| own.len() == saved.len());
            let agree = |((a, b), size): ((&f64, &f64), f64)| (a - b).abs() <= AGREEMENT * (size + b.abs());
            own.is_some_and(|own| saved.iter().zip(&own).zip(sizes).all(agree))
        })
    }

    fn coupling(&self) -> String {
        let coupled = self.statistics.iter().zip(&self.coupled).filter(|(_, coupled)| **coupled);
        format!("coupled in [{}]", Vec::from_iter(coupled.map(|(formula, _)| formula.as_str())).join(", "))
    }
}

/// x, ln r(x) and each statistic, if the unit is a scalar that takes x.
fn probe(unit: &Unit, x: f64) -> Option<Vec<f64>> {
    if unit.family.support.has_vectors() || unit.check_cell::<f64>(x, 0.0).is_err() {
        return None;
    }
    let mut values = vec![x, unit.family.log_base(&[x])];
    values.resize(2 + unit.len(), 0.0);
    unit.statistics(&[x], &mut values[2..]);
    values.iter().all(|value| value.is_finite()).then_some(values)
}

pub(super) fn differs(what: String, saved: String, declared: String) -> Error {
    let cause = format!("{what} is {saved} in the file, and {declared} in the declaration");
    Error::new(ErrorKind::Shape, cause, "load the file with the declaration that it was saved with")
}

fn extent(columns: usize, categories: &[usize]) -> String {
    match categories {
        [] => format!("{columns} wide"),
        _ => format!("{columns} wide with {categories:?} categories"),
    }
}

/// These words are part of the file format.
fn support(family: &Family) -> String {
    match family.support {
        Support::Reals(Interval(low, high)) => format!("reals from {low} to {high}"),
        Support::Integers(Interval(low, high)) => format!("integers from {low} to {high}"),
        Support::List(values) => {
            format!("one of {}", Vec::from_iter(values.iter().map(f64::to_string)).join(", "))
        }
        Support::Hurdle => "zero or positive".into(),
        Support::Circle => "circle".into(),
        Support::Categories if family.order == Order::Bins => "bins".into(),
        Support::Categories => "categories".into(),
        Support::Counts => "counts".into(),
        Support::Vector if family.statistics[1].form == Form::Outer => "vector with products".into(),
        Support::Vector => "vector with squared norm".into(),
    }
}

/// Values near to and far from each end.
fn probed_values(support: Support) -> Vec<f64> {
    const STEPS: [f64; 6] = [0.001, 0.25, 1.5, 6.0, 100.0, 10_000.0];
    let spread = |Interval(low, high)| -> Vec<f64> {
        match (low.is_finite(), high.is_finite()) {
            (true, true) => STEPS.map(|step| low + (high - low) * step / (1.0 + step)).into(),
            (true, false) => STEPS.map(|step| low + step).into(),
            (false, true) => STEPS.map(|step| high - step).into(),
            (false, false) => STEPS.iter().flat_map(|&step| [-step, step]).collect(),
        }
    };
    let mut values = match support {
        Support::Reals(interval) => spread(interval),
        Support::Integers(interval) => spread(interval).into_iter().map(f64::round).collect(),
        Support::Hurdle => [vec![0.0], spread(Interval(0.0, f64::INFINITY))].concat(),
        Support::Circle => spread(Interval(-3.0, 3.0)),
        Support::List(values) => values.iter().copied().step_by(values.len().div_ceil(MOST_PROBES)).collect(),
        Support::Categories | Support::Counts | Support::Vector => Vec::new(),
    };
    values.dedup();
    values
}
