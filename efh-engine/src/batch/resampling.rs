//! Systematic resampling: each index comes as often as its share asks, to within one.

/// `count` indices in order, in proportion to the `shares`. `phase` is uniform from 0 to 1.
pub(crate) fn systematic(shares: &[f64], count: usize, phase: f64) -> Vec<usize> {
    let (step, mut reached, mut picked) = (shares.iter().sum::<f64>() / count as f64, 0.0, Vec::new());
    for (index, share) in shares.iter().enumerate() {
        reached += share;
        picked.resize(((reached / step + phase) as usize).clamp(picked.len(), count), index);
    }
    picked.resize(count, shares.iter().rposition(|&share| share > 0.0).unwrap_or(0));
    picked
}
