//! Small inputs on which mixture libraries fail.

use efh::Floor;
use efh::nalgebra::{DMatrix, DVector};
use efh::prelude::*;

use crate::mixtures::{Diagonal, Full, Topics, assert_near, plain_em};

fn column(values: &[f64]) -> Dataset {
    Dataset::from_slice(values, 1).unwrap()
}

fn unit_normals(means: &[f64]) -> Model<Diagonal> {
    let components: Vec<_> =
        means.iter().map(|&mean| Component::new(1.0).term("mean", [mean]).term("std_dev", [1.0])).collect();
    Diagonal::new(1, means.len()).unwrap().with_components(&components).unwrap()
}

fn only_component<H: Harmonium>(mut model: Model<H>, data: &Dataset) -> Component {
    model.fit(data, &plain_em().tolerance(1e-14)).unwrap();
    model.components().unwrap().remove(0)
}

#[test]
fn a_small_spread_far_from_zero_survives_single_precision() {
    let data = Dataset::from_slice(&[4096.0_f32, 4096.5, 4097.0, 4097.5], 1).unwrap();
    let mut model = Diagonal::new(1, 1).unwrap();
    model.fit(&data, &Em::default()).unwrap();
    assert_near(model.components().unwrap()[0].covariance().unwrap().as_slice(), &[0.3125], 1e-6);
    assert_near(
        model.log_probabilities(Side::Visible, &data).unwrap().as_slice(),
        &[-1.237, -0.437, -0.437, -1.237],
        1e-3,
    );
}

#[test]
fn a_determinant_too_small_for_a_float_still_scores() {
    let component =
        Component::normal(1.0, DVector::from_element(200, 3.0), DMatrix::identity(200, 200) * 1e-6);
    let model = Full::new(200, 1).unwrap().with_components(&[component]).unwrap();
    assert_near(
        &[model.log_likelihood(&Dataset::from_rows([[3.0; 200]]).unwrap()).unwrap()],
        &[1197.763],
        1e-3,
    );
}

#[test]
fn a_row_far_from_every_component_has_a_score_and_responsibilities() {
    let (model, far) = (unit_normals(&[0.0, 1.0]), column(&[100.0]));
    assert_near(&[model.log_likelihood(&far).unwrap()], &[-4902.112], 1e-3);
    assert_near(model.responsibilities(&far).unwrap().as_slice(), &[0.0, 1.0], 1e-12);
}

#[test]
fn a_collapsed_variance_is_floored_and_reported() {
    let line = Dataset::from_rows((0..9).map(|t| [t, 2 * t])).unwrap();
    for em in [Em::default(), plain_em()] {
        for (mut model, data) in [
            (Full::new(1, 2).unwrap(), &column(&[-1.0, 0.0, 1.0, 7.0, 7.0, 7.0])),
            (Full::new(2, 1).unwrap(), &line),
        ] {
            let report = model.fit(data, &em).unwrap();
            assert!(matches!(report.floors[..], [Floor::Variance { .. }]), "{report}");
            assert!(
                model.components().unwrap().iter().all(|each| each
                    .covariance()
                    .unwrap()
                    .clone()
                    .cholesky()
                    .is_some())
            );
        }
    }
}

#[test]
fn an_empty_component_is_reported_and_stays() {
    let mut model = unit_normals(&[51.0, 5000.0]);
    let report = model.fit(&column(&[50.0, 51.0, 52.0]), &Em::default()).unwrap();
    assert!(matches!(report.floors[..], [Floor::EmptyComponent { component: 1, .. }]), "{report}");
    let components = model.components().unwrap();
    assert_near(
        &[components[0].weight(), components[0].mean().unwrap()[0], components[1].mean().unwrap()[0]],
        &[1.0, 51.0, 5000.0],
        1e-6,
    );
}

#[test]
fn components_beyond_the_distinct_rows_are_empty() {
    let report = Diagonal::new(1, 4).unwrap().fit(&column(&[1.0, 1.0, 5.0]), &Em::default()).unwrap();
    assert_eq!(
        report.floors.iter().filter(|floor| matches!(floor, Floor::EmptyComponent { .. })).count(),
        2,
        "{report}"
    );
}

#[test]
fn weights_count() {
    let data = column(&[0.0, 1.0, 80.0]).with_weights([1.0, 3.0, 0.0]).unwrap();
    assert_near(
        only_component(Diagonal::new(1, 1).unwrap(), &data).mean().unwrap().as_slice(),
        &[0.75],
        1e-12,
    );
}

#[test]
fn a_missing_cell_is_left_out_of_its_column() {
    let data = Dataset::from_rows([[0, 1], [2, 0], [4, 3]])
        .unwrap()
        .with_missing(|row, column| (row, column) == (1, 1))
        .unwrap();
    let component = only_component(Diagonal::new(2, 1).unwrap(), &data);
    assert_near(component.mean().unwrap().as_slice(), &[2.0, 2.0], 1e-6);
    assert_near(component.covariance().unwrap().as_slice(), &[8.0 / 3.0, 0.0, 0.0, 1.0], 1e-6);
}

#[test]
fn a_column_or_a_row_with_nothing_observed_changes_nothing_else() {
    let data = Dataset::from_rows([[0, 1], [2, 0], [4, 3]])
        .unwrap()
        .with_missing(|row, column| row == 1 || column == 1)
        .unwrap();
    let component = only_component(Diagonal::new(2, 1).unwrap(), &data);
    assert_near(component.mean().unwrap().as_slice(), &[2.0, 0.0], 1e-6);
    assert_near(component.covariance().unwrap().as_slice(), &[4.0, 0.0, 0.0, 1.0], 1e-5);
}

#[test]
fn the_weights_of_topics_do_not_depend_on_the_length() {
    let document = |topic: usize, words: u32| {
        if topic < 3 { [words / 2, words / 2, 0, 0] } else { [0, 0, words / 2, words / 2] }
    };
    let data = Dataset::from_rows(
        [10, 100].into_iter().flat_map(|words| (0..4).map(move |topic| document(topic, words))),
    )
    .unwrap();
    let mut model = Topics::new(4, 2).unwrap();
    model.fit(&data, &Em::default()).unwrap();
    assert_near(
        &[model.components().unwrap().iter().map(Component::weight).fold(0.0, f64::max)],
        &[0.75],
        1e-6,
    );
    for total in [10, 100] {
        let shares = model.given_total(total).unwrap().moments().unwrap().hidden();
        assert_near(&[shares.max()], &[0.75], 1e-6);
    }
}

#[test]
fn clusters_a_million_deviations_apart_keep_their_variances() {
    let mut model = Diagonal::new(1, 2).unwrap();
    assert!(
        model.fit(&column(&[-1.0, 1.0, 999_999.0, 1_000_001.0]), &Em::default()).unwrap().floors.is_empty()
    );
    model
        .components()
        .unwrap()
        .iter()
        .for_each(|each| assert_near(each.covariance().unwrap().as_slice(), &[1.0], 1e-3));
}

#[test]
fn a_collapsed_component_does_not_win_the_choice_of_a_size() {
    let data = column(&[-1.3, -0.6, -0.2, 0.1, 0.5, 0.5, 0.5, 1.4, 3.0, 3.0]);
    let chosen =
        efh::select_size(1..=4, |size| Diagonal::new(1, size), &data, &Em::default(), efh::Criterion::Bic)
            .unwrap();
    assert!(chosen.report.floors.is_empty());
    assert!(chosen.scores.iter().any(|(_, bic)| *bic < chosen.model.bic(&data).unwrap()));
}
