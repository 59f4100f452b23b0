//! When two spellings are one label.

use std::collections::HashMap;

use efh_runtime::{Error, ErrorKind, Result};
use unicode_normalization::UnicodeNormalization;

/// A column of just these two letters holds words cut short, whose case says nothing.
const INITIALS: [[&str; 2]; 3] = [["n", "y"], ["f", "t"], ["f", "m"]];

/// The distinct labels of one column, each with its code.
#[derive(Clone, Default)]
pub struct Labels {
    spellings: Vec<String>,
    /// The codes of the labels that have each folded form.
    twins: HashMap<String, Vec<usize>>,
    /// For each label that was given and did not merely occur, whether it has occurred too.
    declared: Vec<bool>,
    doubt: Option<[String; 2]>,
}

impl Labels {
    /// Labels that are known to be distinct, even where only their letter case tells them apart.
    pub fn declared(labels: &[impl AsRef<str>]) -> Self {
        let mut this = Self { declared: vec![false; labels.len()], ..Self::default() };
        labels.iter().for_each(|label| _ = this.push(label.as_ref().to_owned()));
        this
    }

    /// The spelling of each code.
    pub fn spellings(&self) -> &[String] {
        &self.spellings
    }

    /// The label that is spelt so, or else the only one that differs from it in letter case.
    pub fn find(&self, text: &str) -> Option<usize> {
        self.find_exactly(text).or_else(|| if let &[only] = self.twins(text) { Some(only) } else { None })
    }

    /// The label that is spelt so, but for spacing.
    pub fn find_exactly(&self, text: &str) -> Option<usize> {
        let words = |text| Vec::from_iter(spelling(text).split_whitespace().map(str::to_owned));
        self.twins(text).iter().copied().find(|&code| words(&self.spellings[code]) == words(text))
    }

    /// The labels that are `text` in some letter case.
    pub fn twins(&self, text: &str) -> &[usize] {
        self.twins.get(&folded(text)).map_or(&[], Vec::as_slice)
    }

    /// The code of a label that occurs, which is added if it is new. A label keeps the spelling that it first
    /// occurs in. The code stands only if there is no [`doubt`](Self::doubt).
    pub fn admit(&mut self, text: &str) -> usize {
        let code = match (self.find_exactly(text), self.twins(text)) {
            (Some(code), _) => code,
            (None, []) => self.push(spelling(text)),
            (None, &[twin]) if twin < self.declared.len() || is_retyped(&self.spellings[twin], text) => twin,
            (None, &[twin, ..]) => {
                self.doubt.get_or_insert_with(|| [self.spellings[twin].clone(), text.to_owned()]);
                return twin;
            }
        };
        if self.declared.get_mut(code).is_some_and(|has_occurred| !std::mem::replace(has_occurred, true)) {
            self.spellings[code] = spelling(text);
        }
        code
    }

    /// Two spellings that may be one label, like `UK` and `uk`, or two, like the genotypes `AA` and `aa`.
    pub fn doubt(&self) -> Option<&[String; 2]> {
        let is_whole_column = |pair: &[&str; 2]| pair.iter().all(|letter| self.twins.contains_key(*letter));
        self.doubt.as_ref().filter(|_| self.spellings.len() != 2 || !INITIALS.iter().any(is_whole_column))
    }

    /// Takes in the labels of one more chunk, which are distinct.
    pub fn extend(&mut self, labels: &[String]) -> Result<()> {
        let theirs = Self::declared(labels);
        for label in labels {
            match theirs.twins(label).len() > 1 && self.find_exactly(label).is_none() {
                true => self.push(label.clone()),
                false => self.admit(label),
            };
        }
        let Some([one, other]) = self.doubt() else { return Ok(()) };
        let cause = format!("{other:?} and an earlier chunk's {one:?} may be one label or two");
        Err(Error::new(ErrorKind::Value, cause, "give every chunk the same labels, as `Csv::labels` does"))
    }

    fn push(&mut self, spelling: String) -> usize {
        self.twins.entry(folded(&spelling)).or_default().push(self.spellings.len());
        self.spellings.push(spelling);
        self.spellings.len() - 1
    }
}

/// The form in which names and labels are compared: lower case, with single spaces and no full stop after a letter.
pub fn folded(text: &str) -> String {
    let plain: String = spelling(text).nfkc().collect();
    let plain = Vec::from_iter(plain.split_whitespace()).join(" ").to_lowercase();
    plain.strip_suffix('.').filter(|rest| rest.ends_with(char::is_alphabetic)).unwrap_or(&plain).to_owned()
}

/// With composed accents, and `1` for the `1.0` that pandas writes in a column with a gap.
fn spelling(text: &str) -> String {
    let is_zero = |digits: &str| !digits.is_empty() && digits.bytes().all(|digit| digit == b'0');
    match text.split_once('.') {
        Some((whole, fraction)) if is_zero(fraction) && whole.parse::<i64>().is_ok() => whole.to_owned(),
        _ => text.nfc().collect(),
    }
}

/// Whether two spellings with one folded form are a word that was typed in two ways. In a symbol, a unit or a
/// code, such as `Co`, `mPa` or `AaBb`, letter case has a meaning.
fn is_retyped(one: &str, other: &str) -> bool {
    let letters = Vec::from_iter(folded(one).chars().filter(|letter| letter.is_alphabetic()));
    let is_word = letters.len() > 2 && letters.chunks_exact(2).any(|pair| pair[0] != pair[1]);
    let has_inner_capital = |text: &str| {
        let mut words = text.split(|letter: char| !letter.is_alphanumeric());
        words.any(|word| word.contains(char::is_lowercase) && word.chars().skip(1).any(char::is_uppercase))
    };
    folded(one) == "no" || is_word && !(has_inner_capital(one) && has_inner_capital(other))
}
