//! The marks of a chart. Each series differs from the others by colour, and for grey print by shape, dash and stripes.

use crate::host::Mark;

pub type Point = (f64, f64);

pub const INK: &str = "currentColor";
/// Of a straight line to compare the rest with.
pub const RULED: &str = r#" stroke-width="2" stroke-dasharray="7 5""#;
/// Okabe and Ito's palette, which stays distinct under colour blindness. Its black is left for ink.
const COLORS: [&str; 7] = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#777777"];
const DASHES: [&str; 7] = ["none", "9 4", "2 3", "11 3 2 3", "5 5", "16 4", "7 3 2 3 2 3"];
/// The dashes of a white line as broad as a bar, drawn up it and across it.
const STRIPES: [[&str; 2]; 7] =
    [["", ""], ["1 4", ""], ["", "1 4"], ["1 4", "1 4"], ["3 7", ""], ["", "2 5"], ["2 7", "2 7"]];
const SHAPES: [&[(i32, i32)]; 6] = [
    &[(-2, -4), (2, -4), (4, -2), (4, 2), (2, 4), (-2, 4), (-4, 2), (-4, -2)],
    &[(0, -5), (5, 4), (-5, 4)],
    &[(-4, -4), (4, -4), (4, 4), (-4, 4)],
    &[(0, -5), (5, 0), (0, 5), (-5, 0)],
    &[(0, 5), (5, -4), (-5, -4)],
    &[(-5, -5), (0, -2), (5, -5), (2, 0), (5, 5), (0, 2), (-5, 5), (-2, 0)],
];

pub fn color(series: usize) -> &'static str {
    COLORS[series % COLORS.len()]
}

fn listed(points: impl IntoIterator<Item = Point>) -> String {
    Vec::from_iter(points.into_iter().map(|(x, y)| format!("{x:.1},{y:.1}"))).join(" ")
}

/// `look` is further attributes, each after a space.
pub fn line(points: impl IntoIterator<Item = Point>, ink: &str, look: &str) -> String {
    format!("<polyline points=\"{}\" fill=\"none\" stroke=\"{ink}\"{look}/>\n", listed(points))
}

pub fn stroke(series: usize, has_dashes: bool) -> String {
    format!(r#" stroke-width="2" stroke-dasharray="{}""#, DASHES[if has_dashes { series % DASHES.len() } else { 0 }])
}

pub fn rectangle([(x, y), (far_x, far_y)]: [Point; 2], look: &str, inside: &str) -> String {
    let (width, height, x, y) = ((far_x - x).abs(), (far_y - y).abs(), x.min(far_x), y.min(far_y));
    format!("<rect x=\"{x:.1}\" y=\"{y:.1}\" width=\"{width:.1}\" height=\"{height:.1}\" {look}>{inside}</rect>\n")
}

pub fn bar(series: usize, corners @ [(x, y), (far_x, far_y)]: [Point; 2]) -> String {
    let (across, down) = (x.midpoint(far_x), y.midpoint(far_y));
    let middles = [([(across, y), (across, far_y)], far_x - x), ([(x, down), (far_x, down)], far_y - y)];
    let stripes = middles.into_iter().zip(STRIPES[series % STRIPES.len()]).filter(|(_, dashes)| !dashes.is_empty());
    let stripe = |((ends, breadth), dashes): (([Point; 2], f64), &str)| {
        let look = format!(
            r#" opacity="0.7" stroke-width="{:.1}" stroke-dasharray="{dashes}" stroke-dashoffset="-2""#,
            breadth.abs()
        );
        line(ends, "#fff", &look)
    };
    rectangle(corners, &format!("fill=\"{}\"", color(series)), "") + &String::from_iter(stripes.map(stripe))
}

pub fn marker(series: usize, (x, y): Point, scale: f64, opacity: f64) -> String {
    let corner = |&(across, down): &(i32, i32)| (x + f64::from(across) * scale, y + f64::from(down) * scale);
    let corners = listed(SHAPES[series % SHAPES.len()].iter().map(corner));
    format!("<polygon points=\"{corners}\" fill=\"{}\" opacity=\"{opacity}\"/>\n", color(series))
}

/// A sample of a series, for the legend.
pub fn key(series: usize, mark: Mark, has_dashes: bool) -> String {
    let (ends, marker) = ([(0.0, 7.0), (30.0, 7.0)], marker(series, (15.0, 7.0), 1.0, 1.0));
    let curve = line(ends, color(series), &stroke(series, has_dashes));
    let sample = match mark {
        Mark::Bar | Mark::Box => bar(series, [(8.0, 14.0), (30.0, 0.0)]),
        Mark::Line => curve + &marker,
        Mark::Curve => curve,
        Mark::Dot => marker,
        Mark::Level | Mark::Upright => line(ends, INK, RULED),
    };
    format!("<svg class=\"key\" width=\"30\" height=\"14\" aria-hidden=\"true\">{}</svg>", sample.replace('\n', ""))
}
