//! What is saved comes back, and only to the declaration that it belongs to.

use efh::ErrorKind;
use efh::prelude::*;
use safetensors::SafeTensors;

use crate::common::{BitsBits, RealsBits, assert_close, parameters, refusal};
use crate::saving::{PENGUINS, TABLE, Table, Topics, checkpoint_bytes, documents, penguins, scratch, table};

fn trained() -> Model<Table> {
    let mut model = table();
    model.fit(&penguins(), &Pcd::default().epochs(3)).unwrap();
    model
}

#[test]
fn a_model_comes_back_whole() {
    let ((_folder, path), mut model, data) = (scratch(), trained(), penguins());
    model.set_odd_values(OddValues::Impossible);
    model.set_inference(Inference::chains(7, u64::MAX)).unwrap();
    model.save(&path).unwrap();
    let mut loaded = Table::load(&path).unwrap();
    assert_eq!(loaded.score(&data).unwrap(), model.score(&data).unwrap());
    assert_eq!((loaded.column_names(), loaded.labels("sex")), (model.column_names(), model.labels("sex")));

    let wide = Model::<Table, f64>::load(&path).unwrap();
    assert_eq!(parameters(&wide), parameters(&model));

    for model in [&mut model, &mut loaded] {
        model.fit(&data, &Pcd::default().epochs(1)).unwrap();
    }
    assert!(checkpoint_bytes(&model) == checkpoint_bytes(&loaded), "the next fit differs");
}

#[test]
fn a_new_model_is_still_new_once_loaded() {
    let (_folder, path) = scratch();
    table().save(&path).unwrap();
    let mut loaded = Table::load(&path).unwrap();
    loaded.fit(&penguins(), &Pcd::default().epochs(3)).unwrap();
    assert_eq!(parameters(&loaded), parameters(&trained()));
}

#[test]
fn a_mixture_of_counts_comes_back_at_every_stage() {
    #[harmonium(visible = Multinomial, hidden = Mixture)]
    struct Genres;

    let ((_folder, path), mut model) = (scratch(), Genres::new(5, 2).unwrap());
    let comes_back = |model: &Model<Genres>| {
        model.save(&path).unwrap();
        assert_eq!(
            Genres::load(&path).unwrap().log_likelihood(&documents()),
            model.log_likelihood(&documents())
        );
    };
    comes_back(&model);
    model.fit(&documents(), &Independent::default()).unwrap();
    comes_back(&model);
    model.fit(&documents(), &Em::default()).unwrap();
    comes_back(&model);
}

#[test]
fn a_chosen_total_comes_back() {
    let ((_folder, path), mut model) = (scratch(), Topics::new(5, 2).unwrap());
    model.fit(&documents(), &Pcd::default().epochs(2)).unwrap();
    let model = model.given_total(6).unwrap();
    model.save(&path).unwrap();
    assert_eq!(Topics::load(&path).unwrap().log_z().unwrap(), model.log_z().unwrap());
}

#[test]
fn the_tensors_give_the_features_as_the_format_says() {
    let ((_folder, path), model) = (scratch(), trained());
    model.save(&path).unwrap();
    let bytes = std::fs::read(&path).unwrap();
    let file = SafeTensors::deserialize(&bytes).unwrap();
    let values = |name: &str| -> Vec<f64> {
        let data = file.tensor(name).unwrap().data();
        match file.tensor(name).unwrap().dtype() {
            safetensors::Dtype::F32 => {
                data.as_chunks().0.iter().map(|&x| f32::from_le_bytes(x).into()).collect()
            }
            _ => data.as_chunks().0.iter().map(|&x| f64::from_le_bytes(x)).collect(),
        }
    };
    let (origins, lambda, w) = (values("origins"), values("lambda"), values("w"));
    assert_eq!(file.tensor("w").unwrap().shape(), [9, 3]);
    // The first penguin is a male Adelie.
    let coupled = [39.1 - origins[0], 3750.0 - origins[1], 18.7_f64.ln(), 18.7, 1.0, 0.0, 0.0, 0.0, 1.0];
    let feature = |j: usize| {
        let eta = lambda[j] + coupled.iter().enumerate().map(|(i, f)| f * w[3 * i + j]).sum::<f64>();
        1.0 / (1.0 + (-eta).exp())
    };
    let features = model.transform(&penguins()).unwrap().cast::<f64>();
    assert_close("the features", &[0, 1, 2].map(|j| features[(0, j)]), &[0, 1, 2].map(feature), 1e-4);
}

#[test]
fn a_loaded_model_finds_its_columns_and_labels_by_name() {
    let ((_folder, path), model, data) = (scratch(), trained(), penguins());
    model.save(&path).unwrap();
    let loaded = Table::load(&path).unwrap();
    let shuffled = Csv::new().columns(TABLE.iter().rev()).read(PENGUINS).unwrap();
    assert_eq!(loaded.log_likelihood(&shuffled).unwrap(), model.log_likelihood(&data).unwrap());

    // Alone in its file, Gentoo has the code 0.
    let csv = path.with_extension("csv");
    std::fs::write(&csv, format!("{}\n46.1,4500,13.2,Gentoo,female\n", TABLE.join(","))).unwrap();
    let alone = loaded.log_likelihood(&Dataset::from_csv(&csv).unwrap()).unwrap();
    assert_eq!(alone, model.log_likelihood(&data.select_rows([152]).unwrap()).unwrap());

    let renamed = data.with_names(["bill_length_mm", "flipper_length_mm", "bill_depth_mm", "species", "sex"]);
    assert!(
        refusal(loaded.log_likelihood(&renamed.unwrap()), ErrorKind::Shape).cause().contains("body_mass_g")
    );
}

#[test]
fn new_rows_need_no_column_for_their_class() {
    let (model, data) = (trained(), penguins());
    let unlabelled = data.select_columns([4, 2, 1, 0]).unwrap();
    assert_eq!(
        model.class_probabilities(&unlabelled, "species"),
        model.class_probabilities(&data, "species")
    );
    assert!(
        refusal(model.class_probabilities(&unlabelled, "sex"), ErrorKind::Shape).cause().contains("species")
    );
}

#[test]
fn a_gap_among_letters_for_yes_is_filled_with_the_letter_for_no() {
    let ((_folder, path), mut model) = (scratch(), BitsBits::new(2, 1).unwrap());
    model.fit(&Dataset::from_rows([[0, 0], [0, 1]]).unwrap(), &Independent::default()).unwrap();
    std::fs::write(&path, "a,b\ny,0\nNA,1\n").unwrap();
    let filled = model.impute(&Dataset::from_csv(&path).unwrap(), Imputation::Mean).unwrap();
    assert_eq!(
        (filled.labels("a").unwrap(), filled.get(1, 0)),
        (&["y", "n"].map(String::from)[..], Some(1.0))
    );
}

#[test]
fn other_words_for_yes_and_no_score_the_same() {
    let (_folder, path) = scratch();
    let read = |yes: &str, no: &str| {
        std::fs::write(&path, format!("a,b,c,d,e\n1,2,3,x,{yes}\n2,1,4,y,{no}\n3,1,2,y,{yes}\n")).unwrap();
        Dataset::from_csv(&path).unwrap()
    };
    let mut model = table();
    model.fit(&read("yes", "no"), &Independent::default()).unwrap();
    let score = |yes, no| model.log_likelihood(&read(yes, no)).unwrap();
    assert_eq!([score("TRUE", "FALSE"), score("1", "0")], [score("yes", "no"); 2]);
    assert!(score("FALSE", "TRUE") < score("yes", "no"));
}

efh::family! {
    Coin { support: x in [0, 1], statistics: { a: x } }
}

mod redefined {
    efh::family! {
        pub Coin { support: x in [0, 1], statistics: { a: x / 1e12 } }
    }
    efh::family! {
        pub Again { support: x in [0, 1], statistics: { a: x / 2e12 } }
    }
}

#[test]
fn the_declaration_must_mean_the_same() {
    #[harmonium(visible = [self::Coin; 4], hidden = Bernoulli)]
    struct Renamed;
    #[harmonium(visible = redefined::Coin, hidden = Bernoulli)]
    struct Redefined;
    #[harmonium(visible = redefined::Again, hidden = Bernoulli)]
    struct Again;
    #[harmonium(visible = Bernoulli, hidden = [Bernoulli; 3])]
    struct Larger;
    #[harmonium(visible = Gaussian(couple = all), hidden = Bernoulli)]
    struct Coupled;

    let (_folder, path) = scratch();
    BitsBits::new(4, 2).unwrap().save(&path).unwrap();
    assert_eq!(Renamed::load(&path).unwrap().w().shape(), (4, 2));
    let cause = |error: efh::Error| (error.file() == Some(&*path)).then(|| error.cause().to_owned()).unwrap();
    assert!(cause(refusal(Redefined::load(&path), ErrorKind::Shape)).contains("other statistics"));
    assert!(cause(refusal(Larger::load(&path), ErrorKind::Shape)).contains("2 wide in the file, and 3 wide"));
    assert!(cause(refusal(RealsBits::load(&path), ErrorKind::Shape)).contains("Bernoulli in the file"));
    Redefined::new(4, 2).unwrap().save(&path).unwrap();
    refusal(Again::load(&path), ErrorKind::Shape);
    RealsBits::new(4, 2).unwrap().save(&path).unwrap();
    assert!(cause(refusal(Coupled::load(&path), ErrorKind::Shape)).contains("coupled in [x] in the file"));
}

#[test]
fn a_record_must_have_the_saved_columns_and_labels() {
    macro_rules! record {
        ($module:ident: $first:ident $second:ident, $($label:ident)*) => {
            mod $module {
                use efh::prelude::*;

                #[derive(Category)]
                pub enum Side { $($label),* }

                #[derive(Harmonium)]
                #[harmonium(hidden = [Bernoulli; 1])]
                pub struct Row {
                    #[unit(Categorical)] $first: Side,
                    #[unit(Categorical)] $second: Side,
                }
            }
        };
    }
    record!(saved: hand foot, Left Right);
    record!(swapped: foot hand, Left Right);
    record!(reordered: hand foot, Right Left);

    let (_folder, path) = scratch();
    saved::Row::new().unwrap().save(&path).unwrap();
    assert_eq!(saved::Row::load(&path).unwrap().labels("foot").unwrap(), ["Left", "Right"]);
    assert!(refusal(swapped::Row::load(&path), ErrorKind::Shape).cause().starts_with("the columns are"));
    assert!(refusal(reordered::Row::load(&path), ErrorKind::Shape).cause().starts_with("the labels are"));
}
