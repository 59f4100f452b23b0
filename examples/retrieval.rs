//! Finds posts on the same topic in 20 Newsgroups, by tf-idf and by the features of two harmoniums.
//!
//! `retrieval DIRECTORY` reads `train.svm.gz` and `test.svm.gz`: counts of 2,000 words, from index 1.
//! With `--validate` after it, every fifth training post is a query and the test posts are not read.

use std::path::Path;
use std::process::ExitCode;

use efh::nalgebra::DMatrix;
use efh::prelude::*;
use efh::{Neighbours, Svmlight};

const WORDS: usize = 2000;
const FEATURES: usize = 50;

#[harmonium(visible = Multinomial, hidden = Bernoulli)]
struct BinaryTopics;

#[harmonium(visible = Multinomial, hidden = Gaussian)]
struct RealTopics;

struct Posts {
    counts: Dataset,
    groups: Vec<f64>,
}

impl Posts {
    fn read(path: &Path) -> efh::Result<Self> {
        let (counts, groups) = Svmlight::new(WORDS, 1).read(path)?;
        Ok(Self { counts, groups })
    }

    fn select(&self, keep: impl Fn(usize) -> bool) -> efh::Result<Self> {
        let rows = || (0..self.groups.len()).filter(|&row| keep(row));
        Ok(Self {
            counts: self.counts.select_rows(rows())?,
            groups: rows().map(|row| self.groups[row]).collect(),
        })
    }
}

struct Task {
    indexed: Posts,
    queries: Posts,
}

impl Task {
    fn tf_idf(&self) -> efh::Result<()> {
        let [mut indexed, mut queries] = [&self.indexed, &self.queries].map(|posts| {
            posts.counts.to_matrix().map(|count| if count > 0.0 { 1.0 + count.ln() } else { 0.0 })
        });
        for word in 0..WORDS {
            let posts = indexed.column(word).iter().filter(|&&count| count > 0.0).count();
            let idf = ((1 + indexed.nrows()) as f64 / (1 + posts) as f64).ln() + 1.0;
            indexed.column_mut(word).scale_mut(idf);
            queries.column_mut(word).scale_mut(idf);
        }
        self.report("tf-idf", &Neighbours::uncentred(&indexed)?, &queries)
    }

    fn harmonium<H: Harmonium>(
        &self,
        name: &str,
        mut model: Model<H>,
        trainer: &Cd,
        index: fn(&DMatrix<f32>) -> efh::Result<Neighbours>,
    ) -> efh::Result<()> {
        // A word that a post repeats says less each time.
        let damped = |posts: &Posts| posts.counts.map(|count| count.ln_1p().ceil());
        let (indexed, queries) = (damped(&self.indexed)?, damped(&self.queries)?);
        model.fit(&indexed, trainer)?;
        self.report(name, &index(&model.transform(&indexed)?)?, &model.transform(&queries)?)
    }

    /// Prints the share of neighbours that are in their query's group.
    fn report<T: efh::Float>(&self, name: &str, index: &Neighbours, queries: &DMatrix<T>) -> efh::Result<()> {
        let found = index.nearest(queries, 100)?;
        let [at_10, at_100] = [10, 100].map(|k| {
            let hits = found.iter().zip(&self.queries.groups).map(|(nearest, &group)| {
                nearest[..k].iter().filter(|neighbour| self.indexed.groups[neighbour.row] == group).count()
            });
            hits.sum::<usize>() as f64 / (k * found.len()) as f64
        });
        println!("{name:<20} precision at 10: {at_10:.4}, at 100: {at_100:.4}");
        Ok(())
    }
}

fn run(directory: &Path, validate: bool) -> efh::Result<()> {
    let train = Posts::read(&directory.join("train.svm.gz"))?;
    let task = if validate {
        Task { indexed: train.select(|row| row % 5 != 4)?, queries: train.select(|row| row % 5 == 4)? }
    } else {
        Task { indexed: train, queries: Posts::read(&directory.join("test.svm.gz"))? }
    };
    let trainer = |rate| Cd::new(1).learning_rate(rate).epochs(14).batch_size(100).weight_decay(0.003);
    task.tf_idf()?;
    task.harmonium(
        "50 Bernoulli units",
        BinaryTopics::new(WORDS, FEATURES)?,
        &trainer(0.008),
        Neighbours::new,
    )?;
    task.harmonium(
        "50 Gaussian units",
        RealTopics::new(WORDS, FEATURES)?,
        &trainer(0.01),
        Neighbours::uncentred,
    )
}

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let outcome = match &arguments[..] {
        [directory] => run(directory.as_ref(), false).map_err(|error| error.to_string()),
        [directory, flag] if flag == "--validate" => {
            run(directory.as_ref(), true).map_err(|error| error.to_string())
        }
        _ => Err("usage: retrieval DIRECTORY [--validate]".to_owned()),
    };
    outcome.inspect_err(|message| eprintln!("{message}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
