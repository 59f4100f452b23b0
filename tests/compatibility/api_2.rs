//! The row API and assembled models, used with their types written out.

use efh::prelude::*;
use efh::rows::{Contrastive, Gradient, Random, RowModel, State, Take};
use efh::{Assembled, Assembly, CompiledFamily, Extent, Result, compiled_family};

#[harmonium(visible = Bernoulli, hidden = Bernoulli)]
struct Bits;

#[test]
fn single_rows() -> Result<()> {
    let (mut random, mut model): (Random, RowModel<Bits, f32>) = (Random::new(0), RowModel::new((3, 2))?);
    assert_eq!([model.columns(Side::Visible), model.statistic_count(Side::Hidden)], [3, 2]);
    assert!(random.uniform() < 1.0 && random.normal().is_finite() && model.given_total(1).is_err());

    let (mut state, mut gradient): (State<Bits>, Gradient<Bits>) = (model.state(), model.gradient());
    model.set(&mut state, Side::Visible, &[1.0, 0.0, 1.0])?;
    assert!((model.free_energy(&mut state)? + model.log_z()? - 8_f64.ln()).abs() < 1e-6);
    model.hidden_given_visible(&mut state, Take::Mean)?;
    model.add_gradient(&mut state, 1.0, &mut gradient)?;
    let values: Vec<f64> = gradient.values();
    model.ascend(&mut gradient, 1.0)?;
    assert_eq!(model.parameters(), values);
    gradient.clear();

    let mut means = [0.0; 3];
    model.set_parameters(&[0.0; 11])?;
    model.set_hidden_means(&mut state, &[0.5, 0.25])?;
    model.visible_given_hidden(&mut state, Take::Mean)?;
    state.write_statistics(Side::Visible, &mut means)?;
    assert_eq!(means, [0.5; 3]);
    model.visible_given_hidden(&mut state, Take::Draw(&mut random))?;
    model.sweep(&mut state, &mut random)?;
    assert_eq!(state.values(Side::Hidden).map(<[f64]>::len), Some(2));

    model.randomise_weights(0.1, &mut random)?;
    for mut trainer in [Contrastive::cd(&model, 1)?, Contrastive::pcd(&model, 1)?] {
        trainer.step(&mut model, &[1.0, 0.0, 1.0], 0.1, &mut random)?;
    }
    let mut whole = Bits::new(3, 2)?;
    whole.set_row_model(&model)?;
    assert_eq!(whole.to_row_model().unwrap().parameters(), model.parameters());
    Ok(())
}

#[test]
fn assembled_models() -> Result<()> {
    let (trials, folder) = (5, tempfile::tempdir()?);
    let scores: CompiledFamily = compiled_family!(Binomial(trials))?;
    let assembly: Assembly = Assembly::new("Survey")
        .visible(&scores, Extent::Columns(2))
        .hidden(&compiled_family!(Categorical)?, [3]);
    let model: Model<Assembled, f64> = Model::assemble(&assembly)?;
    assert!(model.explain().contains("Binomial(5)"));

    let path = folder.path().join("survey.safetensors");
    model.save(&path)?;
    assert_eq!(Model::<Assembled, f64>::load_assembled(&path, &assembly)?.theta(), model.theta());
    assert!(Model::<Assembled>::assemble(&assembly.improper())?.log_z().is_err());
    Ok(())
}

#[test]
fn options_of_files_and_labels() -> Result<()> {
    #[harmonium(visible = (Gaussian, Categorical), hidden = Mixture)]
    struct Reviews;

    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, "stars,price,n\na,3,1.5,1\nb,5,-,2\nc,5,2.5,1\nd,notes,,\n")?;
    let csv = Csv::new().missing(["-"]).row_names(true).footer(1).quotes(false).categories(["stars"]);
    let data: Dataset = csv.read(&file)?.weights_from_column("n")?;
    assert_eq!(
        (data.weights_to_column("n")?.columns(), data.without_weights().label(1, "stars")),
        (3, Some("5"))
    );

    let mut model = Reviews::new(1, [2], 1)?;
    model.set_column_names(["price", "stars"])?;
    model.fit(&data, &Em::default().start(efh::Start::Search))?;
    let drawn = model.in_codes().sample(1, &Sampling::default().clamp_label("stars", "3"))?.visible;
    assert_eq!(drawn.label(0, 0), Some("3"));

    std::fs::write(&file, "1,3 2:1\n")?;
    assert_eq!(efh::Svmlight::new(2, 1).read_multilabel(&file)?.1, [[1.0, 3.0]]);
    Ok(())
}

#[test]
fn sequences_and_automatic_training() -> Result<()> {
    #[harmonium(visible = Categorical, hidden = [DRelu; 1])]
    struct Family;

    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, ">a\nAC\n>b\nAG\n>c\nTC\n")?;
    let data: Dataset = Dataset::from_fasta(&file)?.weighted_by_similarity(0.1)?;
    let mut model = Family::new(data.category_counts())?;
    let report: efh::AutomaticReport =
        model.fit(&data, &Automatic::default().budget(50).validation(&data).seed(1))?;
    let efh::Trial { l1, pooling, epochs, validation, .. } = report.chosen;
    assert!(validation < 0.0 && report.updates <= 50 && !report.trials.is_empty());
    model.fit(&data, &Pcd::default().l1(l1).pooling(pooling).epochs(epochs).squared_l1(0.1))?;
    assert_eq!(model.couplings(&data)?.shape(), (10, 10));
    Ok(())
}
