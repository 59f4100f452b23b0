//! The numbers of a model, and the batches of states that flow through it.

mod band;
mod batch;
mod feed;
mod half;
mod input;
mod mixture;
mod moments;
mod odd;
mod pair;
mod parameters;
mod pieces;
mod reservoir;
mod schema;
mod slices;
mod source;
mod translation;

pub(crate) use band::Band;
pub(crate) use batch::{Batch, CHUNK, Purpose, chunks, streams};
pub use feed::Feed;
pub(crate) use feed::Passes;
pub(crate) use half::{Half, dot};
pub use input::Input;
pub(crate) use input::Raw;
pub(crate) use moments::{Factors, Sums};
pub use odd::OddValues;
pub(crate) use pair::{HiddenOf, Pair, VisibleOf, on_side};
pub(crate) use parameters::{Parameters, UNIT_WORK};
pub(crate) use pieces::{Picked, Pieces, runs, work_for_a_row};
pub(crate) use schema::{NewLabels, Schema};

pub(crate) use source::Source;
pub(crate) use translation::{Takes, opposite};
