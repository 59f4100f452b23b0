//! Programs give and get labels, and columns in their own order.

use efh::prelude::*;
use efh::{ErrorKind, Result};

use crate::common::{assert_close, assert_mean, refusal};

#[harmonium(visible = (Gaussian, Categorical), hidden = Mixture)]
struct Reviews;

#[harmonium(visible = (Gaussian, Poisson, Categorical), hidden = Mixture)]
struct Visits;

fn table(text: &str, options: Csv) -> Dataset {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    options.read(&file).unwrap()
}

/// The price is about ten times the number that is the label, and each label has a component.
fn reviews(labels: &[i32]) -> Result<(Model<Reviews>, Dataset)> {
    let row = |row: usize| {
        [f64::from(10 * labels[row % labels.len()]) + (row as f64).sin(), labels[row % labels.len()].into()]
    };
    let data =
        Dataset::from_rows((0..100).map(row))?.with_names(["price", "stars"])?.with_categories(["stars"])?;
    let mut model = Reviews::new(1, data.category_counts(), labels.len())?;
    model.fit(&data, &Em::default()).map(|_| (model, data))
}

#[test]
fn h25_a_clamp_takes_a_label() -> Result<()> {
    for (labels, wanted, code) in [(&[1, 2, 3, 4, 5][..], 3, 2.0), (&[-1, 0, 1], 0, 1.0)] {
        let (model, sampling) = (reviews(labels)?.0, Sampling::default());
        let drawn = [
            model.sample(9, &sampling.clone().clamp(Side::Visible, "stars", wanted.into()))?,
            model.sample(9, &sampling.clone().clamp_label("stars", &wanted.to_string()))?,
            model.in_codes().sample(9, &sampling.clone().clamp(Side::Visible, "stars", code))?,
        ];
        assert!(drawn.iter().all(|drawn| drawn.visible.label(8, "stars") == Some(&wanted.to_string())));
        refusal(model.sample(1, &sampling.clone().clamp(Side::Visible, 1, 7.0)), ErrorKind::Value);
        refusal(model.sample(1, &sampling.clamp_label(1, "seven")), ErrorKind::Value);
    }
    Ok(())
}

#[test]
fn h25_slices_chains_and_reconstructions_hold_labels() -> Result<()> {
    let (model, data) = reviews(&[1, 2, 3, 4, 10])?;
    let (mut scores, mut cells) = ([0.0; 2], [0.0; 2]);
    let row = [data.get(4, 0).unwrap(), 10.0];
    model.evaluator().log_probabilities(Side::Visible, &row, &mut scores[..1])?;
    model.in_codes().evaluator().log_probabilities(Side::Visible, &[row[0], 4.0], &mut scores[1..])?;
    assert_close("the score", &scores, &[model.log_probabilities(Side::Visible, &data)?[4]; 2], 1e-9);
    model.evaluator().reconstruct(&row, &mut cells)?;
    assert_eq!(cells[1], 10.0);
    assert_eq!(
        refusal(model.evaluator().reconstruct(&[0.0, 0.0], &mut cells), ErrorKind::Value).column(),
        Some(1)
    );

    let mut chains = model.chains_from(Side::Visible, &row.repeat(200), 0)?;
    assert_eq!(chains.visible()[..2], row);
    assert!(chains.mean_visible(3)?.iter().skip(1).step_by(2).sum::<f64>() > 9.5 * 200.0);
    let largest =
        model.components()?.iter().map(|component| component.mean().unwrap()[1]).fold(0.0, f64::max);
    assert_eq!(largest, 10.0);
    Ok(())
}

#[test]
fn long_whole_numbers_match_only_themselves() -> Result<()> {
    let text = "price,card\n1,12345678901234567890\n2,7\n3,12345678901234567890\n5,7\n";
    let (known, other) = (table(text, Csv::new()), table(&text.replace("890", "891"), Csv::new()));
    let mut model = Reviews::new(1, [2], 1)?;
    model.fit(&known, &Em::default())?;
    assert!(refusal(model.log_likelihood(&other), ErrorKind::Value).to_string().contains("891"));
    let table = Table::fit(&known, &Automatic::default().budget(120))?;
    let prediction = &table.predict(&known, "card")?[0];
    assert!(prediction.probability("12345678901234567890").is_some());
    assert_eq!(prediction.probability("12345678901234567891"), None);
    Ok(())
}

#[test]
fn a_slice_cannot_hold_labels_of_which_only_some_are_numbers() -> Result<()> {
    let data = table("x,doors\n1,2\n2,4\n4,more\n", Csv::new().categories(["doors"]));
    let mut model = Reviews::new(1, [3], 1)?;
    model.fit(&data, &Em::default())?;
    assert!(
        refusal(model.chains_from(Side::Visible, &[1.0, 2.0], 0), ErrorKind::Value)
            .remedy()
            .contains("in_codes")
    );
    assert_eq!(
        model.sample(1, &Sampling::default().clamp(Side::Visible, 1, 2.0))?.visible.label(0, 1),
        Some("2")
    );
    Ok(())
}

#[test]
fn labels_that_differ_in_letter_case_stay_apart_in_models_and_streams() -> Result<()> {
    let options = Csv::new().labels("gene", ["AA", "Aa", "aa"]);
    let data = table("x,gene\n1,AA\n2,Aa\n4,Aa\n3,aa\n5,aa\n7,aa\n", options);
    let (stream, mut model) =
        (Chunks::new(|| [data.select_rows(0..3), data.select_rows(3..6)]), Reviews::new(1, [3], 1)?);
    model.fit(&stream, &Em::default().smoothing(0.0))?;
    let score = |gene: &str| model.log_likelihood(&table(&format!("x,gene\nNA,{gene}\n"), Csv::new()));
    assert_close(
        "the shares",
        &[score("AA")?.exp(), score("Aa")?.exp(), score("aa")?.exp()],
        &[1.0 / 6.0, 1.0 / 3.0, 0.5],
        1e-9,
    );
    refusal(score("aA"), ErrorKind::Value);

    let apart = ["AA", "aa"].map(|gene| table(&format!("x,gene\n1,{gene}\n"), Csv::new()));
    refusal(Chunks::new(|| apart.clone().map(Ok)).category_counts(), ErrorKind::Value);
    Ok(())
}

fn visits(columns: [&str; 3]) -> Dataset {
    let row = |row: usize| {
        format!("{},{},{}\n", ["north", "south"][row % 2], row % 2 * 20 + row % 3, 170.5 + (row % 7) as f64)
    };
    table(
        &format!("region,visits,height\n{}", String::from_iter((0..60).map(row))),
        Csv::new().columns(columns),
    )
}

#[test]
fn h31_columns_find_their_blocks_and_results_keep_the_files_order() -> Result<()> {
    let (data, sorted) = (visits(["region", "visits", "height"]), visits(["height", "visits", "region"]));
    let [mut model, mut streamed, mut twin] = [(); 3].map(|()| Visits::new(1, 1, [2], 2).unwrap());
    model.fit(&data, &Em::default())?;
    streamed.fit(&Chunks::new(|| [data.select_rows(0..30), sorted.select_rows(30..60)]), &Em::default())?;
    twin.fit(&sorted, &Em::default())?;
    assert_eq!(model.w(), twin.w());

    let file = tempfile::NamedTempFile::new()?;
    model.save(&file)?;
    for model in [streamed, Visits::load(&file)?, model] {
        let drawn = model.sample(200, &Sampling::default().clamp_label(0, "south"))?.visible;
        assert_eq!([drawn.names(), model.column_names()], [data.names(); 2]);
        assert_mean("the visits", (0..200).map(|row| drawn.get(row, 1).unwrap()), 21.0);
        assert_eq!((model.labels(0), model.statistics(Side::Visible)[0].column), (data.labels(0), 2));
        assert_eq!(model.class_probabilities(&data, 0)?.ncols(), 2);

        let (row, mut score) = ([1.0, 21.0, 171.5], [0.0]);
        assert_close(
            "the row",
            model.reconstruct(&data)?.row(1).transpose().as_slice(),
            &[1.0, 21.0, 173.5],
            0.01,
        );
        assert_eq!(model.chains_from(Side::Visible, &row, 0)?.visible(), row);
        model.evaluator().log_probabilities(Side::Visible, &row, &mut score)?;
        let nameless = model.log_likelihood(&Dataset::from_rows([row])?)?;
        assert_close(
            "the score",
            &[score[0], nameless],
            &[twin.log_probabilities(Side::Visible, &sorted)?[1]; 2],
            1e-6,
        );
    }
    Ok(())
}

#[test]
fn h31_where_the_values_leave_a_choice_the_remedy_works() -> Result<()> {
    let (data, mut model) =
        (visits(["region", "visits", "height"]).map(f64::floor)?, Visits::new(1, 1, [2], 2)?);
    assert!(
        refusal(model.fit(&data, &Em::default()), ErrorKind::Value).remedy().contains("set_column_names")
    );
    model.set_column_names(["height", "visits", "region"])?;
    model.fit(&data, &Em::default())?;
    assert_eq!(model.sample(1, &Sampling::default())?.visible.names(), data.names());
    assert_close("the height", &[model.components()?[0].get("mean").unwrap()[0]], &[173.0], 0.01);
    refusal(model.set_column_names(["a", "b", "c"]), ErrorKind::Unavailable);
    Ok(())
}

#[test]
fn columns_that_the_model_lacks_are_passed_over_wherever_they_stand() -> Result<()> {
    let wide = Dataset::from_rows((0..9).map(|row| [f64::from(row).sin(), f64::from(row * row), 7.0]))?;
    for (names, own) in [(["a", "b", "c"], [0, 1]), (["column_0", "column_1", "column_2"], [1, 0])] {
        let (wide, mut model) = (wide.clone().with_names(names)?, crate::common::RealsBits::new(2, 2)?);
        let narrow = wide.select_columns(own)?;
        model.fit(&narrow, &Cd::default().epochs(2))?;
        assert_eq!(model.free_energies(&wide)?, model.free_energies(&narrow)?);
        model.fit(&wide, &Cd::default().epochs(2))?;
    }
    Ok(())
}

#[test]
fn one_bad_cell_is_reported_and_moves_no_column() -> Result<()> {
    #[harmonium(visible = (Poisson, Gaussian), hidden = Mixture)]
    struct Patients;

    let data = Dataset::from_rows([[2, 40], [0, 51], [-1, 33], [4, 70]])?;
    let error = refusal(Patients::new(1, 1, 1)?.fit(&data, &Em::default()), ErrorKind::Value);
    assert_eq!((error.row(), error.column()), (Some(2), Some(0)));
    Ok(())
}
