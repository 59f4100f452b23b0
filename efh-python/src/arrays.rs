//! NumPy's arrays, on their way in and out without a copy.

use std::ptr::NonNull;

use efh::nalgebra::DMatrix;
use efh::{Error, ErrorKind};
use numpy::npyffi::NPY_ORDER;
use numpy::{
    Element, PyArray1, PyArray2, PyArrayDyn, PyArrayMethods, PyReadonlyArray2, PyUntypedArrayMethods,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

pub type Vector<'py> = Bound<'py, PyArray1<f64>>;
pub type Matrix<'py, T = f64> = Bound<'py, PyArray2<T>>;

/// An array's values in C order, for use without the GIL. A copy would double the memory of a fit.
pub struct Lent<T> {
    values: NonNull<[T]>,
    _owner: Py<PyAny>,
}

impl<T: Element> Lent<T> {
    pub fn new(array: &Bound<'_, PyAny>) -> PyResult<Self> {
        let typed = array.cast::<PyArrayDyn<T>>()?.try_readonly()?;
        match typed.as_slice() {
            Ok(values) if typed.is_c_contiguous() => {
                Ok(Self { values: values.into(), _owner: array.clone().unbind() })
            }
            _ => Err(PyValueError::new_err("the array is not aligned and in C order")),
        }
    }
}

#[allow(unsafe_code)]
impl<T> AsRef<[T]> for Lent<T> {
    fn as_ref(&self) -> &[T] {
        // SAFETY: `new` had them as a slice, and NumPy neither frees nor resizes an array that has another owner. As with
        // any NumPy routine that releases the GIL, the program must not write to the array while work reads it. Work after
        // a pause checks `shared_hash` first, and no value is used as an index without a check of its bounds.
        unsafe { self.values.as_ref() }
    }
}

// SAFETY: it is a shared slice and a `Py`, which may both go to any thread.
#[allow(unsafe_code)]
unsafe impl<T: Sync> Send for Lent<T> {}
#[allow(unsafe_code)]
unsafe impl<T: Sync> Sync for Lent<T> {}

/// Refuses a result that memory cannot hold, since a failed allocation would end the interpreter.
pub fn expect_room<T>(rows: usize, columns: usize) -> efh::Result<()> {
    let mut trial = Vec::<T>::new();
    let outcome = trial.try_reserve_exact(rows.saturating_mul(columns));
    std::hint::black_box(trial);
    outcome.map_err(|_| {
        let cause = format!("a result of {rows} rows and {columns} columns does not fit in memory");
        Error::new(ErrorKind::Limit, cause, "give fewer rows at a time")
    })
}

/// `values` has one column after another.
pub fn columns_to_numpy<T: Element>(py: Python<'_>, values: Vec<T>, rows: usize) -> PyResult<Matrix<'_, T>> {
    let shape = [rows, values.len() / rows.max(1)];
    PyArray1::from_vec(py, values).reshape_with_order(shape, NPY_ORDER::NPY_FORTRANORDER)
}

pub fn to_numpy(py: Python<'_>, matrix: DMatrix<f64>) -> PyResult<Matrix<'_>> {
    let rows = matrix.nrows();
    columns_to_numpy(py, matrix.data.into(), rows)
}

pub fn from_numpy(matrix: &PyReadonlyArray2<'_, f64>) -> DMatrix<f64> {
    let matrix = matrix.as_array();
    DMatrix::from_iterator(matrix.nrows(), matrix.ncols(), matrix.t().iter().copied())
}
