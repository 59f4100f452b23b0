//! Parameters in whichever precision a model keeps them.

use efh_runtime::Result;
use efh_runtime::constraints::check;
use efh_runtime::numeric::Float;
use efh_runtime::parameters::Parameters;

#[derive(Clone)]
pub(crate) enum Stored {
    Single(Parameters<f32>),
    Double(Parameters<f64>),
}

/// `stored!(&parameters, own => body)` compiles the body for each precision.
macro_rules! stored {
    ($stored:expr, $own:pat => $body:expr) => {
        match $stored {
            $crate::model::Stored::Single($own) => $body,
            $crate::model::Stored::Double($own) => $body,
        }
    };
}

pub(crate) use stored;

impl Stored {
    pub fn converted<T: Float>(&self) -> Parameters<T> {
        stored!(self, own => own.converted())
    }

    pub fn about_zero(&self) -> Parameters<f64> {
        stored!(self, own => own.about_zero())
    }

    pub fn exponent_offset(&self) -> f64 {
        stored!(self, own => own.exponent_offset())
    }

    pub fn copy_from<T: Float>(&mut self, other: &Parameters<T>) {
        stored!(self, own => own.copy_from(other));
    }

    /// Other parameters, in the precision of these.
    pub fn rounded(&self, other: &Parameters<f64>) -> Self {
        match self {
            Self::Single(_) => Self::Single(other.converted()),
            Self::Double(_) => Self::Double(other.clone()),
        }
    }

    pub fn check(&self) -> Result<()> {
        stored!(self, own => check(own, None))
    }

    pub fn size_of_a_number(&self) -> usize {
        stored!(self, own => size_of_val(&own.visible.bias[0]))
    }
}
