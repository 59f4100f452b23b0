//! Which sites of a protein touch, from an alignment of its family alone.
//!
//! `cargo run --release --example contacts -- ALIGNMENT CONTACTS` reads aligned FASTA, and a CSV file of the pairs of
//! sites that are in contact, counted from 0. The contacts only judge the result. The model and its settings are those
//! of Tubiana, Cocco and Monasson (2019).

use efh::nalgebra::DMatrix;
use efh::prelude::*;

#[harmonium(visible = Categorical, hidden = [DRelu; 100])]
struct Family;

/// Their 0.25 is for weights times a hidden unit's deviation, and scaled weights are twice those.
const SPARSITY: f64 = 0.25 / 4.0;
/// Sites nearer than this along the chain touch anyway.
const APART: usize = 5;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let paths: Vec<_> = std::env::args_os().skip(1).collect();
    let [alignment, contacts] = paths.as_slice() else {
        return Err("give two files: ALIGNMENT CONTACTS".into());
    };
    let sequences = Dataset::from_fasta(alignment)?.complete_rows()?.weighted_by_similarity(0.1)?;
    let (contacts, sites) = (Dataset::from_csv(contacts)?.to_matrix(), sequences.columns());
    let mut model = Family::new(sequences.category_counts())?;
    model.fit(&sequences, &Pcd::default().squared_l1(SPARSITY))?;

    let strengths = strengths(&model.couplings(&sequences)?, sites);
    let mut pairs = Vec::from_iter((0..sites).flat_map(|i| (i + APART..sites).map(move |j| (i, j))));
    pairs.sort_by(|&a, &b| strengths[b].total_cmp(&strengths[a]));
    let touch = |&&(i, j): &&(usize, usize)| {
        contacts.row_iter().any(|pair| (pair.min(), pair.max()) == (i as f64, j as f64))
    };
    for count in [sites.div_ceil(2), 2 * sites, sites].map(|count| count.min(pairs.len())) {
        println!(
            "precision among the top {count} pairs: {:.3}",
            pairs[..count].iter().filter(touch).count() as f64 / count as f64
        );
    }
    Ok(())
}

/// The Frobenius norm of each two sites' couplings in the zero-sum gauge, less the average product correction.
fn strengths(couplings: &DMatrix<f64>, sites: usize) -> DMatrix<f64> {
    let letters = couplings.nrows() / sites;
    let centring = DMatrix::identity(letters, letters).add_scalar(-1.0 / letters as f64);
    let norm = |i, j| {
        (&centring * couplings.view((i * letters, j * letters), (letters, letters)) * &centring).norm()
    };
    let norms = DMatrix::from_fn(sites, sites, |i, j| if i == j { 0.0 } else { norm(i, j) });
    &norms - norms.column_mean() * norms.row_mean() / norms.mean()
}
