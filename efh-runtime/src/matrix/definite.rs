//! Positive definite matrices, `n` × `n` and row-major. nalgebra's routines would allocate.

/// The dot product of slices of one length.
#[inline]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    // Independent partial sums let the compiler use vectors.
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (a, b) in a.iter().zip(b) {
        sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    a_rest.iter().zip(b_rest).fold(sums.iter().sum(), |sum, (a, b)| sum + a * b)
}

/// Replaces a symmetric matrix, read from its lower triangle, with the lower triangular L of L Lᵀ.
///
/// Returns false, leaving the matrix spoilt, unless it is finite and positive definite.
#[must_use]
pub fn cholesky(matrix: &mut [f64], n: usize) -> bool {
    for i in 0..n {
        let (factor, rest) = matrix.split_at_mut(i * n);
        let (row, rest) = rest[..n].split_at_mut(i);
        forward(factor, n, row);
        let pivot = rest[0] - dot(row, row);
        if !(pivot > 0.0 && pivot.is_finite()) {
            return false;
        }
        rest.fill(0.0);
        rest[0] = pivot.sqrt();
    }
    true
}

/// ln det(L Lᵀ): of the matrix that was factorised.
pub fn ln_det(factor: &[f64], n: usize) -> f64 {
    2.0 * (0..n).map(|i| factor[i * n + i].ln()).sum::<f64>()
}

/// Solves the first `x.len()` equations of L x = b in place.
fn forward(factor: &[f64], n: usize, x: &mut [f64]) {
    for i in 0..x.len() {
        let row = &factor[i * n..][..=i];
        x[i] = (x[i] - dot(&row[..i], &x[..i])) / row[i];
    }
}

/// Replaces b with L⁻¹ b.
pub fn solve_lower(factor: &[f64], n: usize, b: &mut [f64]) {
    forward(factor, n, &mut b[..n]);
}

/// Replaces b with L⁻ᵀ b.
pub fn solve_upper(factor: &[f64], n: usize, b: &mut [f64]) {
    backward(factor, n, &mut b[..n]);
}

/// Solves Lᵀ x = b in place, for the leading `b.len()` rows and columns of L.
fn backward(factor: &[f64], n: usize, b: &mut [f64]) {
    for i in (0..b.len()).rev() {
        let row = &factor[i * n..][..=i];
        let solved = b[i] / row[i];
        b[i] = solved;
        for (b, entry) in b[..i].iter_mut().zip(row) {
            *b -= entry * solved;
        }
    }
}

/// Replaces b with (L Lᵀ)⁻¹ b.
pub fn solve(factor: &[f64], n: usize, b: &mut [f64]) {
    solve_lower(factor, n, b);
    solve_upper(factor, n, b);
}

/// Writes the whole of (L Lᵀ)⁻¹, exactly symmetric.
pub fn invert(factor: &[f64], n: usize, out: &mut [f64]) {
    for i in 0..n {
        // From the diagonal on, a row of the inverse depends only on the factor's trailing block.
        let (block, row) = (&factor[i * n + i..], &mut out[i * n + i..(i + 1) * n]);
        row.fill(0.0);
        row[0] = 1.0;
        forward(block, n, row);
        backward(block, n, row);
        for j in 0..i {
            out[i * n + j] = out[j * n + i];
        }
    }
}
