//! A model of human haplotypes, whose samples must give each population its share.
//!
//! `cargo run --release --example genomes -- FILE TEST_ROWS` reads a 0/1 CSV file, and the numbers of its test rows,
//! from 0. Its last line is their log-likelihood: the lower of two estimates that err in opposite directions.

use efh::nalgebra::DMatrix;
use efh::prelude::*;

#[harmonium(visible = Bernoulli, hidden = [Bernoulli; 300])]
struct Haplotypes;

#[harmonium(visible = IsotropicGaussian, hidden = [Gaussian; 4])]
struct PrincipalComponents;

/// With one variance for all, a mixture is k-means with soft borders.
#[harmonium(visible = IsotropicGaussian(couple = [x]), hidden = [Mixture; 5])]
struct Populations;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let paths: Vec<_> = std::env::args_os().skip(1).collect();
    let [file, test_rows] = paths.as_slice() else {
        return Err("give two files: FILE TEST_ROWS".into());
    };
    let (data, listed) = (Dataset::from_csv(file)?, Dataset::from_csv(test_rows)?.to_matrix());
    let listed = Vec::from_iter(listed.iter().map(|&row| row as usize));
    let train = data.select_rows((0..data.rows()).filter(|row| !listed.contains(row)))?;
    let test = data.select_rows(listed)?;

    let mut model = Haplotypes::new(data.columns())?;
    // Chosen by the likelihood of every fifth training row.
    let trainer = Pcd::new(2).epochs(500).learning_rate(0.002).l1(1.2e-3).averaging(0.3);
    println!("{}", model.fit(&train, &trainer)?);
    let path = std::env::temp_dir().join("efh-genomes.safetensors");
    model.save(&path)?;
    let model = Haplotypes::load(&path)?;
    compare_shares(&train, &model.sample(2000, &Sampling::default())?.visible)?;

    let ais = Ais::default();
    let forwards = model.log_likelihood_given(&test, &model.estimate_log_z(&train, &ais)?)?;
    let backwards = model.reverse_anneal(&train, &test, &ais)?;
    println!("forwards: {forwards}\nbackwards: {backwards}");
    println!("test log-likelihood: {:.3}", forwards.mean.min(backwards.mean));
    Ok(())
}

fn compare_shares(real: &Dataset, drawn: &Dataset) -> efh::Result<()> {
    let mut components = PrincipalComponents::new(real.columns())?;
    components.fit(real, &Em::default().tolerance(1e-3))?;
    let axes: DMatrix<f64> = components.factor_analysis()?.loadings.qr().q();
    let (real, drawn) = (
        Dataset::from_matrix(&(real.to_matrix() * &axes))?,
        Dataset::from_matrix(&(drawn.to_matrix() * &axes))?,
    );
    let mut populations = Populations::new(axes.ncols())?;
    populations.fit(&real, &Em::default())?;
    for (name, rows) in [("real", &real), ("drawn", &drawn)] {
        let mut shares = [0.0; 5];
        populations
            .predict(rows)?
            .iter()
            .for_each(|&population| shares[population] += 1.0 / rows.rows() as f64);
        println!("shares of the {name} rows: {shares:.3?}");
    }
    Ok(())
}
