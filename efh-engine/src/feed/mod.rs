//! The rows that training reads, whether they are in memory or come as a stream.

mod baseline;
mod census;
mod dealing;
mod gather;
mod reservoir;
mod survey;

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::{Arc, OnceLock};

use efh_runtime::matrix::Panels;
use efh_runtime::numeric::Float;
use efh_runtime::parameters::{Layer, Parameters};
use efh_runtime::units::Layout;
use efh_runtime::{Error, ErrorKind, Result};

pub(crate) use baseline::Baseline;
pub(crate) use census::Census;
pub use gather::{Answer, Topic};
pub(crate) use gather::{Chunk, Query, Remote, keep_highest};
pub(crate) use survey::Survey;

use self::reservoir::Reservoir;
use crate::data::{Dataset, Reopen, Supply, chunks_until, each_chunk};
use crate::missing::Gapped;
use crate::source::{Schema, Source};

/// Receives a chunk, and the share of all the weight that its rows have.
pub(crate) type Visit<'v> = &'v mut dyn FnMut(&Source<'_>, f64) -> Result<()>;

/// Rows that can be read from the start, a chunk at a time.
pub(crate) trait Passes {
    fn each(&self, visit: Visit<'_>) -> Result<()>;

    fn remote(&self) -> Option<&dyn Remote> {
        None
    }

    /// Merges each chunk's `answer`. Chunks on other machines work the same out from the `query`.
    fn gather(&self, query: Query<'_>, answer: &dyn Fn(Chunk<'_>) -> Result<Answer>) -> Result<Answer> {
        if let Some(remote) = self.remote() {
            return remote.gather(query);
        }
        let (mut all, mut first) = (Answer::default(), 0);
        self.each(&mut |source, share| {
            all = std::mem::take(&mut all).merged(answer(Chunk { source, share, first })?);
            first += source.counted();
            Ok(())
        })?;
        Ok(all)
    }
}

impl Passes for Source<'_> {
    fn each(&self, visit: Visit<'_>) -> Result<()> {
        visit(self, 1.0)
    }
}

/// It is named by [`Trainer`](crate::Trainer), and is no more public than that trait's hidden method.
pub struct Feed<'a> {
    /// All the rows if they are in memory, and otherwise a bounded sample from all over the stream. With a `remote`,
    /// which only EM has, it is the first chunk.
    pub(crate) sample: Source<'a>,
    /// The names and labels that the model has once it is trained.
    pub(crate) schema: Schema,
    pub(crate) census: Census,
    pub(crate) supply: Supply<'a>,
    pub(crate) gapped: Gapped,
    baseline: OnceLock<Result<Baseline>>,
    /// The stream, and the visible layer that its chunks are checked against on every pass.
    stream: Option<(&'a dyn Reopen, Layer<f64>)>,
    remote: Option<&'a dyn Remote>,
}

impl<'a> Feed<'a> {
    /// A stream is read once, and its sample is left in `room`.
    pub(crate) fn new(
        known: &Schema,
        layout: &Arc<Layout>,
        supply: Supply<'a>,
        room: &'a mut Option<Dataset>,
    ) -> Result<Self> {
        let known = &known.with_bins_from(supply, layout)?;
        let (origin, mut census) = (vec![0.0; layout.columns], Census::default());
        let layer = Layer { layout: layout.clone(), origin, bias: Vec::new(), incoming: Panels::new(0, 0) };
        let chunks = match supply {
            Supply::Stream(chunks) => chunks,
            Supply::Whole(data) => {
                let mut schema = known.arranged_for(data, layout)?;
                if known.labels.is_none() {
                    schema.take_labels(data, layout, &mut BTreeMap::new())?;
                }
                let sample = Source::for_training(data, &schema, &layer)?;
                census.add(data, &sample, layout.columns);
                let gapped = Gapped::of(layout, &sample, None);
                return Ok(Self {
                    sample,
                    schema,
                    census,
                    supply,
                    gapped,
                    baseline: OnceLock::new(),
                    stream: None,
                    remote: None,
                });
            }
        };
        let (mut schema, mut gapped, mut reservoir) = (known.clone(), Gapped::NONE, Reservoir::default());
        let (labelled, mut at_first) = (|schema: &Schema| schema.labels.as_ref().map(BTreeMap::len), None);
        let mut found = BTreeMap::new();
        each_chunk(chunks, &mut |data| {
            schema = schema.arranged_for(data, layout)?;
            if known.labels.is_none() {
                schema.take_labels(data, layout, &mut found)?;
            }
            at_first = at_first.or(labelled(&schema));
            let source = checked(data, &schema, &layer)?;
            census.add(data, &source, layout.columns);
            gapped = gapped.and(Gapped::of(layout, &source, None));
            reservoir.offer(data, &source, layout.columns);
            Ok(())
        })?;
        if labelled(&schema) != at_first {
            // Numbers that were taken for codes have turned out to be labels.
            return Self::new(&schema, layout, supply, room);
        }
        let sample = room.insert(reservoir.into_dataset(layout.columns)?);
        let sample = Source::for_training(sample, &Schema::default(), &layer)?;
        Ok(Self {
            sample,
            schema,
            census,
            supply,
            gapped,
            baseline: OnceLock::new(),
            stream: Some((chunks, layer)),
            remote: None,
        })
    }

    /// The feed of a whole stream from that of its first chunk, where the `remote` has taken this `census`.
    pub(crate) fn of_all(
        self,
        (chunks, remote): (&'a dyn Reopen, &'a dyn Remote),
        census: &Answer,
        layer: Layer<f64>,
    ) -> Self {
        let (census, gapped) = Census::of_answer(census);
        Self {
            census,
            gapped,
            supply: Supply::Stream(chunks),
            stream: Some((chunks, layer)),
            remote: Some(remote),
            ..self
        }
    }

    /// Takes its passes over the rows once, and checks that they suit a model of this shape and precision.
    pub(crate) fn baseline<T: Float>(&self, shape: &Parameters<T>) -> Result<Baseline> {
        self.baseline.get_or_init(|| Baseline::of(shape, self)).clone()
    }

    /// [`Passes::each`] until the visitor breaks.
    pub(crate) fn each_until(
        &self,
        visit: &mut dyn FnMut(&Source<'_>, f64) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let Some((chunks, layer)) = &self.stream else { return visit(&self.sample, 1.0).map(drop) };
        let mut counted = 0;
        let flow = chunks_until(*chunks, &mut |data| {
            counted += data.counted_rows();
            if counted > self.census.counted {
                return Err(changed());
            }
            visit(&checked(data, &self.schema, layer)?, data.total_weight() / self.census.weight)
        })?;
        if flow.is_continue() && counted < self.census.counted { Err(changed()) } else { Ok(()) }
    }
}

impl Passes for Feed<'_> {
    fn each(&self, visit: Visit<'_>) -> Result<()> {
        self.each_until(&mut |source, share| visit(source, share).map(ControlFlow::Continue))
    }

    fn remote(&self) -> Option<&dyn Remote> {
        self.remote
    }
}

fn checked<'d>(data: &'d Dataset, schema: &Schema, layer: &Layer<f64>) -> Result<Source<'d>> {
    let source = Source::for_training(data, schema, layer)?;
    source.check(layer).map(|()| source)
}

fn changed() -> Error {
    let cause = "the stream has another number of rows than on its first pass";
    Error::new(
        ErrorKind::Shape,
        cause,
        "give the same rows on every pass, or use `partial_fit` for each chunk",
    )
}
