//! A column's labels as categories, of which the rare ones share the last.

use std::collections::HashMap;

use efh_engine::internals::{Labels, label_number, truth};

/// A label is rare with fewer rows than this, unless it has this share of them all.
const RARE: (f64, f64) = (10.0, 0.01);
/// The most categories of one column.
const MOST_CATEGORIES: usize = 256;

#[derive(Clone)]
pub(crate) struct Vocabulary {
    /// Each label with its rows.
    pub labels: Vec<(String, f64)>,
    pub is_ordered: bool,
    /// Each label's category.
    pub codes: Vec<usize>,
    /// Each category's labels, with the rows up to each.
    members: Vec<Vec<(usize, f64)>>,
    index: Labels,
    /// The labels that are numbers, by their bits, and those for no and yes.
    numbers: HashMap<u64, usize>,
    truths: [Option<usize>; 2],
    /// The probability of a label that training has not seen.
    pub novelty: f64,
}

impl Vocabulary {
    /// There is at least one label. Only ordered ones may be without rows.
    pub fn new(labels: Vec<(String, f64)>, is_ordered: bool) -> Self {
        let rows = Vec::from_iter(labels.iter().map(|label| label.1));
        let (all, mut ranked) = (rows.iter().sum::<f64>(), Vec::from_iter(0..labels.len()));
        ranked.sort_by(|&a, &b| rows[b].total_cmp(&rows[a]));
        let mut is_own = vec![is_ordered; labels.len()];
        for &label in ranked.iter().take(MOST_CATEGORIES - 1) {
            is_own[label] |= rows[label] >= RARE.0.min(RARE.1 * all);
        }
        let (shared, mut own) = (is_own.iter().filter(|&&is_own| is_own).count(), 0..);
        let codes =
            is_own.iter().map(|is_own| is_own.then(|| own.next()).flatten().unwrap_or(shared)).collect();
        // Good and Turing's estimate, from the labels that have one row.
        let once = rows.iter().filter(|&&rows| rows > 0.0 && rows < 1.5).count() as f64;
        Self::of_codes(labels, codes, is_ordered, ((once + 0.05) / (all + 1.0)).min(0.5))
            .expect("every category has a label")
    }

    /// `None` unless each label has a code, and each code up to the last a label.
    pub fn of_codes(
        labels: Vec<(String, f64)>,
        codes: Vec<usize>,
        is_ordered: bool,
        novelty: f64,
    ) -> Option<Self> {
        let last =
            codes.iter().copied().max().filter(|&last| last < labels.len() && codes.len() == labels.len())?;
        let mut members = vec![Vec::<(usize, f64)>::new(); last + 1];
        for (place, (&code, label)) in codes.iter().zip(&labels).enumerate() {
            let before = members[code].last().map_or(0.0, |last| last.1);
            members[code].push((place, before + label.1.max(f64::MIN_POSITIVE)));
        }
        let texts = Vec::from_iter(labels.iter().map(|label| &label.0));
        let numbered =
            texts.iter().enumerate().filter_map(|(place, text)| Some((key(label_number(text)?), place)));
        (!members.iter().any(Vec::is_empty)).then_some(Self {
            numbers: numbered.collect(),
            truths: [0, 1].map(|wanted| texts.iter().position(|text| truth(text) == Some(wanted))),
            index: Labels::declared(&texts),
            novelty,
            labels,
            is_ordered,
            codes,
            members,
        })
    }

    pub fn categories(&self) -> usize {
        self.members.len()
    }

    /// The labels that share a category.
    pub fn rare(&self) -> usize {
        self.members.last().map(Vec::len).filter(|&count| count > 1).unwrap_or(0)
    }

    /// The place of the label that a text means.
    pub fn find(&self, text: &str) -> Option<usize> {
        let as_truth = || self.truths[truth(text).filter(|_| text.len() > 1 && self.labels.len() <= 2)?];
        self.index.find(text).or_else(|| self.find_number(label_number(text)?)).or_else(as_truth)
    }

    pub fn find_number(&self, number: f64) -> Option<usize> {
        self.numbers.get(&key(number)).copied()
    }

    /// A label's category, and its share of that.
    pub fn place(&self, label: usize) -> (usize, f64) {
        let (code, members) = (self.codes[label], &self.members[self.codes[label]]);
        (
            code,
            if members.len() == 1 {
                1.0
            } else {
                self.labels[label].1.max(f64::MIN_POSITIVE) / members[members.len() - 1].1
            },
        )
    }

    /// The label that has this share of a category's rows before it.
    pub fn label_at(&self, code: usize, share: f64) -> &str {
        let members = &self.members[code];
        let wanted = share * members[members.len() - 1].1;
        &self.labels[members[members.partition_point(|own| own.1 <= wanted).min(members.len() - 1)].0].0
    }

    /// Each label with its probability, given those of the categories.
    pub fn probabilities<'v>(&'v self, categories: &[f64]) -> impl Iterator<Item = (&'v str, f64)> {
        self.labels.iter().enumerate().map(|(label, (text, _))| {
            let (code, share) = self.place(label);
            (text.as_str(), categories[code] * share)
        })
    }
}

fn key(number: f64) -> u64 {
    // Adding zero turns −0 into 0.
    (number + 0.0).to_bits()
}
