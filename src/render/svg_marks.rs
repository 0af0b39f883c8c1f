//! How each series of a chart differs from the others: by colour, and for grey print by shape, dash and hatching.

use crate::host::Mark;
use plotters::style::RGBColor;

/// Okabe and Ito's palette, which stays distinct under colour blindness. Its black is left for ink.
const COLORS: [RGBColor; 7] = [
    RGBColor(0x00, 0x72, 0xb2),
    RGBColor(0xe6, 0x9f, 0x00),
    RGBColor(0x00, 0x9e, 0x73),
    RGBColor(0xcc, 0x79, 0xa7),
    RGBColor(0xd5, 0x5e, 0x00),
    RGBColor(0x56, 0xb4, 0xe9),
    RGBColor(0x77, 0x77, 0x77),
];
const DASHES: [&str; 7] = ["none", "9 4", "2 3", "11 3 2 3", "5 5", "16 4", "7 3 2 3 2 3"];
/// White strokes on a tile of 6 by 6.
const HATCHES: [&str; 7] = ["", "M-1 7L7-1", "M0 3h6", "M-1-1L7 7", "M3 0v6", "M0 3h6M3 0v6", "M2 3h2"];
const SHAPES: [&[(i32, i32)]; 6] = [
    &[(-2, -4), (2, -4), (4, -2), (4, 2), (2, 4), (-2, 4), (-4, 2), (-4, -2)],
    &[(0, -5), (5, 4), (-5, 4)],
    &[(-4, -4), (4, -4), (4, 4), (-4, 4)],
    &[(0, -5), (5, 0), (0, 5), (-5, 0)],
    &[(0, 5), (5, -4), (-5, -4)],
    &[(-5, -5), (0, -2), (5, -5), (2, 0), (5, 5), (0, 2), (-5, 5), (-2, 0)],
];

pub fn rgb(series: usize) -> RGBColor {
    COLORS[series % COLORS.len()]
}

pub fn color(series: usize) -> String {
    let RGBColor(red, green, blue) = rgb(series);
    format!("#{red:02X}{green:02X}{blue:02X}")
}

/// The corners of a series' marker, in pixels from its middle.
pub fn shape(series: usize, scale: f64) -> Vec<(i32, i32)> {
    let scaled = |length: i32| libm::round(f64::from(length) * scale) as i32;
    SHAPES[series % SHAPES.len()].iter().map(|&(x, y)| (scaled(x), scaled(y))).collect()
}

/// Adds what plotters cannot draw: hatching to each coloured rectangle, and dashes to each coloured line.
pub fn textured(svg: &str, has_dashes: bool) -> String {
    let mut tiles = std::collections::BTreeSet::new();
    let mut texture = |line: &str| {
        let of = |attribute: &str| {
            (1..COLORS.len()).find(|&series| line.contains(&format!("{attribute}=\"{}\"", color(series))))
        };
        match () {
            _ if line.starts_with("<rect ")
                && let Some(series) = of("fill") =>
            {
                tiles.insert(series);
                line.replace(&color(series), &format!("url(#hatch{series})"))
            }
            _ if line.starts_with("<polyline ")
                && has_dashes
                && let Some(series) = of("stroke") =>
            {
                line.replacen(' ', &format!(" stroke-dasharray=\"{}\" ", DASHES[series]), 1)
            }
            _ => line.into(),
        }
    };
    let svg: String = svg.lines().map(|line| texture(line) + "\n").collect();
    let tile = |series: usize| {
        format!(
            "<pattern id=\"hatch{series}\" width=\"6\" height=\"6\" patternUnits=\"userSpaceOnUse\">\
             <rect width=\"6\" height=\"6\" fill=\"{}\"/><path d=\"{}\" stroke=\"#fff\"/></pattern>",
            color(series),
            HATCHES[series]
        )
    };
    svg.replacen("</svg>", &(String::from_iter(tiles.into_iter().map(tile)) + "</svg>"), 1)
}

/// A sample of a series, for the legend.
pub fn key(series: usize, mark: Mark, has_dashes: bool) -> String {
    let color = color(series);
    let line = |ink: &str, extra: &str| {
        format!("<polyline points=\"0,7 30,7\" stroke=\"{ink}\" stroke-width=\"2\"{extra}/>\n")
    };
    let corners: Vec<String> = shape(series, 1.0).iter().map(|(x, y)| format!("{},{}", x + 15, y + 7)).collect();
    let marker = format!("<polygon points=\"{}\" fill=\"{color}\"/>\n", corners.join(" "));
    let sample = match mark {
        Mark::Bar | Mark::Box => format!("<rect x=\"8\" width=\"22\" height=\"14\" fill=\"{color}\"/>\n"),
        Mark::Line => line(&color, "") + &marker,
        Mark::Curve => line(&color, ""),
        Mark::Dot => marker,
        Mark::Level | Mark::Upright => line("currentColor", " stroke-dasharray=\"7 5\""),
    };
    textured(
        &format!("<svg class=\"key\" width=\"30\" height=\"14\" aria-hidden=\"true\">\n{sample}</svg>"),
        has_dashes,
    )
    .replace('\n', "")
}
