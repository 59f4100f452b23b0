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
    pub fn of<T: Float>(parameters: &Parameters<T>, in_f64: bool) -> Self {
        if in_f64 { Self::Double(parameters.converted()) } else { Self::Single(parameters.converted()) }
    }

    /// Allocates only if the precision changes.
    pub fn set<T: Float>(&mut self, parameters: &Parameters<T>, in_f64: bool) {
        match self.is_f64() == in_f64 {
            true => stored!(self, own => own.copy_from(parameters)),
            false => *self = Self::of(parameters, in_f64),
        }
    }

    pub fn is_f64(&self) -> bool {
        matches!(self, Self::Double(_))
    }

    pub fn converted<T: Float>(&self) -> Parameters<T> {
        stored!(self, own => own.converted())
    }

    pub fn about_zero(&self) -> Parameters<f64> {
        stored!(self, own => own.about_zero())
    }

    pub fn exponent_offset(&self) -> f64 {
        stored!(self, own => own.exponent_offset())
    }

    pub fn check(&self) -> Result<()> {
        stored!(self, own => check(own, None))
    }
}
