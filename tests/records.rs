//! Records, and the matching of labelled columns to a model.

#![forbid(missing_docs, unsafe_code)]
#![deny(warnings, clippy::pedantic, unused_qualifications)]

use std::io::Write;

use efh::ErrorKind;
use efh::prelude::*;
use tempfile::NamedTempFile;

#[derive(Category, Clone, Copy, Debug, PartialEq)]
enum Region {
    South,
    #[category(label = "NA")]
    NorthAmerica,
    East,
}

#[derive(Category, Clone, Copy, Debug, PartialEq)]
enum Year {
    #[category(label = "2008")]
    Late,
    #[category(label = "2007")]
    Early,
}

#[derive(Harmonium, Clone, Debug, PartialEq)]
#[harmonium(hidden = [Bernoulli; 2])]
struct Patient {
    #[unit(Gaussian)]
    age: f32,
    #[unit(Gaussian)]
    r#type: u8,
    #[unit(Categorical)]
    region: Region,
    #[unit(Categorical)]
    years: [Year; 2],
    #[unit(Categorical(3))]
    ward: u8,
    #[unit(Bernoulli)]
    insured: bool,
}

#[harmonium(visible = (Categorical, Bernoulli), hidden = Bernoulli)]
struct Table;

const HEADER: &str = "note,Insured,ward,years0,years_1,region,type,age\n";

fn patients() -> Vec<Patient> {
    use Year::{Early, Late};
    vec![
        Patient {
            age: 30.5,
            r#type: 100,
            region: Region::East,
            years: [Early, Late],
            ward: 2,
            insured: true,
        },
        Patient {
            age: 61.0,
            r#type: 103,
            region: Region::NorthAmerica,
            years: [Late, Late],
            ward: 0,
            insured: false,
        },
    ]
}

fn file(text: &str) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(text.as_bytes()).unwrap();
    file
}

fn table(text: &str) -> Dataset {
    Dataset::from_csv(file(text)).unwrap()
}

fn trained(categories: usize) -> Model<Table> {
    let data = table("pet,tame\ncat,yes\ncat,no\ncat,no\ndog,yes\nfox,no\nfox,no\n");
    let mut model = Table::new([categories], 1, 2).unwrap();
    model.fit(&data, &Cd::default().epochs(3)).unwrap();
    model
}

#[test]
fn records_become_rows_and_come_back() {
    let data = Dataset::from_records(&patients()).unwrap();
    assert_eq!(data.names().unwrap(), ["age", "type", "region", "years_0", "years_1", "ward", "insured"]);
    assert_eq!(data.labels(2).unwrap(), ["South", "NA", "East"]);
    assert_eq!(data.to_matrix().transpose().as_slice()[..7], [30.5, 100.0, 2.0, 1.0, 0.0, 2.0, 1.0]);
    assert_eq!(data.select_columns((0..7).rev()).unwrap().to_records::<Patient>().unwrap(), patients());

    let mut rows = patients();
    rows[1].age = f32::NAN;
    let error = Dataset::from_records(&rows).unwrap_err();
    assert_eq!((error.row(), error.column()), (Some(1), Some(0)));
}

#[test]
fn f1_a_file_is_read_by_name_and_declared_labels_are_never_missing() {
    let rows = ",Y,2,2007,2008,EAST,100,30.5\n,n,0,2008,2008,NA,103,61\n";
    assert_eq!(Patient::read_csv(file(&format!("{HEADER}{rows}"))).unwrap(), patients());

    let gappy = file(&format!("{HEADER},y,1,2007,2007,West,1,NA\n{rows}"));
    assert_eq!(Patient::read_csv(&gappy).unwrap_err().line(), Some(2));
    assert_eq!(Csv::new().drop_incomplete_rows().read_records::<Patient>(&gappy).unwrap(), patients());
}

#[test]
fn a_bad_cell_is_reported_at_its_place_in_the_file() {
    let good = ["", "y", "2", "2007", "2008", "East", "100", "30.5"];
    for (column, cell) in
        [(1, "maybe"), (2, "-1"), (3, "2009"), (5, "West"), (6, "256"), (6, "2.5"), (7, "old"), (7, "1e39")]
    {
        let mut bad = good;
        bad[column] = cell;
        let error =
            Patient::read_csv(file(&format!("{HEADER}{}\n{}\n", good.join(","), bad.join(",")))).unwrap_err();
        assert_eq!(
            (error.kind(), error.line(), error.column()),
            (ErrorKind::Value, Some(3), Some(column)),
            "{error}"
        );
        assert!(error.cause().contains(cell), "{error}");
    }
}

#[test]
fn integers_of_a_real_family_are_rounded_within_their_type() {
    let record = |value| {
        Dataset::from_rows([[1.0, value, 0.0, 2007.0, 2008.0, 0.0, 0.0]]).unwrap().to_records::<Patient>()
    };
    assert_eq!([-0.4, 2.6, 255.4].map(|value| record(value).unwrap()[0].r#type), [0, 3, 255]);
    assert_eq!([-0.6, 255.6].map(|value| record(value).unwrap_err().column()), [Some(1); 2]);
}

#[test]
fn a_record_model_scores_a_file_as_its_records_and_draws_records() {
    let data = Dataset::from_records(&patients()).unwrap();
    let mut model = Patient::new().unwrap();
    assert_eq!(model.labels("years_1").unwrap(), ["2008", "2007"]);
    model.fit(&data, &Cd::default().epochs(3)).unwrap();

    let text = table("insured,ward,years0,years1,region,type,age\nyes,2,2007,2008,east,100,30.5\n");
    let first = data.select_rows([0]).unwrap();
    assert_eq!(
        model.log_likelihood(&text).unwrap().to_bits(),
        model.log_likelihood(&first).unwrap().to_bits()
    );
    assert_eq!(
        model.sample(20, &Sampling::default()).unwrap().visible.to_records::<Patient>().unwrap().len(),
        20
    );
}

#[test]
fn f2_labels_are_matched_by_text() {
    let model = trained(3);
    let score = model.log_likelihood(&table("tame,pet\nT,FOX\nT,Dog\n")).unwrap();
    assert_eq!(score.to_bits(), model.log_likelihood(&table("2,1\n1,1\n")).unwrap().to_bits());

    let strange = table("pet,tame\ncat,no\nant,no\n");
    let error = model.log_likelihood(&strange).unwrap_err();
    assert_eq!((error.row(), error.column()), (Some(1), Some(0)));
    assert!(error.cause().contains("ant") && error.remedy().contains("fox"), "{error}");
    let known = model.log_likelihood(&strange.select_rows([0]).unwrap()).unwrap();
    assert_eq!(known.to_bits(), model.log_likelihood(&table("0,0\n")).unwrap().to_bits());
}

#[test]
fn a_model_trained_on_codes_refuses_labels() {
    let mut model = Table::new([3], 1, 2).unwrap();
    model.fit(&table("pet,tame\n0,1\n2,0\n"), &Cd::default().epochs(1)).unwrap();
    assert_eq!(model.log_likelihood(&table("pet,tame\ncat,1\n")).unwrap_err().kind(), ErrorKind::Value);
}

#[test]
fn h9_a_unit_may_have_more_categories_than_labels_but_not_fewer() {
    let model = trained(4);
    assert!(model.log_likelihood(&table("3,0\n")).unwrap().is_finite());
    let drawn = model.sample(50, &Sampling::default()).unwrap().visible;
    assert_eq!(drawn.labels(0).unwrap(), ["cat", "dog", "fox", "(category 3)"]);
    assert!(model.log_likelihood(&table("pet,tame\n(category 3),no\n")).unwrap().is_finite());

    let mut small = Table::new([2], 1, 2).unwrap();
    let error = small.fit(&table("pet,tame\na,0\nb,1\nc,1\n"), &Cd::default()).unwrap_err();
    assert_eq!((error.kind(), error.column(), small.labels(0)), (ErrorKind::Shape, Some(0), None));
}

#[test]
fn numbers_become_labels_in_ascending_order() {
    let data = table("size,pet\n10,cat\n9,dog\n-0,cat\n0,cat\n").with_categories(["SIZE"]).unwrap();
    assert_eq!(data.labels(0).unwrap(), ["0", "9", "10"]);
    assert_eq!(data.to_matrix().as_slice()[..4], [2.0, 1.0, 0.0, 0.0]);
    assert_eq!(data.category_counts(), [3, 2]);
    assert_eq!(data.with_categories([2]).unwrap_err().kind(), ErrorKind::Shape);
}

#[test]
fn w_is_read_by_column_and_category() {
    let model = trained(3);
    let fox = &model.statistics(Side::Visible)[2];
    assert_eq!(
        (fox.column, fox.category, fox.label.as_deref(), fox.index_in_w),
        (0, Some(2), Some("fox"), Some(2))
    );
    assert_eq!(model.weights_of("pet").unwrap(), model.w().rows(0, 3));
    assert_eq!(model.weights_of(1).unwrap(), model.w().rows(3, 1));
    assert_eq!(model.weights_of("wild").unwrap_err().kind(), ErrorKind::Shape);
}

#[test]
fn p7_a_local_generic_record_with_a_field_under_a_false_cfg() {
    #[harmonium(hidden = [Bernoulli; 1])]
    #[derive(Debug, PartialEq)]
    struct Document<const N: usize = 3> {
        #[cfg(false)]
        #[unit(Gaussian)]
        absent: Unknown,
        #[unit(Multinomial)]
        words: [u32; N],
    }

    let rows = [Document { words: [4, 0, 1] }];
    assert_eq!(Dataset::from_records(&rows).unwrap().to_records::<Document>().unwrap(), rows);
    let entries = <Document>::new().unwrap().statistics(Side::Visible);
    assert_eq!(entries.iter().map(|entry| entry.column).collect::<Vec<_>>(), [0, 1, 2]);
}

/// A record beside names that generated code might have relied on.
pub mod unfriendly {
    #![no_implicit_prelude]

    /// Not the prelude's.
    pub struct Result;
    /// Not the prelude's.
    pub struct Ok;
    /// Not the prelude's.
    pub struct Some;
    /// Not the library.
    pub mod core {}

    #[derive(::efh::Category)]
    enum Private {
        Off,
        On,
    }

    /// A public record with a field of a private type.
    #[::efh::harmonium(hidden = [Bernoulli; 1])]
    pub struct Switch {
        #[unit(Categorical)]
        state: Private,
    }
}

#[test]
fn p2_a_record_needs_no_prelude() {
    let rows = table("state\non\noff\n").to_records::<unfriendly::Switch>().unwrap();
    assert_eq!(Dataset::from_records(&rows).unwrap().to_matrix().as_slice(), [1.0, 0.0]);
}

efh::family! {
    Sign {
        support: x in [-1, 1],
        statistics: { a: x },
    }
}

#[test]
fn truth_is_the_higher_value_of_a_family_of_the_users() {
    #[derive(Harmonium, Debug, PartialEq)]
    #[harmonium(hidden = [Bernoulli; 1])]
    struct Vote {
        #[unit(self::Sign)]
        first: bool,
        #[unit(self::Sign)]
        second: i8,
    }

    let rows = Vote::read_csv(file("first,second\nno,yes\nyes,no\n")).unwrap();
    assert_eq!(rows, [Vote { first: false, second: 1 }, Vote { first: true, second: -1 }]);
    assert_eq!(Dataset::from_records(&rows).unwrap().to_matrix().as_slice(), [-1.0, 1.0, 1.0, -1.0]);
    assert!(format!("{:?}", Vote::new().unwrap()).contains("visible = [Sign; 2] hidden"));
}

#[test]
fn an_option_is_a_cell_that_may_be_missing() {
    #[derive(Harmonium, Debug, PartialEq)]
    #[harmonium(hidden = [Bernoulli; 12])]
    struct Patient {
        #[unit(Gaussian)]
        age: f32,
        #[unit(Poisson)]
        visits: u32,
        #[unit(Categorical)]
        region: Region,
        #[unit(Bernoulli)]
        insured: Option<bool>,
    }

    let rows = Patient::read_csv(file("age,visits,region,insured\n30,2,NA,NA\n41,0,east,yes\n")).unwrap();
    let first = Patient { age: 30.0, visits: 2, region: Region::NorthAmerica, insured: None };
    assert_eq!((&rows[0], rows[1].insured), (&first, Some(true)));
    let data = Dataset::from_records(&rows).unwrap();
    assert_eq!((data.missing_cells(), data.is_missing(0, 3)), (1, true));
    assert_eq!(data.to_records::<Patient>().unwrap(), rows);
    let mut model = Patient::new().unwrap();
    model.fit(&data, &Cd::default().epochs(1)).unwrap();
    assert!(model.log_likelihood(&data).unwrap().is_finite());

    for column in 0..3 {
        let error = data
            .with_missing(|row, at| (row, at) == (1, column))
            .unwrap()
            .to_records::<Patient>()
            .unwrap_err();
        assert_eq!((error.row(), error.column()), (Some(1), Some(column)));
        assert!(error.remedy().contains("Option"), "{error}");
    }
}

#[test]
fn arrays_hold_options() {
    #[derive(Harmonium, Debug, PartialEq)]
    #[harmonium(hidden = [Bernoulli; 1])]
    struct Moves {
        #[unit(Categorical)]
        homes: [Option<Region>; 2],
    }

    let rows = Moves::read_csv(file("homes0,homes1\nNA,\n?,South\n")).unwrap();
    let homes = [[Some(Region::NorthAmerica), None], [None, Some(Region::South)]];
    assert_eq!(rows, homes.map(|homes| Moves { homes }));
    assert_eq!(Dataset::from_records(&rows).unwrap().to_records::<Moves>().unwrap(), rows);
}

efh::family! {
    Rayleigh {
        support: x in positive,
        statistics: { a: x * x },
        log_base: ln(x),
        domain: a < 0,
        log_partition: -ln(-2 * a),
        sample: sqrt(ln(uniform()) / a),
    }
}

#[test]
fn rounding_to_a_fields_type_stays_inside_the_support() {
    #[derive(Harmonium, Debug, PartialEq)]
    #[harmonium(hidden = [Bernoulli; 1])]
    struct Edges {
        #[unit(Beta)]
        share: f32,
        #[unit(Gamma)]
        wait: f32,
        #[unit(Gamma)]
        days: u8,
        #[unit(self::Rayleigh)]
        range: Option<u8>,
        #[unit(TruncatedGaussian)]
        rain: u8,
    }

    let drawn = Dataset::from_rows([[1.0 - 1e-9, 1e-60, 0.3, 0.3, 0.3]]).unwrap();
    let rows = drawn.to_records::<Edges>().unwrap();
    assert_eq!(
        rows,
        [Edges { share: 1f32.next_down(), wait: f32::MIN_POSITIVE, days: 1, range: Some(1), rain: 0 }]
    );
    let model = Edges::new().unwrap();
    assert!(model.log_likelihood(&Dataset::from_records(&rows).unwrap()).unwrap().is_finite());

    let outside = Dataset::from_rows([[1.0, 0.0, 0.0, 0.0, 0.0]]).unwrap().to_records::<Edges>().unwrap();
    assert_eq!(outside, [Edges { share: 1.0, wait: 0.0, days: 0, range: Some(0), rain: 0 }]);
}

#[test]
fn a_total_and_a_hidden_row_need_every_cell() {
    #[harmonium(visible = [Multinomial; 2], hidden = [Bernoulli; 2])]
    struct Words;

    let gappy = Dataset::from_rows([[Some(1), Some(1)], [Some(1), None]]).unwrap();
    let errors = [
        Words::new().unwrap().free_energies(&gappy).unwrap_err(),
        Words::new().unwrap().fit(&gappy, &Cd::default()).unwrap_err(),
        trained(3).conditional_means(Side::Visible, &gappy).unwrap_err(),
    ];
    for error in errors {
        assert_eq!((error.row(), error.column()), (Some(1), Some(1)));
        assert!(error.cause().contains("missing"), "{error}");
    }
}

#[test]
fn an_impossible_row_leaves_the_others_their_scores() {
    let clean = "cat,1\n".repeat(300);
    let odd = table(&format!("pet,tame\n{clean}ant,1\ncat,7\ncat,1\n"));
    let mut model = trained(3);
    let usual = model.log_likelihood(&table("pet,tame\ncat,1\n")).unwrap();
    assert_eq!(model.log_likelihood(&odd).unwrap_err().row(), Some(300));

    model.set_odd_values(OddValues::Impossible);
    let scores = model.log_probabilities(Side::Visible, &odd).unwrap();
    assert_eq!(scores.as_slice()[300..302], [f64::NEG_INFINITY; 2]);
    assert_eq!(scores.iter().filter(|&score| (score - usual).abs() < 1e-6).count(), 301);
    assert_eq!(model.free_energies(&odd).unwrap().as_slice()[300..302], [f64::INFINITY; 2]);

    assert_eq!(model.score(&odd).unwrap().mean.to_bits(), f64::NEG_INFINITY.to_bits());
    let masked = odd.with_missing(|row, column| row == 300 + column).unwrap();
    assert_eq!(model.transform(&odd).unwrap(), trained(3).transform(&masked).unwrap());

    let mut energy = [0.0];
    model.evaluator().free_energies(&[0.0, -1.0], &mut energy).unwrap();
    assert_eq!(energy.map(f64::to_bits), [f64::INFINITY.to_bits()]);
    assert_eq!(model.evaluator().free_energies(&[0.0, f64::NAN], &mut energy).unwrap_err().column(), Some(1));
    assert_eq!(model.fit(&odd, &Cd::default()).unwrap_err().row(), Some(300));
}

#[test]
fn an_odd_value_may_count_as_missing() {
    let mut model = trained(3);
    model.set_odd_values(OddValues::Missing);
    let scores = |rows| model.log_probabilities(Side::Visible, &table(rows)).unwrap();
    let whole = scores("pet,tame\ncat,1\ndog,1\nfox,1\ncat,0\n").map(f64::exp);
    let odd = scores("pet,tame\nant,1\ncat,7\n").map(f64::exp);
    assert!((odd[0] - whole.rows(0, 3).sum()).abs() < 1e-5 && (odd[1] - whole[0] - whole[3]).abs() < 1e-5);
}
