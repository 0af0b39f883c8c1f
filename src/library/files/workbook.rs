//! The rows of a sheet of an `.xlsx` file, as its user sees them.

use super::delimited::Record;
use crate::diagnostic::{Diagnostic, Result, clipped, error, warning};
use crate::library::Context;
use crate::limits;
use crate::value::{Value, format};
use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};
use std::io::{Cursor, read_to_string};

/// Without `sheet`, the first that is not empty.
pub fn records(cx: &mut dyn Context, bytes: &[u8], name: &str, sheet: Option<&Value>) -> Result<Vec<Record>> {
    // The archive refuses a part that outgrows the size that it declares.
    let mut parts = zip::ZipArchive::new(Cursor::new(bytes)).map_err(|cause| unreadable(name, cause))?;
    let sizes = (0..parts.len()).map(|part| parts.by_index_raw(part).map_or(0, |part| part.size()));
    if sizes.fold(0, u64::saturating_add) > limits::WORKBOOK_BYTES {
        return Err(error(format!("{name} is too large once it is unpacked"))
            .hint("save the sheet that you need as \"CSV UTF-8\"")
            .note("the limit for a workbook is 250 MB unpacked"));
    }
    // Merged cells are found only by parsing a sheet again, which most workbooks can be spared.
    let has_merged = (0..parts.len()).any(|part| {
        parts
            .by_index(part)
            .ok()
            .and_then(|part| read_to_string(part).ok())
            .is_some_and(|xml| xml.contains("mergeCell"))
    });
    let mut book = Xlsx::new(Cursor::new(bytes)).map_err(|cause| unreadable(name, cause))?;
    let sheets = book.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    // A hidden sheet has no number, but can be named.
    let sheets =
        sheets.filter(|it| sheet.is_some_and(|sheet| sheet.as_text().is_some()) || it.visible == SheetVisible::Visible);
    let sheets: Vec<String> = sheets.map(|sheet| sheet.name.clone()).collect();
    let listed = sheets.iter().take(20).map(|sheet| format!("{:?}", clipped(sheet, 40))).collect::<Vec<_>>().join(", ");
    if let Some(wanted) = sheet {
        let is_wanted = |(title, number): &(&String, i64)| {
            wanted
                .as_text()
                .map_or(*wanted == Value::Int(*number), |wanted| wanted.to_lowercase() == title.to_lowercase())
        };
        let (title, _) = sheets.iter().zip(1..).find(is_wanted).ok_or_else(|| {
            error(format!("{name} has no sheet {}", format::brief(wanted))).note(format!("its sheets are {listed}"))
        })?;
        return whole_sheet(cx, &mut book, title, name, has_merged);
    }
    let mut filled = Vec::new();
    for title in &sheets {
        filled.extend(rows(cx, &mut book, title, name, 1)?.0.first().map(|_| title));
    }
    let Some(title) = filled.first() else { return Ok(Vec::new()) };
    if filled.len() > 1 {
        let doubt = warning(format!("{name} has several sheets, and this reads the first"));
        cx.warn(
            doubt
                .hint(format!("choose one, as in `sheet: {:?}`", clipped(title, 40)))
                .note(format!("they are {listed}")),
        )?;
    }
    whole_sheet(cx, &mut book, title, name, has_merged)
}

fn unreadable(name: &str, cause: impl ToString) -> Diagnostic {
    error(format!("{name} is not a workbook that can be read"))
        .hint("save it again as \"Excel Workbook (.xlsx)\" or as \"CSV UTF-8\"")
        .note(clipped(&cause.to_string(), 100))
}

type Book<'b> = Xlsx<Cursor<&'b [u8]>>;

/// A cell that is merged over several rows stands in each of them.
fn whole_sheet(
    cx: &mut dyn Context,
    book: &mut Book,
    sheet: &str,
    name: &str,
    has_merged: bool,
) -> Result<Vec<Record>> {
    let ((mut records, has_blanks), mut copied) = (rows(cx, book, sheet, name, usize::MAX)?, 0);
    let width = records.iter().map(|record| record.cells.len()).max().unwrap_or(0);
    limits::check_items(width as u64 * records.len() as u64 / 2)?;
    for record in &mut records {
        record.cells.resize(width, String::new());
        record.are_stored.resize(width, false);
    }
    let all_merged = if has_merged { book.merge_cells_by_sheet_name(sheet) } else { Ok(Vec::new()) };
    for merged in all_merged.map_err(|cause| unreadable(name, cause))? {
        let (line, column) = (merged.start.0 as usize + 1, merged.start.1 as usize);
        let start = records.partition_point(|record| record.line < line);
        let Some((top, below)) =
            records[start..].split_first_mut().filter(|(top, _)| top.line == line && column < width)
        else {
            continue;
        };
        for record in below.iter_mut().take_while(|record| record.line <= merged.end.0 as usize + 1) {
            copied += top.cells[column].len();
            cx.spend(50).and(limits::check_text(copied))?;
            (record.cells[column], record.are_stored[column]) = (top.cells[column].clone(), top.are_stored[column]);
        }
    }
    let mut reader = book.worksheet_cells_reader(sheet).map_err(|cause| unreadable(name, cause))?;
    while has_blanks
        && let Some(cell) = reader.next_cell_with_formula_metadata().map_err(|cause| unreadable(name, cause))?
    {
        cx.spend(50)?;
        if cell.formula.is_some() && cell.value == DataRef::Empty {
            return Err(error(format!(
                "line {} of {name} has a formula whose value was never worked out",
                cell.pos.0 as usize + 1
            ))
            .hint("open the workbook in a spreadsheet program, and save it again"));
        }
    }
    Ok(records)
}

/// Cell by cell, as one cell far from the rest would make the whole rectangle too large to hold. Also says whether
/// some cell has no value, as such a one may hold a formula.
fn rows(cx: &mut dyn Context, book: &mut Book, sheet: &str, name: &str, most: usize) -> Result<(Vec<Record>, bool)> {
    let mut reader = book.worksheet_cells_reader(sheet).map_err(|cause| unreadable(name, cause))?;
    let formats = reader.styles().iter().map(|style| style.number_format.as_ref());
    // In quotes or after a backslash, the sign is only shown and scales nothing.
    let are_percent = Vec::from_iter(formats.map(|it| {
        it.is_some_and(|it| {
            it.format_code.contains("0%") || it.format_code.contains(" %") && !it.format_code.contains('"')
        })
    }));
    let (mut records, mut cells, mut bytes, mut has_blanks): (Vec<Record>, _, _, _) = (Vec::new(), 0, 0, false);
    while let Some((cell, style)) = reader.next_cell_with_style_id().map_err(|cause| unreadable(name, cause))? {
        cx.spend(50)?;
        let (value, (row, column)) = (cell.get_value(), cell.get_position());
        let (text, line, column) =
            (written(value, are_percent.get(style) == Some(&true)), row as usize + 1, column as usize);
        has_blanks |= *value == DataRef::Empty;
        if text.is_empty() {
            continue;
        } else if records.last().is_none_or(|last| last.line != line) {
            if records.len() == most {
                break;
            }
            records.push(Record { line, ..Record::default() });
        }
        let Some(record) = records.last_mut() else { continue };
        let width = record.cells.len().max(column.saturating_add(1));
        (cells, bytes) = (cells + (width - record.cells.len()) as u64, bytes + text.len());
        limits::check_items(cells / 2).and(limits::check_text(bytes))?;
        record.cells.resize(width, String::new());
        record.are_stored.resize(width, false);
        (record.cells[column], record.are_stored[column]) =
            (text, matches!(value, DataRef::Int(_) | DataRef::Float(_)));
    }
    Ok((records, has_blanks))
}

fn written(cell: &DataRef, is_percent: bool) -> String {
    // A spreadsheet keeps 15 digits.
    let rounded = |real: f64| {
        let shortest = real.to_string();
        if shortest.len() <= 15 { shortest } else { format!("{real:.14e}").parse().unwrap_or(real).to_string() }
    };
    let clock = |millis: u64| {
        let (seconds, part) = (millis / 1000, format!(".{:03}", millis % 1000));
        let part = if part == ".000" { "" } else { part.strip_suffix('0').unwrap_or(&part) };
        format!("{:02}:{:02}:{:02}{part}", seconds / 3600, seconds / 60 % 60, seconds % 60)
    };
    match cell {
        DataRef::Empty => String::new(),
        DataRef::Int(whole) => whole.to_string(),
        DataRef::Float(real) if is_percent => format!("{}%", rounded(100.0 * real)),
        DataRef::Float(real) => rounded(*real),
        DataRef::Bool(truth) => truth.to_string(),
        DataRef::SharedString(text) => text.trim().into(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.trim().into(),
        DataRef::Error(fault) => fault.to_string(),
        DataRef::DateTime(moment) if moment.is_duration() || moment.as_f64() < 1.0 => {
            let sign = if moment.as_f64() < 0.0 { "-" } else { "" };
            format!("{sign}{}", clock(libm::round(moment.as_f64().abs() * 86_400_000.0) as u64))
        }
        // Past the year 9999, where a spreadsheet shows no date either.
        DataRef::DateTime(moment) if moment.as_f64() > 2_958_465.0 => "#NUM!".into(),
        DataRef::DateTime(moment) => {
            let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
            match ((u64::from(hour) * 60 + u64::from(minute)) * 60 + u64::from(second)) * 1000 + u64::from(milli) {
                0 => format!("{year}-{month:02}-{day:02}"),
                millis => format!("{year}-{month:02}-{day:02} {}", clock(millis)),
            }
        }
    }
}
