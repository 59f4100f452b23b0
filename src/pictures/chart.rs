//! Dots and lines between two axes, with their words, as SVG.

use efh_runtime::Result;
use plotters::coord::Shift;
use plotters::coord::ranged1d::Ranged;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::axis::Axis;
use super::{colours, undrawable};

pub(super) type Point = (f64, f64);

/// plotters rounds to whole units, so a pixel is this many of them and curves stay smooth.
pub(super) const PIXEL: i32 = 10;
const WIDTH: i32 = 640 * PIXEL;
const HEIGHT: i32 = 420 * PIXEL;

/// plotters gives a font 1.24 times the size that it has in the SVG.
pub(super) const SMALL: i32 = 15 * PIXEL;
const LARGE: i32 = 20 * PIXEL;

/// About the width of a small character, and the height of a line of the legend.
pub(super) const CHARACTER: i32 = 7 * PIXEL;
pub(super) const LINE: i32 = 19 * PIXEL;

const LEGEND_LINES: usize = 18;
const LONGEST_NAME: usize = 28;
const LONGEST_TITLE: usize = 64;

pub(super) const INK: RGBColor = RGBColor(50, 50, 50);

#[derive(Clone, Debug, Default)]
pub(super) struct Words {
    pub title: Option<String>,
    pub x_label: Option<String>,
    pub y_label: Option<String>,
}

/// What has one colour and one line in the legend.
pub(super) struct Group {
    pub name: String,
    pub dots: Vec<Point>,
    pub lines: Vec<Vec<Point>>,
}

/// There is at least one point, and all are finite.
pub(super) fn draw(words: &Words, groups: &[Group], dot_opacity: f64) -> Result<String> {
    svg((WIDTH, HEIGHT), |area| fill(area, words, groups, dot_opacity))
}

/// The text of a white picture of this size, once `draw` has filled it.
pub(super) fn svg((width, height): (i32, i32), draw: impl FnOnce(&Area<'_>) -> Drawn<()>) -> Result<String> {
    let mut svg = String::new();
    let area = SVGBackend::with_string(&mut svg, (width as u32, height as u32)).into_drawing_area();
    area.fill(&WHITE).and_then(|()| draw(&area)).and_then(|()| area.present()).map_err(undrawable)?;
    drop(area);
    let size = |unit| format!(r#"width="{}" height="{}""#, width / unit, height / unit);
    Ok(svg.replacen(&size(1), &size(PIXEL), 1))
}

pub(super) type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub(super) type Drawn<T> = std::result::Result<T, DrawingAreaErrorKind<std::io::Error>>;

fn fill(area: &Area<'_>, words: &Words, groups: &[Group], dot_opacity: f64) -> Drawn<()> {
    let points = groups.iter().flat_map(|group| group.dots.iter().chain(group.lines.iter().flatten()));
    let (x, y) = (Axis::covering(points.clone().map(|at| at.0)), Axis::covering(points.map(|at| at.1)));
    let top = if words.title.is_some() { 40 * PIXEL } else { 14 * PIXEL };
    if let Some(title) = &words.title {
        let style = font(LARGE).pos(Pos::new(HPos::Center, VPos::Center));
        area.draw_text(&printable(title, LONGEST_TITLE), &style, (WIDTH / 2, top / 2))?;
    }
    let x_label_width = (x.label_length() as i32 + 2) * CHARACTER;
    let right = legend(area, groups, top)?.max(x_label_width / 2);
    let left = y.label_length() as i32 * CHARACTER + 38 * PIXEL;

    let mut chart = ChartBuilder::on(area)
        .margin(8 * PIXEL)
        .margin_top(top)
        .margin_right(right)
        .x_label_area_size(42 * PIXEL)
        .y_label_area_size(left)
        .build_cartesian_2d(x.clone(), y)?;
    let [x_label, y_label] = [&words.x_label, &words.y_label]
        .map(|label| printable(label.as_deref().unwrap_or(""), LONGEST_TITLE));
    chart
        .configure_mesh()
        .x_labels(((WIDTH - left - right) / x_label_width).max(2) as usize)
        .max_light_lines(0)
        .bold_line_style(RGBColor(232, 232, 232).stroke_width(PIXEL as u32))
        .axis_style(INK.stroke_width(PIXEL as u32))
        .set_all_tick_mark_size(4 * PIXEL)
        .label_style(font(SMALL))
        .x_desc(x_label)
        .y_desc(y_label)
        .draw()?;

    for (index, group) in groups.iter().enumerate() {
        let style = colour(index).mix(dot_opacity).filled();
        chart.draw_series(group.dots.iter().map(|&dot| Circle::new(dot, 5 * PIXEL / 2, style)))?;
    }
    for (index, group) in groups.iter().enumerate() {
        chart
            .draw_series(group.lines.iter().map(|line| PathElement::new(visible(line, &x), stroke(index))))?;
    }
    Ok(())
}

/// Names the groups at the right, where that hides nothing, and returns the width that it took.
fn legend(area: &Area<'_>, groups: &[Group], top: i32) -> Drawn<i32> {
    let mut names: Vec<_> =
        groups.iter().take(LEGEND_LINES).map(|group| printable(&group.name, LONGEST_NAME)).collect();
    if groups.len() > LEGEND_LINES {
        names.push(format!("and {} more", groups.len() - LEGEND_LINES));
    }
    let width =
        names.iter().map(|name| name.chars().count() as i32).max().unwrap_or(0) * CHARACTER + 52 * PIXEL;
    let (left, style) = (WIDTH - width + 14 * PIXEL, font(SMALL).pos(Pos::new(HPos::Left, VPos::Center)));
    for (index, name) in names.iter().enumerate() {
        let y = top + index as i32 * LINE + LINE / 2;
        if index < LEGEND_LINES {
            let swatch = [(left, y - 2 * PIXEL), (left + 14 * PIXEL, y + 2 * PIXEL)];
            area.draw(&Rectangle::new(swatch, colour(index).filled()))?;
        }
        area.draw_text(name, &style, (left + 20 * PIXEL, y))?;
    }
    Ok(width)
}

/// Of each run of points within one unit of x, the ends and the extremes: the others would not show.
fn visible(line: &[Point], x: &Axis) -> Vec<Point> {
    let runs = line.chunk_by(|a, b| x.map(&a.0, (0, WIDTH)) == x.map(&b.0, (0, WIDTH)));
    let kept = runs.flat_map(|run| {
        let by_y = |a: &usize, b: &usize| run[*a].1.total_cmp(&run[*b].1);
        let (lowest, highest) = ((0..run.len()).min_by(by_y), (0..run.len()).max_by(by_y));
        let mut kept: Vec<_> = [0, run.len() - 1].into_iter().chain(lowest).chain(highest).collect();
        kept.sort_unstable();
        kept.dedup();
        kept.into_iter().map(|index| run[index])
    });
    kept.collect()
}

/// plotters escapes markup, but passes on the characters that XML forbids.
pub(super) fn printable(text: &str, longest: usize) -> String {
    let allowed = |character: char| match character {
        '\t' | '\n' | '\r' => ' ',
        '\u{fffe}' | '\u{ffff}' => char::REPLACEMENT_CHARACTER,
        _ if character.is_control() => char::REPLACEMENT_CHARACTER,
        _ => character,
    };
    match text.chars().nth(longest) {
        Some(_) => text.chars().take(longest - 1).map(allowed).chain(['…']).collect(),
        None => text.chars().map(allowed).collect(),
    }
}

/// Small text, centred on a line.
pub(super) fn write(area: &Area<'_>, text: &str, side: HPos, at: (i32, i32)) -> Drawn<()> {
    area.draw_text(text, &font(SMALL).pos(Pos::new(side, VPos::Center)), at)
}

pub(super) fn font(size: i32) -> TextStyle<'static> {
    ("sans-serif", size).into_font().color(&INK)
}

pub(super) fn colour(index: usize) -> RGBColor {
    let [red, green, blue] = colours::of_series(index);
    RGBColor(red, green, blue)
}

fn stroke(index: usize) -> ShapeStyle {
    colour(index).stroke_width(8 * PIXEL as u32 / 5)
}
