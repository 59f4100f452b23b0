//! Rows in memory or in Dask's partitions, and EM's questions and answers as arrays that Dask can move.

use std::sync::Arc;

use efh::{AnyModel, Chunks, Data, Dataset, Result};
use efh_engine::internals::{Answer, Conditional, Question, Topic};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::arrays::Vector;
use crate::rows::Rows;
use crate::spec::spec_of;
use crate::work::{Caller, run};

const TOPICS: [Topic; 5] = [Topic::Census, Topic::Survey, Topic::Means, Topic::Sample, Topic::Moments];

/// `Rows`, or an object with `len`, `read` and `ask`.
pub enum Input {
    Whole(Dataset),
    Partitions(Partitions),
}

impl Input {
    pub fn new(rows: &Bound<'_, PyAny>) -> PyResult<Self> {
        Ok(match rows.cast::<Rows>() {
            Ok(rows) => Self::Whole(rows.get().0.clone()),
            Err(_) => {
                Self::Partitions(Partitions { count: rows.len()?, object: rows.clone().unbind().into() })
            }
        })
    }

    pub fn data<'a>(&'a self, caller: &'a Caller) -> Box<dyn Data + 'a> {
        match self {
            Self::Whole(data) => Box::new(data),
            Self::Partitions(partitions) => Box::new(partitions.chunks(caller)),
        }
    }
}

pub struct Partitions {
    object: Arc<Py<PyAny>>,
    count: usize,
}

impl Partitions {
    /// Those with rows, fetched one at a time.
    pub fn chunks<'a>(&'a self, caller: &'a Caller) -> Chunks<'a> {
        let fetch = move |index: usize| {
            let object = self.object.clone();
            let read = move |py: Python<'_>| {
                let rows: Option<Py<Rows>> = object.call_method1(py, "read", (index,))?.extract(py)?;
                Ok(rows.map(|rows| rows.get().0.clone()))
            };
            caller.call(read).transpose()
        };
        Chunks::new(move || (0..self.count).filter_map(fetch))
    }

    pub fn ask(
        &self,
        caller: &Caller,
        Question { topic, model, terms, weight, firsts }: Question,
    ) -> Result<Answer> {
        let model = AnyModel::Harmonium(Conditional::plain(&model).into()).to_bytes(false)?;
        let (object, topic) = (self.object.clone(), TOPICS.iter().position(|&own| own == topic));
        caller.call(move |py| {
            let question = (topic, model, pack(py, terms), weight, firsts);
            Ok(unpack(&object.call_method1(py, "ask", (question,))?.extract(py)?))
        })
    }
}

/// The sums, the least, the records end to end, their number and the most of them.
type Packed<A> = (A, A, A, usize, usize);
type Received<'py> = Packed<PyReadonlyArray1<'py, f64>>;

fn pack(py: Python<'_>, Answer { sums, least, records, most_records }: Answer) -> Packed<Vector<'_>> {
    let [sums, least, cells] = [sums, least, records.concat()].map(|values| PyArray1::from_vec(py, values));
    (sums, least, cells, records.len(), most_records)
}

fn unpack((sums, least, cells, count, most_records): &Received<'_>) -> Answer {
    let [sums, least, cells] = [sums, least, cells].map(|values| values.as_array().to_vec());
    let records = cells.chunks(cells.len().checked_div(*count).unwrap_or(1)).map(<[f64]>::to_vec).collect();
    Answer { sums, least, records, most_records: *most_records }
}

#[pyfunction]
pub fn answer<'py>(
    py: Python<'py>,
    question: (usize, Vec<u8>, Received<'py>, f64, Vec<usize>),
    rows: &Rows,
    index: usize,
) -> PyResult<Packed<Vector<'py>>> {
    let ((topic, model, terms, weight, firsts), data) = (question, rows.0.clone());
    let terms = unpack(&terms);
    let found = run(py, move || {
        let AnyModel::Harmonium(given) = AnyModel::from_bytes(&model, spec_of::<false>)? else {
            unreachable!("a question holds a harmonium")
        };
        Question { topic: TOPICS[topic], model: given.model, terms, weight, firsts }.answer(&data, index)
    })?;
    Ok(pack(py, found))
}

#[pyfunction]
pub fn merge<'py>(py: Python<'py>, answers: Vec<Received<'py>>) -> Packed<Vector<'py>> {
    pack(py, answers.iter().map(unpack).fold(Answer::default(), Answer::merged))
}
