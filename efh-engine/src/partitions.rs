//! EM on rows that lie on other machines. Each pass is a question that every partition answers where it lies.
//!
//! Whatever runs the cluster moves the questions and the answers, and repeats lost work.

use efh_runtime::contract::Side;
use efh_runtime::numeric::Float;
use efh_runtime::parameters::Parameters;
use efh_runtime::{Error, ErrorKind, Result};

use crate::data::{Chunks, Data, Dataset, Supply};
use crate::em::{Em, EmReport, candidates, moments};
use crate::feed::{Answer, Census, Chunk, Feed, Query, Remote, Survey, Topic};
use crate::model::{Model, stored};
use crate::source::Source;
use crate::trainer::{Callback, Mode, Trainer};

/// All that a partition needs to answer.
#[derive(Clone)]
pub struct Question {
    /// What is asked.
    pub topic: Topic,
    /// The model with its columns settled, and with the parameters that the topic needs.
    pub model: Model,
    /// What earlier passes have found.
    pub terms: Answer,
    /// The weight of all the rows.
    pub weight: f64,
    /// The counted rows before each partition, if the topic needs them.
    pub firsts: Vec<usize>,
}

/// Has every partition with rows [`answer`](Question::answer), and merges the answers in an order that is always the same.
pub type Ask<'a> = &'a (dyn Fn(Question) -> Result<Answer> + Sync);

impl Question {
    /// The answer of the partition at `index`.
    pub fn answer(&self, data: &Dataset, index: usize) -> Result<Answer> {
        stored!(&self.model.parameters, own => self.answer_for(own, data, index))
    }

    fn answer_for<T: Float>(&self, shape: &Parameters<T>, data: &Dataset, index: usize) -> Result<Answer> {
        let (Self { model, terms, .. }, layout) = (self, &shape.visible.layout);
        let source = &Source::for_training(data, &model.schema, &shape.visible)?;
        source.check(&shape.visible)?;
        let first = self.firsts.get(index).copied().unwrap_or(0);
        let chunk = Chunk { source, share: data.total_weight() / self.weight, first };
        match self.topic {
            Topic::Census => {
                let records = vec![vec![index as f64, source.counted() as f64]];
                Ok(Answer { records, most_records: usize::MAX, ..Census::answer(data, source, layout) })
            }
            Topic::Survey => Ok(Survey::answer(chunk, layout.columns)),
            Topic::Means => {
                let survey = Survey::of_answer(terms);
                survey.sums_of::<T>(chunk, &survey.neutral_like(shape).visible)
            }
            Topic::Sample => {
                candidates(chunk, terms, layout.columns, &|rows| model.visible_log_probabilities(rows))
            }
            Topic::Moments => Ok(moments(chunk, &shape.converted())),
        }
    }
}

/// The questions of one fit.
struct Asker<'a> {
    ask: Ask<'a>,
    common: Question,
}

impl Remote for Asker<'_> {
    fn gather(&self, Query(topic, parameters, terms): Query<'_>) -> Result<Answer> {
        let mut question = Question { topic, terms: terms.clone(), ..self.common.clone() };
        parameters.into_iter().for_each(|parameters| question.model.adopt(parameters));
        if topic != Topic::Sample {
            question.firsts.clear();
        }
        (self.ask)(question)
    }
}

impl Model {
    /// [`train`](Self::train) on `chunks` that are also partitions. Only the first is fetched, unless bins must be cut, so the
    /// model must know any labels that it lacks.
    pub fn train_on_partitions(
        &mut self,
        (chunks, ask): (&Chunks<'_>, Ask<'_>),
        em: &Em,
        callback: Callback<'_, EmReport>,
    ) -> Result<EmReport> {
        let empty =
            || Error::new(ErrorKind::Shape, "no partition has a row whose weight is above zero", "give one");
        let (first, mut room) = (chunks.iter().next().ok_or_else(empty)??, None);
        let (layout, mut model) = (self.layout(Side::Visible), self.clone());
        let feed = Feed::new(
            &self.schema.with_bins_from(chunks.supply(), layout)?,
            layout,
            Supply::Whole(&first),
            &mut room,
        )?;
        model.schema = feed.schema.clone();

        let mut common = Question {
            topic: Topic::Census,
            model,
            terms: Answer::default(),
            weight: 1.0,
            firsts: Vec::new(),
        };
        let mut census = ask(common.clone())?;
        common.weight = Census::of_answer(&census).0.weight;
        census.records.sort_by(|a, b| a[0].total_cmp(&b[0]));
        let mut before = 0;
        for record in &census.records {
            common.firsts.resize(record[0] as usize + 1, before);
            before += record[1] as usize;
        }
        let (asker, layer) = (Asker { ask, common }, self.parameters.converted().visible);
        em.train(self, &feed.of_all((chunks, &asker), &census, layer), Mode::Begin, callback)
    }
}
