//! The logarithm of the number of sequences that have the given counts.

/// ln((Σ xᵢ)! / ∏ xᵢ!).
pub fn value(counts: &[f64]) -> f64 {
    let ln_factorial = |count: f64| if count <= 1.0 { 0.0 } else { libm::lgamma(count + 1.0) };
    ln_factorial(counts.iter().sum()) - counts.iter().map(|&count| ln_factorial(count)).sum::<f64>()
}
