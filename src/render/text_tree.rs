//! Draws a probability tree in characters: sideways, as on a board, or as an outline where that is too wide.

use super::tree::{conclusion, leaf_label};
use super::wording::chance;
use super::{Style, pad_right, paint, wrapped};
use crate::host::{Ending, Node, Tree};
use unicode_width::UnicodeWidthStr;

/// One line: the rails and shared branches, the part that belongs to its leaf alone, and that leaf.
struct Line<'t> {
    shared: String,
    own: String,
    leaf: Option<&'t Node>,
}

fn branch_label(node: &Node) -> String {
    format!("{} ({})", node.label, chance(&node.chance))
}

pub fn lines(tree: &Tree, style: Style) -> Vec<String> {
    let mut widths = Vec::new();
    measure(&tree.root, 0, &mut widths, style);
    let mut drawn = finish(&sideways(&tree.root, &widths, style), Style { has_color: false, ..style });
    let is_too_wide = drawn.iter().any(|line| line.width() >= style.width());
    drawn = finish(&if is_too_wide { outline(&tree.root, style) } else { sideways(&tree.root, &widths, style) }, style);
    let title = style.paint(paint::BOLD, &style.fit(&tree.title, style.width() - 2));
    let conclusion = conclusion(tree)
        .into_iter()
        .flat_map(|line| wrapped(&style.signs(&line).replace('×', style.pick("×", "*")), style.width() - 2));
    [title].into_iter().chain(drawn).chain(conclusion).map(|line| format!(" {line}")).collect()
}

/// The widest label at each level.
fn measure(node: &Node, level: usize, widths: &mut Vec<usize>, style: Style) {
    for branch in node.branches() {
        widths.resize(widths.len().max(level + 1), 0);
        widths[level] = widths[level].max(style.signs(&branch_label(branch)).width());
        measure(branch, level + 1, widths, style);
    }
}

fn sideways<'t>(node: &'t Node, widths: &[usize], style: Style) -> Vec<Line<'t>> {
    let (all, mut lines) = (node.branches(), Vec::new());
    for (index, branch) in all.iter().enumerate() {
        let (is_first, is_last) = (index == 0, index + 1 == all.len());
        let joint = style.pick(["├", "└", "┬", "─"], ["+", "`", "+", "-"])[2 * is_first as usize + is_last as usize];
        let text = format!("{joint} {} ", pad_right(&style.signs(&branch_label(branch)), widths[0]));
        let rail = pad_right(if is_last { "" } else { style.pick("│", "|") }, text.width());
        let below = sideways(branch, &widths[1..], style);
        let is_single = below.len() == 1;
        lines.extend(below.into_iter().enumerate().map(|(row, line)| match row {
            0 if is_single => Line {
                shared: joint.into(),
                own: format!("{}{}{}", &text[joint.len()..], line.shared, line.own),
                ..line
            },
            0 => Line { shared: format!("{text}{}", line.shared), ..line },
            _ => Line { shared: format!("{rail}{}", line.shared), ..line },
        }));
    }
    if all.is_empty() { vec![Line { shared: String::new(), own: String::new(), leaf: Some(node) }] } else { lines }
}

fn outline<'t>(node: &'t Node, style: Style) -> Vec<Line<'t>> {
    let (all, mut lines) = (node.branches(), Vec::new());
    for (index, branch) in all.iter().enumerate() {
        let is_last = index + 1 == all.len();
        let (joint, rail) = style.pick([("├", "│ "), ("└", "  ")], [("+", "| "), ("`", "  ")])[is_last as usize];
        let leaf = branch.branches().is_empty().then_some(branch);
        lines.push(Line { shared: joint.into(), own: format!(" {} ", style.signs(&branch_label(branch))), leaf });
        lines.extend(
            outline(branch, style).into_iter().map(|line| Line { shared: format!("{rail}{}", line.shared), ..line }),
        );
    }
    lines
}

/// Adds each leaf's value and probability, lined up.
fn finish(lines: &[Line], style: Style) -> Vec<String> {
    let leaves = || lines.iter().filter_map(|line| Some((line, line.leaf?)));
    let start = leaves().map(|(line, _)| line.shared.width() + line.own.width()).max().unwrap_or(0);
    let value_width = leaves().map(|(_, leaf)| style.signs(&leaf_label(leaf)).width()).max().unwrap_or(0);
    let line = |line: &Line| {
        let Some(leaf) = line.leaf else { return format!("{}{}", line.shared, line.own) };
        let (own, value) = (
            pad_right(&line.own, start - line.shared.width()),
            pad_right(&style.signs(&leaf_label(leaf)), value_width),
        );
        let (arrow, probability) = (style.signs("→"), chance(&leaf.probability));
        let rest = match leaf.ending {
            Ending::Rejected => style.paint(paint::STRUCK, &format!("{own}{arrow} {value}  {probability}")),
            Ending::Cut => format!("{own}{}", style.paint(paint::DIM, &format!("{arrow} {value}  {probability}"))),
            _ => format!("{own}{arrow} {}  {probability}", style.paint(paint::BOLD, &value)),
        };
        format!("{}{rest}", line.shared)
    };
    lines.iter().map(line).collect()
}
