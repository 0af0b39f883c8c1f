//! Draws a probability tree as SVG, from left to right. Chances stand in brackets, as `1 1/3` reads as one number.

use super::escaped;
use super::tree::leaf_label;
use super::wording::chance;
use crate::host::{Ending, Node};
use std::fmt::Write;
use unicode_width::UnicodeWidthStr;

const ROW: f64 = 36.0;
/// The width of a character of the tree's fixed-width font.
const CHARACTER: f64 = 7.9;
/// The slanted part of a branch.
const FORK: f64 = 26.0;

struct Drawing {
    svg: String,
    /// Where each level starts, and after the last where the leaves do.
    columns: Vec<f64>,
    value_width: f64,
    rows: f64,
}

fn width(text: &str) -> f64 {
    text.width() as f64 * CHARACTER
}

pub fn tree(root: &Node) -> String {
    let (mut columns, mut level) = (vec![8.0], vec![root]);
    loop {
        level = level.iter().flat_map(|node| node.branches()).collect();
        let widest = level.iter().map(|node| width(&node.label) + width(&chance(&node.chance))).reduce(f64::max);
        let Some(widest) = widest else { break };
        columns.push(columns[columns.len() - 1] + FORK + widest + 5.0 * CHARACTER);
    }
    let widest =
        |text: fn(&Node) -> String| root.leaves().into_iter().map(|leaf| width(&text(leaf))).fold(0.0, f64::max);
    let value_width = widest(leaf_label) + 3.0 * CHARACTER;
    let width = columns[columns.len() - 1] + value_width + widest(|leaf| chance(&leaf.probability)) + 40.0;
    let mut drawing = Drawing { svg: String::new(), columns, value_width, rows: 0.0 };
    drawing.node(root, 0);
    let height = drawing.rows * ROW + 12.0;
    format!(
        r#"<svg class="tree" width="{width:.0}" height="{height}" viewBox="0 0 {width:.0} {height}" role="img">{}</svg>"#,
        drawing.svg
    )
}

fn class(node: &Node) -> &'static str {
    match node.ending {
        _ if node.leaves().iter().all(|leaf| matches!(leaf.ending, Ending::Rejected)) => "rejected",
        Ending::Cut => "cut",
        _ => "kept",
    }
}

impl Drawing {
    /// Draws what follows a node, and gives the height at which the node stands.
    fn node(&mut self, node: &Node, level: usize) -> f64 {
        let (start, end) = (self.columns[level], self.columns[self.columns.len() - 1]);
        if node.branches().is_empty() {
            self.rows += 1.0;
            let (y, value, probability) =
                (self.rows * ROW - 6.0, escaped(&leaf_label(node)), chance(&node.probability));
            let _ = write!(
                self.svg,
                r#"<g class="{}"><path d="M{start:.0} {y}H{end:.0}"/><text class="leaf" x="{:.0}" y="{baseline}">{value}</text><text x="{:.0}" y="{baseline}">({probability})</text></g>"#,
                class(node),
                end + 8.0,
                end + 8.0 + self.value_width,
                baseline = y + 4.0,
            );
            return y;
        }
        let heights: Vec<f64> = node.branches().iter().map(|branch| self.node(branch, level + 1)).collect();
        let (middle, bend, next) =
            (heights[0].midpoint(heights[heights.len() - 1]), start + FORK, self.columns[level + 1]);
        for (branch, y) in node.branches().iter().zip(heights) {
            let _ = write!(
                self.svg,
                r#"<g class="{}"><path d="M{start:.0} {middle}L{bend:.0} {y}H{next:.0}"/><text x="{:.0}" y="{}">{} <tspan class="chance">({})</tspan></text></g>"#,
                class(branch),
                bend + 4.0,
                y - 6.0,
                escaped(&branch.label),
                chance(&branch.chance),
            );
        }
        let _ = write!(self.svg, r#"<circle cx="{start:.0}" cy="{middle}" r="3"/>"#);
        middle
    }
}
