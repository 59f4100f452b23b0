//! Runs the engine on threads of its own, while the calling thread shows progress, reads partitions and waits for Ctrl-C.
//!
//! The work owns all that it uses, so an interrupted call returns at once and leaves it to wind down. Each call has a
//! pool of its own, so a forked process has none to miss.

use std::num::NonZero;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::Duration;
use std::{env, thread};

use efh::{Error, ErrorKind, Progress, Result};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::errors::exception;

const BETWEEN_SIGNAL_CHECKS: Duration = Duration::from_millis(50);

type Request = Box<dyn FnOnce(Python<'_>, Report<'_, '_>) -> PyResult<()> + Send>;

/// What is told the progress.
pub type Report<'a, 'py> = Option<&'a Bound<'py, PyAny>>;

/// The thread that Python called from.
#[derive(Clone)]
pub struct Caller(Sender<Request>);

impl Caller {
    /// Has it run `job`. An exception ends its wait, and is raised as it is.
    pub fn call<T: Send + 'static>(
        &self,
        job: impl FnOnce(Python<'_>) -> PyResult<T> + Send + 'static,
    ) -> Result<T> {
        let (reply, replies) = channel();
        self.send(Box::new(move |py, _| job(py).map(|value| _ = reply.send(value))))?;
        replies.recv().map_err(|_| abandoned())
    }

    fn report(&self, progress: &Progress) -> Result<()> {
        let facts = (progress.work().to_string(), progress.done(), progress.total(), progress.to_string());
        self.send(Box::new(move |_, report| report.map_or(Ok(()), |report| report.call1(facts).map(drop))))
    }

    fn send(&self, request: Request) -> Result<()> {
        self.0.send(request).map_err(|_| abandoned())
    }
}

fn abandoned() -> Error {
    Error::new(ErrorKind::Stopped, "the call was interrupted", "")
}

pub fn run<R: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce() -> Result<R> + Send + 'static,
) -> PyResult<R> {
    run_with(py, None, |_| work())
}

pub fn run_with<R: Send + 'static>(
    py: Python<'_>,
    report: Report<'_, '_>,
    work: impl FnOnce(&Caller) -> Result<R> + Send + 'static,
) -> PyResult<R> {
    let (deliver, results) = channel();
    serve(py, report, Box::new(move |caller| work(caller).map(|result| _ = deliver.send(result))))?;
    Ok(results.try_recv().expect("work that ends well has delivered"))
}

type Work = Box<dyn FnOnce(&Caller) -> Result<()> + Send>;

fn serve(py: Python<'_>, report: Report<'_, '_>, work: Work) -> PyResult<()> {
    let ((sender, mut requests), count) = (channel(), threads());
    let worker = thread::Builder::new().spawn(move || {
        let caller = Caller(sender);
        efh::watch(|progress| caller.report(progress), || efh::with_threads(count, || work(&caller))?)
    })?;
    loop {
        let waiting = &mut requests;
        match py.detach(move || waiting.recv_timeout(BETWEEN_SIGNAL_CHECKS)) {
            Ok(request) => request(py, report)?,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => break,
        }
        py.check_signals()?;
    }
    let failed =
        |_| PyRuntimeError::new_err("efh has a fault, whose place is on standard error; please report it");
    worker.join().map_err(failed)?.map_err(exception)
}

/// joblib and Dask share out the cores by setting `OMP_NUM_THREADS` in their workers.
fn threads() -> usize {
    let asked = |name| env::var(name).ok()?.parse::<NonZero<usize>>().ok();
    let asked = ["RAYON_NUM_THREADS", "OMP_NUM_THREADS"].into_iter().find_map(asked);
    asked.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZero::get)
}
