//! Columns of 0s and 1s that code one variable, since no row has two of them on.

/// Columns are one variable if chance alone would have put two of them on in so many rows: adjacent ones, and others,
/// of which there are far more pairs.
const ADJACENT: f64 = 8.0;
const APART: f64 = 20.0;

/// A column of two values, as the sets of some rows in which it is on and off.
#[derive(Clone, Default)]
pub(super) struct Flags {
    on: Vec<u64>,
    off: Vec<u64>,
}

impl Flags {
    pub fn set(&mut self, row: usize, value: Option<bool>) {
        let (word, bit) = (row / 64, 1 << (row % 64));
        for (words, wanted) in [(&mut self.on, true), (&mut self.off, false)] {
            words.resize(words.len().max(word + 1), 0);
            words[word] = if value == Some(wanted) { words[word] | bit } else { words[word] & !bit };
        }
    }

    /// Whether it has both values.
    pub fn varies(&self) -> bool {
        count(&self.on) > 0.0 && count(&self.off) > 0.0
    }
}

fn count(words: &[u64]) -> f64 {
    words.iter().map(|word| f64::from(word.count_ones())).sum()
}

/// Columns that are never on together.
pub(super) struct Group {
    /// Each with its share of rows that are on.
    pub columns: Vec<(usize, f64)>,
    /// Where any is on, and where all are off.
    flags: Flags,
    /// The fewest rows in which one of them is observed.
    pub rows: f64,
}

impl Group {
    fn of(column: usize, flags: &Flags) -> Self {
        let rows = count(&flags.on) + count(&flags.off);
        Self { columns: vec![(column, count(&flags.on) / rows)], flags: flags.clone(), rows }
    }

    fn share(&self) -> f64 {
        self.columns.iter().map(|column| column.1).sum()
    }

    /// Whether some row has all of them off. With gaps, no row may show it, and then the shares do.
    pub fn has_none(&self) -> bool {
        count(&self.flags.off) > 0.0 || 1.0 - self.share() > 3.0 / self.rows.sqrt()
    }

    /// They are never on together, though they are mostly observed together.
    fn excludes(&self, other: &Self) -> bool {
        let [own, theirs] = [self, other].map(|group| {
            Vec::from_iter(group.flags.on.iter().zip(&group.flags.off).map(|(on, off)| on | off))
        });
        let both = || Vec::from_iter(own.iter().zip(&theirs).map(|(own, theirs)| own & theirs));
        self.flags.on.iter().zip(&other.flags.on).all(|(own, other)| own & other == 0)
            && 2.0 * count(&both()) >= count(&own).min(count(&theirs))
    }

    fn join(&mut self, other: Self) {
        self.flags.on.iter_mut().zip(other.flags.on).for_each(|(own, other)| *own |= other);
        self.flags.off.iter_mut().zip(other.flags.off).for_each(|(own, other)| *own &= other);
        self.columns.extend(other.columns);
        self.rows = self.rows.min(other.rows);
    }

    /// The pairs that chance would have put on together.
    fn evidence(&self) -> f64 {
        self.rows * (self.share().powi(2) - self.columns.iter().map(|column| column.1.powi(2)).sum::<f64>())
            / 2.0
    }
}

/// The groups of two or more, among columns that are given in their order.
pub(super) fn groups(columns: &[(usize, &Flags)]) -> Vec<Group> {
    let mut runs = Vec::<Group>::new();
    for single in columns.iter().map(|&(column, flags)| Group::of(column, flags)) {
        match runs.last_mut().filter(|run| run.excludes(&single)) {
            Some(run) => run.join(single),
            None => runs.push(single),
        }
    }
    let (mut parts, mut next) = (Vec::new(), 0);
    for run in runs {
        let own = &columns[next..next + run.columns.len()];
        next += own.len();
        if run.evidence() >= ADJACENT || !run.has_none() && run.rows >= ADJACENT {
            parts.push(run);
        } else {
            parts.extend(own.iter().map(|&(column, flags)| Group::of(column, flags)));
        }
    }
    parts.sort_by(|a, b| b.share().total_cmp(&a.share()));
    let mut groups = Vec::<Group>::new();
    for part in parts {
        let takes_it = |group: &&mut Group| {
            group.rows.min(part.rows) * group.share() * part.share() >= APART && group.excludes(&part)
        };
        match groups.iter_mut().find(takes_it) {
            Some(group) => group.join(part),
            None => groups.push(part),
        }
    }
    groups.retain(|group| group.columns.len() > 1);
    groups.iter_mut().for_each(|group| group.columns.sort_by_key(|column| column.0));
    groups
}

/// One categorical unit for several columns. It has a category for each, and perhaps a last one for none.
#[derive(Clone)]
pub(crate) struct Dummies {
    /// How each column writes off and on.
    pub words: Vec<[String; 2]>,
    /// Each category's share of the rows.
    pub shares: Vec<f64>,
    /// The probability of a row that is in no category.
    pub novelty: f64,
}

impl Dummies {
    /// The categories that a row can be in.
    pub fn fitting(&self, cells: &[Option<bool>]) -> Vec<usize> {
        let mut on = (0..cells.len()).filter(|&cell| cells[cell] == Some(true));
        match (on.next(), on.next()) {
            (Some(only), None) => vec![only],
            (Some(_), Some(_)) => Vec::new(),
            _ => (0..self.shares.len()).filter(|&code| cells.get(code).is_none_or(Option::is_none)).collect(),
        }
    }
}
