//! Pictures, read back from their files and compared with values worked out by hand.

#![cfg(feature = "pictures")]

use efh::ErrorKind;
use efh::nalgebra::DMatrix;
use efh::prelude::*;

#[harmonium(visible = Gaussian, hidden = Bernoulli)]
struct Patches;

#[harmonium(visible = MultivariateGaussian, hidden = Mixture)]
struct Full;

#[harmonium(visible = MultivariateGaussian(couple = [x]), hidden = Mixture)]
struct Tied;

#[harmonium(visible = IsotropicGaussian, hidden = Mixture)]
struct Spherical;

#[harmonium(visible = ([Categorical(2); 1], [Gaussian; 2], [Poisson; 1]), hidden = [Mixture; 2])]
struct Mixed;

type Point = (f64, f64);

const ORANGE: [u8; 3] = [255, 176, 0];
const WHITE: [u8; 3] = [255; 3];

fn kind<T>(result: efh::Result<T>) -> Option<ErrorKind> {
    result.err().map(|error| error.kind())
}

/// The rows of pixels.
fn decode(grid: &ImageGrid) -> Vec<Vec<[u8; 3]>> {
    let mut reader = png::Decoder::new(std::io::Cursor::new(grid.to_png().unwrap())).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let width = reader.next_frame(&mut bytes).unwrap().width as usize;
    bytes.as_chunks().0.chunks(width).map(<[_]>::to_vec).collect()
}

/// The cells of images that are one cell high, image by image.
fn strips(grid: ImageGrid) -> Vec<Vec<[u8; 3]>> {
    let rows = decode(&grid.per_row(1).magnification(1));
    rows.iter().skip(1).step_by(2).map(|row| row[1..row.len() - 1].to_vec()).collect()
}

fn greys<const N: usize>(levels: [u8; N]) -> Vec<[u8; 3]> {
    levels.map(|level| [level; 3]).to_vec()
}

#[test]
fn every_pixel_of_a_grid_is_its_cell() {
    let value = |image: usize, cell: usize| (15 * (6 * image + cell)) as u8;
    let rows =
        (0..3).map(|image| (0..6).map(|cell| f64::from(value(image, cell)) - 40.0).collect::<Vec<_>>());
    let data = Dataset::from_rows(rows).unwrap().with_missing(|row, column| (row, column) == (1, 4)).unwrap();
    let pixels = decode(&ImageGrid::rows(&data, 3, 2).per_row(2).magnification(4));
    assert_eq!((pixels[0].len(), pixels.len()), (27, 19));
    for (y, x) in (0..19).flat_map(|y| (0..27).map(move |x| (y, x))) {
        let image = y / 9 * 2 + x / 13;
        let expected = match x % 13 == 0 || y % 9 == 0 || image == 3 {
            true => [96, 104, 120],
            false => match (y % 9 - 1) / 4 * 3 + (x % 13 - 1) / 4 {
                4 if image == 1 => ORANGE,
                cell => [value(image, cell); 3],
            },
        };
        assert_eq!(pixels[y][x], expected, "at ({x}, {y})");
    }
    let usual = decode(&ImageGrid::rows(&data, 3, 2));
    assert!((550..=600).contains(&usual[0].len().max(usual.len())));
}

#[test]
fn any_range_of_values_has_a_scale() {
    let strip = |cells: [f64; 3]| ImageGrid::rows(&Dataset::from_rows([cells]).unwrap(), 3, 1);
    assert_eq!(strips(strip([-1.0, 2.0, 11.0]).range(0.0, 10.0)), [greys([0, 51, 255])]);
    assert_eq!(strips(strip([f64::MIN, 0.0, f64::MAX])), [greys([0, 128, 255])]);
    assert_eq!(strips(strip([0.0, 5e-324, 2.5e-323])), [greys([0, 51, 255])]);
    assert_eq!(strips(strip([1.0; 3])), [greys([255; 3])]);
    assert_eq!(strips(strip([0.0; 3])), [greys([0; 3])]);
    let gaps = Dataset::from_rows([[None::<f64>; 2]]).unwrap();
    assert_eq!(strips(ImageGrid::rows(&gaps, 2, 1)), [[ORANGE; 2]]);
}

#[test]
fn colour_images_come_interleaved_or_in_planes() {
    let grid = ImageGrid::rows(&Dataset::from_rows([[0, 10, 20, 30, 40, 255]]).unwrap(), 2, 1);
    assert_eq!(strips(grid.clone().rgb()), [[[0, 10, 20], [30, 40, 255]]]);
    assert_eq!(strips(grid.planar_rgb()), [[[0, 20, 40], [10, 30, 255]]]);
}

#[test]
fn filters_are_shifts_of_the_mean_on_a_scale_about_zero() {
    // In W, the weight of the nearly constant third pixel is 10⁵ times the largest other.
    let terms = Terms::new().visible("std_dev", [1.0, 2.0, 1e-5]).weights(DMatrix::from_row_slice(
        3,
        2,
        &[-5.0, 0.0, 1.0, -2.0, 5e-5, 0.0],
    ));
    let model = Patches::new(3, 2).unwrap().with_terms(&terms).unwrap();
    let (blue, fifth_red, two_fifths_blue) = ([20, 80, 170], [240, 208, 212], [161, 185, 221]);
    assert_eq!(
        strips(ImageGrid::filters(&model, 3, 1)),
        [[blue, fifth_red, WHITE], [WHITE, two_fifths_blue, WHITE]]
    );
    assert_eq!(strips(ImageGrid::filters(&Patches::new(3, 1).unwrap(), 3, 1)), [[WHITE; 3]]);
}

#[test]
fn a_mixtures_filters_are_its_means() {
    let means = [vec![100.0, 101.0], vec![105.0, 103.0]];
    let components = means.map(|mean| {
        Component::normal(1.0, mean.into(), DMatrix::from_row_slice(2, 2, &[1.0, 0.5, 0.5, 2.0]))
    });
    let model = Full::new(2, 2).unwrap().with_components(&components).unwrap();
    assert_eq!(strips(ImageGrid::filters(&model, 2, 1)), [greys([0, 51]), greys([255, 153])]);
}

#[test]
fn a_grid_refuses_sizes_that_do_not_fit() {
    let data = Dataset::from_rows([[0, 1, 2, 3]]).unwrap();
    for (width, height) in [(3, 1), (0, 4), (0, 0), (usize::MAX, 2), (usize::MAX / 2 + 3, 2)] {
        assert_eq!(kind(ImageGrid::rows(&data, width, height).to_png()), Some(ErrorKind::Shape));
    }
    let grid = || ImageGrid::rows(&data, 2, 2);
    assert_eq!(kind(grid().rgb().to_png()), Some(ErrorKind::Shape));
    let ranges = [(1.0, 1.0), (2.0, 1.0), (f64::NAN, 1.0), (0.0, f64::INFINITY)];
    let ranged = ranges.map(|(low, high)| grid().range(low, high));
    for grid in ranged.into_iter().chain([grid().per_row(0), grid().magnification(0)]) {
        assert_eq!(kind(grid.to_png()), Some(ErrorKind::Setting));
    }
    // 2 × 2,896 + 2 is the first side whose square is past 2²⁵.
    for magnification in [2896, usize::MAX] {
        assert_eq!(kind(grid().magnification(magnification).to_png()), Some(ErrorKind::Limit));
    }
    assert_eq!(decode(&grid().per_row(usize::MAX).magnification(1))[0].len(), 4);
}

fn attribute<'a>(tag: &'a str, name: &str) -> &'a str {
    tag.split_once(&format!(" {name}=\"")).unwrap().1.split('"').next().unwrap()
}

fn tags<'a>(svg: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    svg.split('<').filter(move |tag| tag.starts_with(name))
}

fn texts(svg: &str) -> Vec<&str> {
    tags(svg, "text ").map(|tag| tag.split_once('>').unwrap().1.trim()).collect()
}

/// Each dot's place and colour.
fn dots(svg: &str) -> Vec<(Point, &str)> {
    let number = |tag, name| attribute(tag, name).parse().unwrap();
    tags(svg, "circle").map(|tag| ((number(tag, "cx"), number(tag, "cy")), attribute(tag, "fill"))).collect()
}

/// Each line's points and colour, without the axes and their ticks.
fn lines(svg: &str) -> Vec<(Vec<Point>, &str)> {
    let point =
        |pair: &str| pair.split_once(',').map(|(x, y)| (x.parse().unwrap(), y.parse().unwrap())).unwrap();
    let line =
        |tag| (attribute(tag, "points").split_whitespace().map(point).collect(), attribute(tag, "stroke"));
    tags(svg, "polyline").map(line).filter(|line| line.1 != "#323232").collect()
}

/// Checks the ellipses of two components against their means and their covariances `[xx, xy, yy]`. The data
/// is a row at each mean, and the places of those two dots give the scale.
fn assert_ellipses(ellipses: efh::Result<Ellipses>, means: [Point; 2], covariances: [[f64; 3]; 2]) {
    let svg = ellipses.unwrap().std_devs([1.0, 2.5]).to_svg().unwrap();
    let (dots, lines) = (dots(&svg), lines(&svg));
    assert_eq!((dots.len(), lines.len()), (2, 4));
    assert_ne!(dots[0].1, dots[1].1);
    let (first, second) = (dots[0].0, dots[1].0);
    let scale =
        ((means[1].0 - means[0].0) / (second.0 - first.0), (means[1].1 - means[0].1) / (second.1 - first.1));
    assert!(scale.0 > 0.0 && scale.1 < 0.0);
    for (index, (points, colour)) in lines.iter().enumerate() {
        let ((centre, own), [xx, xy, yy]) = (dots[index / 2], covariances[index / 2]);
        assert_eq!((*colour, points.first()), (own, points.last()));
        let distance =
            |x: f64, y: f64| ((yy * x * x - 2.0 * xy * x * y + xx * y * y) / (xx * yy - xy * xy)).sqrt();
        // Rounding moves a point by up to a unit from its centre, and the scale by less than as much again.
        let tolerance = 2.0 * distance(scale.0, scale.1).max(distance(scale.0, -scale.1));
        assert!(tolerance < 0.04 && points.len() > 100);
        for (x, y) in points {
            let found = distance((x - centre.0) * scale.0, (y - centre.1) * scale.1);
            assert!((found - [1.0, 2.5][index % 2]).abs() < tolerance, "line {index} is at {found}");
        }
    }
}

#[test]
fn ellipses_lie_at_their_mahalanobis_distances() {
    let rows = [[1.0, 0.0, -2.0], [9.0, 3.0, 6.0]];
    let (data, means) = (Dataset::from_rows(rows).unwrap(), [(-2.0, 1.0), (6.0, 9.0)]);
    let components = |covariances: [&DMatrix<f64>; 2]| {
        [0, 1].map(|index| Component::normal(1.0, rows[index].to_vec().into(), covariances[index].clone()))
    };
    let rising = DMatrix::from_row_slice(3, 3, &[2.0, 0.3, 0.9, 0.3, 1.0, 0.1, 0.9, 0.1, 1.0]);
    let falling = DMatrix::from_row_slice(3, 3, &[1.0, 0.0, -1.2, 0.0, 1.0, 0.5, -1.2, 0.5, 4.0]);

    let full = Full::new(3, 2).unwrap().with_components(&components([&rising, &falling])).unwrap();
    assert_ellipses(Ellipses::new(&full, &data, 2, 0), means, [[1.0, 0.9, 2.0], [4.0, -1.2, 1.0]]);

    let tied = Tied::new(3, 2).unwrap().with_components(&components([&rising, &rising])).unwrap();
    assert_ellipses(Ellipses::new(&tied, &data, 2, 0), means, [[1.0, 0.9, 2.0]; 2]);

    let [narrow, wide] = [1.0, 3.0].map(|variance| DMatrix::identity(3, 3) * variance);
    let spherical = Spherical::new(3, 2).unwrap().with_components(&components([&narrow, &wide])).unwrap();
    assert_ellipses(Ellipses::new(&spherical, &data, 2, 0), means, [[1.0, 0.0, 1.0], [3.0, 0.0, 3.0]]);
}

/// A model whose columns have names, and a row at the mean of each component.
fn mixed() -> (Model<Mixed>, Dataset) {
    let data = Dataset::from_rows([[0.0, 1.7e9, 0.0, 4.0], [1.0, 1.7e9 + 20.0, 9.0, 25.0]]).unwrap();
    let data = data.with_names(["kind", "time", "<b>&\"", "visits"]).unwrap();
    let mut model = Mixed::new().unwrap();
    model.fit(&data, &Em::default()).unwrap();
    let components = [
        Component::new(1.0).term("mean", [1.7e9, 0.0]).term("std_dev", [2.0, 1.0]).term("rate", [4.0]),
        Component::new(1.0)
            .term("mean", [1.7e9 + 20.0, 9.0])
            .term("std_dev", [3.0, 2.0])
            .term("rate", [25.0]),
    ];
    let components = components.map(|component| component.term("probability", [0.5, 0.5]));
    (model.with_components(&components).unwrap(), data)
}

#[test]
fn a_mixed_table_has_ellipses_by_name_in_any_order() {
    let (model, data) = mixed();
    let shuffled = data.select_columns([3, 2, 0, 1]).unwrap();
    let (means, covariances) = ([(1.7e9, 4.0), (1.7e9 + 20.0, 25.0)], [[4.0, 0.0, 4.0], [9.0, 0.0, 25.0]]);
    assert_ellipses(Ellipses::new(&model, &shuffled, "time", "visits"), means, covariances);
    let (means, covariances) = ([(1.7e9, 0.0), (1.7e9 + 20.0, 9.0)], [[4.0, 0.0, 1.0], [9.0, 0.0, 4.0]]);
    assert_ellipses(Ellipses::new(&model, &shuffled, 1, 2), means, covariances);

    let svg = Ellipses::new(&model, &data, 1, 2).unwrap().to_svg().unwrap();
    for text in ["time", "&lt;b&gt;&amp;&quot;", "1700000010", "component 1"] {
        assert!(texts(&svg).contains(&text), "{text} is not among {:?}", texts(&svg));
    }
}

#[test]
fn rows_with_gaps_or_no_weight_are_left_out_and_many_are_thinned() {
    let (model, data) = mixed();
    let counts = |data: &Dataset| {
        let svg = Ellipses::new(&model, data, "time", "visits").unwrap().to_svg().unwrap();
        dots(&svg).chunk_by(|a, b| a.1 == b.1).map(<[_]>::len).collect::<Vec<_>>()
    };
    let eight = data.select_rows([0, 1, 0, 1, 0, 1, 0, 1]).unwrap();
    let gaps = eight.with_missing(|row, column| row == column).unwrap();
    assert_eq!(counts(&gaps), [4, 2]);
    assert_eq!(counts(&eight.with_weights([0.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0]).unwrap()), [3, 4]);

    // The rows take turns, so every second one would be a single cluster. A fair coin's 4σ is 141.
    let thinned = counts(&data.select_rows((0..10_000).map(|row| row % 2)).unwrap());
    assert!(thinned[0] + thinned[1] == 5000 && thinned[0].abs_diff(2500) < 141, "{thinned:?}");
}

#[test]
fn ellipses_refuse_what_has_none() {
    let (model, data) = mixed();
    assert_eq!(kind(Ellipses::new(&Patches::new(4, 2).unwrap(), &data, 1, 2)), Some(ErrorKind::Unavailable));
    assert_eq!(kind(Ellipses::new(&model, &data, "time", "kind")), Some(ErrorKind::Unavailable));
    assert_eq!(kind(Ellipses::new(&model, &data, "time", 1)), Some(ErrorKind::Setting));
    assert_eq!(kind(Ellipses::new(&model, &data, "height", 1)), Some(ErrorKind::Shape));
    assert_eq!(kind(Ellipses::new(&model, &data, 1, 4)), Some(ErrorKind::Shape));
    assert_eq!(
        kind(Ellipses::new(&model, &data.select_columns([1, 2]).unwrap(), 1, 2)),
        Some(ErrorKind::Shape)
    );
    let gaps = data.with_missing(|row, column| column == row + 1).unwrap();
    assert_eq!(kind(Ellipses::new(&model, &gaps, 1, 2)), Some(ErrorKind::Value));

    let at = |distance| kind(Ellipses::new(&model, &data, 1, 2).unwrap().std_devs([distance]).to_svg());
    assert_eq!([0.0, -1.0, f64::NAN, f64::INFINITY].map(at), [Some(ErrorKind::Setting); 4]);
    assert_eq!([f64::MAX, 1e300].map(at), [Some(ErrorKind::Value), None]);
}

/// Checks that each dot of one series is where the numbers on the vertical axis say.
fn assert_reads_as(values: &[f64]) {
    let svg = Curves::new().series("y", values.iter().copied().enumerate()).to_svg().unwrap();
    let labels = tags(&svg, "text ").filter(|tag| attribute(tag, "text-anchor") == "end");
    let tick = |tag: &str| -> Point {
        (tag.split_once('>').unwrap().1.trim().parse().unwrap(), attribute(tag, "y").parse().unwrap())
    };
    let ticks: Vec<_> = labels.map(tick).collect();
    assert!((1..=9).contains(&ticks.len()) && ticks.is_sorted_by(|a, b| a.0 < b.0 && a.1 > b.1), "{ticks:?}");
    let (first, last, dots) = (ticks[0], ticks[ticks.len() - 1], dots(&svg));
    assert_eq!(dots.len(), values.len());
    for (value, ((_, y), _)) in values.iter().zip(dots) {
        let share = if *value == first.0 {
            0.0
        } else {
            (value / 2.0 - first.0 / 2.0) / (last.0 / 2.0 - first.0 / 2.0)
        };
        // Half a pixel.
        assert!((first.1 + share * (last.1 - first.1) - y).abs() <= 5.0, "{value:e} at {y} among {ticks:?}");
    }
}

#[test]
fn a_curve_of_any_finite_numbers_agrees_with_its_axis() {
    for exponent in (-320..=305).step_by(5) {
        let unit: f64 = format!("1e{exponent}").parse().unwrap();
        assert_reads_as(&[-0.3 * unit, 1.1 * unit, 7.0 * unit]);
        assert_reads_as(&[unit, unit]);
        assert_reads_as(&[-unit, -unit.next_up()]);
        assert_reads_as(&[unit, unit * (1.0 + 1e-11)]);
    }
    for values in [&[0.0][..], &[3.0, 3.0], &[f64::MIN, f64::MAX], &[f64::MAX], &[0.0, 5e-324], &[0.0, 1.0]] {
        assert_reads_as(values);
    }
}

#[test]
fn a_long_curve_keeps_its_spikes_in_a_small_file() {
    let points = (0..300_000).map(|x| (x, i32::from(x == 123_457) - i32::from(x == 234_567)));
    let svg = Curves::new().series("spikes", points).to_svg().unwrap();
    let mut heights: Vec<_> = lines(&svg)[0].0.iter().map(|point| point.1).collect();
    heights.dedup();
    assert!(heights.len() == 5 && heights[1] < heights[0] && heights[3] > heights[0] && svg.len() < 300_000);
}

#[test]
fn reports_fill_curves_and_a_later_fit_goes_on() {
    let data = Dataset::from_rows([[0.0, 1.0], [1.0, 3.0], [5.0, 2.0], [7.0, 0.0], [6.0, 1.5]]).unwrap();
    let (mut model, mut curves) = (Patches::new(2, 2).unwrap(), Curves::new());
    let mut errors = Vec::new();
    for _ in 0..2 {
        let fitted = model.fit_with(&data, &Cd::default().epochs(3), |report, _| {
            curves.push_report(report);
            errors.push(report.reconstruction_error);
        });
        fitted.unwrap();
    }
    let expected = Curves::new().x_label("epoch").series("reconstruction error", (1..=6).zip(errors));
    assert_eq!(curves.to_svg(), expected.to_svg());

    let (mut curves, mut expected) = (Curves::new(), Curves::new().x_label("step").y_label("log-likelihood"));
    let fitted = Full::new(2, 2).unwrap().fit_with(&data, &Em::default().restarts(2), |report, _| {
        curves.push_em_report(report);
        expected.push(["run 0", "run 1"][report.restart], report.iterations, report.log_likelihood);
    });
    fitted.unwrap();
    assert_eq!(lines(&curves.to_svg().unwrap()).len(), 2);
    assert_eq!(curves.to_svg(), expected.to_svg());
}

#[test]
fn curves_refuse_empty_and_non_finite_series() {
    let good = || Curves::new().series("good", [(0, 1.0)]);
    assert_eq!(kind(Curves::new().to_svg()), Some(ErrorKind::Shape));
    assert_eq!(kind(good().series("empty", [(0, 0); 0]).to_svg()), Some(ErrorKind::Shape));
    for point in [(f64::NAN, 0.0), (0.0, f64::NEG_INFINITY)] {
        let error = good().series("bad", [(0.0, 0.0), point]).to_svg().unwrap_err();
        assert!(
            error.kind() == ErrorKind::Value && error.cause().starts_with("point 1 of the series \"bad\"")
        );
    }
}

#[test]
fn words_stay_text() {
    let words = "</text><b>&\"\0\u{1b}\u{ffff}\né";
    let curves = Curves::new().title(words).x_label(words).y_label(words).series(words, [(0, 0)]);
    let svg = curves.to_svg().unwrap();
    let shown = "&lt;/text&gt;&lt;b&gt;&amp;&quot;\u{fffd}\u{fffd}\u{fffd} é";
    assert_eq!(texts(&svg).into_iter().filter(|text| *text == shown).count(), 4);
    assert!(svg.starts_with(r#"<svg width="640" height="420" "#) && svg.ends_with("</svg>\n"));

    let long = |index: usize| format!("{index}{}", "é".repeat(1000));
    let many = (0..100).fold(Curves::new(), |curves, index| curves.series(&long(index), [(index, 0)]));
    let svg = many.to_svg().unwrap();
    assert!(texts(&svg).contains(&"and 82 more") && texts(&svg).contains(&&*format!("0{}…", "é".repeat(26))));
}

#[test]
fn a_file_holds_what_its_name_says_or_is_left_alone() {
    let (folder, (model, data)) = (tempfile::tempdir().unwrap(), mixed());
    let path = |name: &str| folder.path().join(name);
    let (grid, curves) = (ImageGrid::rows(&data, 2, 2), Curves::new().series("y", [(0, 1)]));
    let ellipses = Ellipses::new(&model, &data, 1, 2).unwrap();
    for name in ["a.jpg", "a", "png", "a.svg.gz"] {
        let results = [grid.save(path(name)), curves.save(path(name)), ellipses.save(path(name))];
        assert_eq!(results.map(kind), [Some(ErrorKind::Format); 3]);
    }
    assert_eq!(
        [grid.save(path("a.svg")), curves.save(path("a.png"))].map(kind),
        [Some(ErrorKind::Format); 2]
    );
    assert_eq!(kind(grid.save(path("absent/a.png"))), Some(ErrorKind::Io));
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);

    grid.save(path("a.PNG")).unwrap();
    ellipses.save(path("a.svg")).unwrap();
    assert_eq!(Curves::new().save(path("a.svg")).unwrap_err().file(), Some(&*path("a.svg")));
    assert_eq!(std::fs::read(path("a.PNG")).unwrap(), grid.to_png().unwrap());
    assert_eq!(std::fs::read_to_string(path("a.svg")).unwrap(), ellipses.to_svg().unwrap());
}
