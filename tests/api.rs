//! What programs may rely on about the public types, beyond what they compute.

use std::fmt::Debug;

use efh::prelude::*;
use efh::{Error, ErrorKind};

/// It has none of the traits that its models have.
#[harmonium(visible = Bernoulli, hidden = Bernoulli)]
struct Bits;

const fn is_plain<T: Clone + Debug + Send + Sync>() {}
const fn is_workspace<T: Debug + Send>() {}
const fn is_settings<T: Clone + Debug + Default + Send + Sync>() {}

const _: () = {
    is_plain::<(Model<Bits>, Model<Bits, f64>, Dataset, Chunks<'_>, Error, efh::Neighbours, Component)>();
    is_plain::<(efh::Selection<Bits, f32, efh::Report>, efh::EmReport, efh::Samples, efh::Moments)>();
    is_plain::<(efh::LogZ, efh::Estimate, efh::Score, efh::FactorAnalysis, efh::StatisticLabel)>();
    is_workspace::<(efh::Evaluator<'_, Bits>, efh::Chains<'_, Bits>, efh::Gradient)>();
    is_settings::<(Pcd, Cd, Tempered, Exact, Em, Independent, Ais, Sampling, Optimiser, Terms, Inference)>();
};

#[test]
fn a_program_can_make_an_error_of_its_own() {
    let read = || -> efh::Result<()> { Ok(Err(std::io::Error::other("the line is down"))?) };
    for (error, kind) in
        [(read().unwrap_err(), ErrorKind::Io), (Error::other("the line is down"), ErrorKind::Other)]
    {
        assert_eq!((error.kind(), &*error.to_string(), error.remedy()), (kind, "the line is down", ""));
    }
}

#[test]
fn columns_are_found_by_name_or_index() {
    #[expect(unused_imports, reason = "in scope, it must not hide a string's own `find`")]
    use efh::ColumnKey;

    let data = Dataset::from_rows([[7, 8], [9, 8]]).unwrap().with_names(["year", "site"]).unwrap();
    let swapped = data.with_categories(["Year"]).unwrap().select_columns(["site", "YEAR"]).unwrap();
    assert_eq!(swapped.labels("year").unwrap(), ["7", "9"]);
    assert_eq!((swapped.labels(0), swapped.labels(2), swapped.labels("age")), (None, None, None));
    assert_eq!(data.select_columns(["age"]).unwrap_err().kind(), ErrorKind::Shape);
    assert_eq!(swapped.names().unwrap()[0].find('t'), Some(2));
}

#[test]
fn messages_count_and_print_numbers_as_people_do() {
    let data = Dataset::from_rows([[1e30]]).unwrap();
    assert_eq!(data.select_rows([1]).unwrap_err().cause(), "the table has only 1 row");
    assert_eq!(data.clone().with_weights([-1e-30]).unwrap_err().cause(), "the weight is -1e-30");
    let error = Bits::new(1, 1).unwrap().transform(&data).unwrap_err();
    assert!(error.cause().starts_with("1e30 is not"), "{error}");
}

/// The layouts of these sizes would take more than the cap by themselves.
#[test]
#[cfg(target_os = "linux")]
fn a_model_past_the_limits_is_refused_under_a_memory_cap() {
    if std::env::var_os("EFH_CAPPED").is_some() {
        for (visible, hidden) in
            [(1 << 22, 1 << 22), (1 << 22, 257), ((1 << 22) + 1, 1), (usize::MAX, usize::MAX)]
        {
            assert_eq!(Bits::new(visible, hidden).unwrap_err().kind(), ErrorKind::Limit);
        }
        return;
    }
    let mut capped = std::process::Command::new("sh");
    capped.args(["-c", r#"ulimit -v 300000 && exec "$0" under_a_memory_cap"#]);
    let output = capped.arg(std::env::current_exe().unwrap()).env("EFH_CAPPED", "1").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("ok. 1 passed"), "{output:?}");
}
