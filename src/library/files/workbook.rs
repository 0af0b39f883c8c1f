//! The rows of a sheet of an `.xlsx` file, written out as a delimited file would have them.

use super::delimited::Record;
use crate::diagnostic::{Diagnostic, Result, clipped, error, warning};
use crate::library::Context;
use crate::limits;
use crate::value::{Value, format};
use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxError};
use dashu_ratio::RBig;
use std::io::Cursor;

/// Without `sheet`, the first that is not empty.
pub fn records(cx: &mut dyn Context, bytes: &[u8], name: &str, sheet: Option<&Value>) -> Result<Vec<Record>> {
    let mut book = Xlsx::new(Cursor::new(bytes)).map_err(|cause| unreadable(name, cause))?;
    let sheets = book.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let sheets = sheets.filter(|it| sheet.is_some() || it.visible == SheetVisible::Visible);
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
        return rows(cx, &mut book, title, name, usize::MAX);
    }
    let mut filled = Vec::new();
    for title in &sheets {
        filled.extend(rows(cx, &mut book, title, name, 1)?.first().map(|_| title));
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
    rows(cx, &mut book, title, name, usize::MAX)
}

fn unreadable(name: &str, cause: XlsxError) -> Diagnostic {
    error(format!("{name} is not a workbook that can be read"))
        .hint("save it again as \"Excel Workbook (.xlsx)\" or as \"CSV UTF-8\"")
        .note(clipped(&cause.to_string(), 100))
}

/// Cell by cell, as one cell far from the rest would make the whole rectangle too large to hold.
fn rows(
    cx: &mut dyn Context,
    book: &mut Xlsx<Cursor<&[u8]>>,
    sheet: &str,
    name: &str,
    most: usize,
) -> Result<Vec<Record>> {
    let mut reader = book.worksheet_cells_reader(sheet).map_err(|cause| unreadable(name, cause))?;
    let (mut records, mut cells, mut bytes): (Vec<Record>, _, _) = (Vec::new(), 0, 0);
    while let Some(cell) = reader.next_cell().map_err(|cause| unreadable(name, cause))? {
        cx.spend(50)?;
        let (text, (row, column)) = (written(cell.get_value()), cell.get_position());
        if text.is_empty() {
            continue;
        } else if records.last().is_none_or(|last| last.line != row as usize + 1) {
            if records.len() == most {
                break;
            }
            records.push(Record { line: row as usize + 1, cells: Vec::new() });
        }
        let Some(Record { cells: row, .. }) = records.last_mut() else { continue };
        let added = (u64::from(column) + 1).saturating_sub(row.len() as u64);
        (cells, bytes) = (cells + added, bytes + text.len());
        limits::check_items(cells / 2).and(limits::check_text(bytes))?;
        row.resize(row.len() + added as usize, String::new());
        row[column as usize] = text;
    }
    let width = records.iter().map(|record| record.cells.len()).max().unwrap_or(0);
    limits::check_items(width as u64 * records.len() as u64 / 2)?;
    records.iter_mut().for_each(|record| record.cells.resize(width, String::new()));
    Ok(records)
}

fn written(cell: &DataRef) -> String {
    match cell {
        DataRef::Empty => String::new(),
        DataRef::Int(whole) => whole.to_string(),
        DataRef::Float(real) => {
            // A spreadsheet keeps 15 digits. A fourth decimal shows that the point does not group thousands.
            let text = format::significant(&RBig::try_from(*real).unwrap_or_default(), 15);
            if text.split_once('.').is_some_and(|(_, decimals)| decimals.len() == 3 && !text.contains('e')) {
                text + "0"
            } else {
                text
            }
        }
        DataRef::Bool(truth) => truth.to_string(),
        DataRef::SharedString(text) => text.trim().into(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.trim().into(),
        DataRef::Error(fault) => fault.to_string(),
        DataRef::DateTime(moment) if moment.is_duration() || moment.as_f64() < 1.0 => {
            let seconds = libm::round(moment.as_f64().abs() * 86_400.0) as u64;
            let sign = if moment.as_f64() < 0.0 { "-" } else { "" };
            format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
        }
        // Past the year 9999, where a spreadsheet shows no date either.
        DataRef::DateTime(moment) if moment.as_f64() > 2_958_465.0 => "#NUM!".into(),
        DataRef::DateTime(moment) => match moment.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, _) => format!("{year}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, _) => {
                format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
        },
    }
}
