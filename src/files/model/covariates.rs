//! What a file says about a model's covariates. These types are the format, as `docs/model-format.md` states it.

use std::collections::BTreeMap;

use efh_engine::internals::{Conditional, Design, Model, Regressor, Role};
use efh_runtime::Result;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CovariatesForm {
    regressors: Vec<RegressorForm>,
    labels: BTreeMap<String, Vec<String>>,
    u: Vec<Vec<f64>>,
    v: Vec<Vec<f64>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct RegressorForm {
    #[serde(with = "RoleForm")]
    role: Role,
    column: String,
    label: Option<String>,
    mean: f64,
    spread: f64,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Role", rename_all = "snake_case")]
enum RoleForm {
    Visible,
    ByComponent,
    Offset,
    Exposure,
    Hidden,
}

impl CovariatesForm {
    pub fn of(given: &Conditional) -> Result<Self> {
        let (Design { regressors, labels }, [u, v]) = (given.design.clone(), given.saved_effects()?);
        let form = |Regressor { role, column, label, mean, spread }| RegressorForm {
            role,
            column,
            label,
            mean,
            spread,
        };
        Ok(Self { regressors: regressors.into_iter().map(form).collect(), labels, u, v })
    }

    pub fn restore(self, model: Model) -> Result<Conditional> {
        let regressor = |RegressorForm { role, column, label, mean, spread }| Regressor {
            role,
            column,
            label,
            mean,
            spread,
        };
        let design =
            Design { regressors: self.regressors.into_iter().map(regressor).collect(), labels: self.labels };
        Conditional::restore(model, design, [self.u, self.v])
    }
}
