//! Where EM stands between two steps.

use efh_runtime::Result;
use efh_runtime::parameters::Parameters;

use super::EmReport;
use crate::checkpoint::{Archive, State};

pub(super) struct Standing {
    /// Those of the present run, with its `report`.
    pub parameters: Parameters<f64>,
    pub report: EmReport,
    /// The best of the runs before it.
    pub best: Option<(Parameters<f64>, EmReport)>,
    /// The present run is the one that was kept, and no other follows.
    pub is_over: bool,
    pub settings: Vec<(&'static str, String)>,
}

impl Standing {
    /// The present run, or an earlier one that it does not beat.
    pub fn leader(&self) -> (&Parameters<f64>, &EmReport) {
        match &self.best {
            Some((parameters, report)) if !self.report.beats(report) => (parameters, report),
            _ => (&self.parameters, &self.report),
        }
    }
}

impl State for Standing {
    fn settings(&self) -> &[(&'static str, String)] {
        &self.settings
    }

    fn exchange(&mut self, archive: &mut Archive<'_>) -> Result<()> {
        archive.parameters("", &mut self.parameters)?;
        self.report.exchange("report.", archive)?;
        archive.flag("is_over", &mut self.is_over)?;
        if archive.includes("best.w", self.best.is_some()) {
            let (best, report) =
                self.best.get_or_insert_with(|| (self.parameters.clone(), EmReport::default()));
            archive.parameters("best.", best)?;
            report.exchange("best.report.", archive)?;
        }
        Ok(())
    }
}
