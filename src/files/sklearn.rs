//! scikit-learn's `BernoulliRBM`, as a safetensors file of its fitted attributes.

use efh_engine::internals;
use efh_engine::nalgebra::{DMatrix, DVector};
use efh_runtime::{Error, ErrorKind, Float, Harmonium, Result};
use safetensors::{Dtype, SafeTensors};

use crate::model::Model;

const REMEDY: &str = "save `components_`, `intercept_visible_` and `intercept_hidden_` of one fitted model";

pub(super) fn parse<H: Harmonium, T: Float>(bytes: &[u8]) -> Result<Model<H, T>> {
    let file = SafeTensors::deserialize(bytes).map_err(|error| {
        let cause = format!("this is not a whole safetensors file: {error}");
        Error::new(ErrorKind::Format, cause, "get a complete copy, or write it with `safetensors.numpy`")
    })?;
    let ([hidden, visible], components) = tensor(&file, "components_")?;
    let theta = intercept(&file, "intercept_visible_", visible)?;
    let lambda = intercept(&file, "intercept_hidden_", hidden)?;
    // Hidden by visible in rows is visible by hidden in columns.
    Model::of(internals::Model::of_bits(H::spec::<T>(), visible, hidden)?).with_parameters(
        &theta,
        &lambda,
        &DMatrix::from_vec(visible, hidden, components),
    )
}

fn intercept(file: &SafeTensors<'_>, name: &str, units: usize) -> Result<DVector<f64>> {
    let ([length], values) = tensor(file, name)?;
    if length != units {
        let cause = format!("`{name}` has {length} values, and `components_` has {units} such units");
        return Err(Error::new(ErrorKind::Shape, cause, REMEDY));
    }
    Ok(DVector::from_vec(values))
}

fn tensor<const RANK: usize>(file: &SafeTensors<'_>, name: &str) -> Result<([usize; RANK], Vec<f64>)> {
    let refuse = |kind, cause: String| Error::new(kind, format!("`{name}` {cause}"), REMEDY);
    let tensor = file.tensor(name).map_err(|_| refuse(ErrorKind::Format, "is missing".into()))?;
    let shape = tensor.shape().try_into().map_err(|_| {
        refuse(ErrorKind::Shape, format!("has the shape {:?}, and its rank must be {RANK}", tensor.shape()))
    })?;
    let values: Vec<f64> = match tensor.dtype() {
        Dtype::F32 => {
            tensor.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes).into()).collect()
        }
        Dtype::F64 => tensor.data().as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)).collect(),
        other => return Err(refuse(ErrorKind::Format, format!("holds {other:?}, and not F32 or F64"))),
    };
    match values.iter().position(|value| !value.is_finite()) {
        Some(index) => Err(refuse(ErrorKind::Value, format!("holds {} at index {index}", values[index]))),
        None => Ok((shape, values)),
    }
}
