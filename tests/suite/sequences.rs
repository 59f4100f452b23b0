//! Alignments, their weights, the squared-L1 penalty and couplings.

use efh::nalgebra::{DMatrix, DVector};
use efh::prelude::*;
use efh::{ErrorKind, Result};

use crate::common::{BitsBits, Kind, assert_close, correlated_rows, noise, refusal};
use crate::files::{file, gzip};

fn letters(data: &Dataset) -> Vec<String> {
    let row = |row| String::from_iter((0..data.columns()).map(|site| data.label(row, site).unwrap_or("?")));
    (0..data.rows()).map(row).collect()
}

#[test]
fn fasta_gives_a_text_column_for_each_site() -> Result<()> {
    let clean = ">one\nMKV-L\n>>two, too\nMXVEL\n";
    for bytes in [
        clean.into(),
        gzip(clean),
        "#5\r;old\r>one\rMKV~L*\r>two\rMXVEL*\r".into(),
        "\u{feff}\r\n>one\r\nmkv\r\n.L \r\n\r\n>two\r\nMXVEL".into(),
    ] {
        let data = Dataset::from_fasta(file(bytes))?;
        assert_eq!(
            (letters(&data), data.category_counts()),
            (vec!["MKV-L".into(), "M?VEL".into()], vec![21; 5])
        );
    }
    let bases = Dataset::from_fasta(file(format!(">a\n{}NR\n", "ACGT-".repeat(10))))?;
    assert_eq!((bases.labels(0).unwrap().concat(), bases.missing_cells()), ("-ACGT".into(), 2));
    assert_eq!(letters(&Dataset::from_fasta(file(">a\nACGTXRY\n>b\nACGUNAA\n"))?), ["ACGT???", "ACGT?AA"]);
    assert_eq!(
        refusal(Dataset::from_fasta(file(">a\nACGTACGTACGTE\n")), ErrorKind::Value).column(),
        Some(12)
    );

    assert_eq!(refusal(Dataset::from_fasta(file(">a\nMKV\n>b\nMK\n")), ErrorKind::Shape).row(), Some(1));
    assert_eq!(refusal(Dataset::from_fasta(file(">a\nMKV\n>b\nM1V\n")), ErrorKind::Value).column(), Some(1));
    refusal(Dataset::from_fasta(file("MKV\n")), ErrorKind::Format);
    ["", ">a\n"].into_iter().for_each(|text| _ = refusal(Dataset::from_fasta(file(text)), ErrorKind::Shape));
    Ok(())
}

#[test]
fn a_row_weighs_one_over_the_number_like_it() -> Result<()> {
    let data = Dataset::from_rows([0, 3, 4, 30].map(|ones| Vec::from_iter((0..30).map(|site| site < ones))))?;
    assert_eq!(data.weighted_by_similarity(0.1)?.weights().unwrap(), [0.5, 1.0 / 3.0, 0.5, 1.0]);
    refusal(data.weighted_by_similarity(10.0), ErrorKind::Setting);
    Ok(())
}

/// Finite differences give the curvature, of which a base measure of variance 1 takes 1.
#[test]
fn couplings_are_the_mean_curvature_of_the_log_density() -> Result<()> {
    #[harmonium(visible = [Gaussian(1 stat); 3], hidden = ([Bernoulli; 2], [Categorical(3); 1]))]
    struct Mixed;

    let mut noise = noise(1);
    let model =
        Model::<Mixed, f64>::new()?
            .with_terms(&Terms::new().weights(DMatrix::from_fn(3, 5, |_, _| noise())))?;
    let (rows, step) = (DMatrix::from_fn(4, 3, |_, _| noise()), 1e-3);
    let data =
        |rows: &DMatrix<f64>| Dataset::from_matrix(rows).unwrap().with_weights([1.0, 3.0, 0.0, 2.0]).unwrap();
    let score = |moves: [(usize, f64); 2]| {
        let mut moved = rows.clone();
        moves.into_iter().for_each(|(column, sign)| moved.column_mut(column).add_scalar_mut(sign * step));
        moves[0].1 * moves[1].1 * model.log_likelihood(&data(&moved)).unwrap()
    };
    let signs = [(1.0, 1.0), (1.0, -1.0), (-1.0, 1.0), (-1.0, -1.0)];
    let curvature = DMatrix::from_fn(3, 3, |i, j| {
        signs.iter().map(|&(a, b)| score([(i, a), (j, b)])).sum::<f64>() / (4.0 * step * step)
    });
    assert_close(
        "the couplings",
        model.couplings(&data(&rows))?.as_slice(),
        (curvature + DMatrix::identity(3, 3)).as_slice(),
        1e-5,
    );
    Ok(())
}

#[test]
fn the_squared_l1_penalty_has_its_slope() -> Result<()> {
    let (data, w) = (
        correlated_rows(Kind::Bits, 20, 3),
        DMatrix::from_row_slice(3, 2, &[1.0, 0.1, -2.0, 0.2, 3.0, -0.3]),
    );
    let step = |cost: f64| {
        let mut model =
            Model::<BitsBits, f64>::new(3, 2)?.with_parameters(&DVector::zeros(3), &DVector::zeros(2), &w)?;
        let plain = Exact::default()
            .optimiser(Optimiser::sgd())
            .schedule(Schedule::Constant)
            .centred(false)
            .scaled(false);
        model.fit(&data, &plain.epochs(1).learning_rate(1.0).squared_l1(cost)).map(|_| model.w())
    };
    let slope = DMatrix::from_fn(3, 2, |i, j| 0.3 / 3.0 * w.column(j).abs().sum() * w[(i, j)].signum());
    assert_close("the slope", (step(0.0)? - step(0.3)?).as_slice(), slope.as_slice(), 1e-12);
    Ok(())
}

#[test]
fn a_d_relu_unit_is_verified_and_is_normal_where_its_pieces_agree() -> Result<()> {
    #[harmonium(visible = [DRelu; 1], hidden = [Bernoulli; 1])]
    struct Kinked;

    let terms = Terms::new()
        .visible("theta_plus", [2.0])
        .visible("theta_minus", [2.0])
        .visible("gamma_plus", [4.0])
        .visible("gamma_minus", [4.0]);
    let score =
        Model::<Kinked, f64>::new()?.with_terms(&terms)?.log_likelihood(&Dataset::from_rows([[-0.5]])?)?;
    assert_close("the score", &[score], &[-2.0 - 0.5 * (std::f64::consts::TAU / 4.0).ln()], 1e-12);
    efh::families::DRelu::verify()
}
