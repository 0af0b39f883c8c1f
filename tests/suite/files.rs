//! Scripts and data as people save them give the same result as clean ones, or a message that names the cause.

use crate::support::{Run, dice, printed, script};

fn with_file(before: &[&str], bytes: &[u8]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    std::fs::write(&path, bytes).unwrap();
    dice(&[before, &[path.to_str().unwrap()]].concat())
}

fn cards(bytes: impl AsRef<[u8]>) -> Run {
    with_file(&["run", "examples/scratch_card.dice"], bytes.as_ref())
}

fn scores(bytes: impl AsRef<[u8]>) -> Run {
    with_file(&["run", "examples/high_score.dice"], bytes.as_ref())
}

fn as_people_save(text: &str) -> Vec<Vec<u8>> {
    let (marked, windows) = (format!("\u{feff}{text}"), text.replace('\n', "\r\n"));
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    vec![
        utf16(&format!("\u{feff}{windows}"), u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        marked.into(),
        windows.into(),
        text.replace('\n', "\r").into(),
        text.trim_end().into(),
    ]
}

const CARD: &str = "$10000\n$10000\n?\n$1\n$2\n$5\n$10\n$50\n$100\n";

#[test]
fn line_ends_and_encodings_change_nothing() {
    for bytes in as_people_save("let größe = 1 + # one\n  2\nprint(größe, \"é\")\n") {
        assert_eq!(with_file(&["run"], &bytes).success(), "3 é\n");
    }
    as_people_save(CARD).into_iter().for_each(|bytes| assert_eq!(cards(bytes).success(), "$10000\n"));
    as_people_save("Zoë,9\nAl,8\n")
        .into_iter()
        .for_each(|bytes| assert_eq!(scores(bytes).success(), "Zoë won with 9\n"));
}

#[test]
fn older_encodings_are_read_and_other_files_refused() {
    let assumed = scores(b"Al,8\nJos\xe9 M\xfcller,9\n");
    assert_eq!(assumed.err.matches("is not UTF-8, and is read as windows-1252").count(), 1);
    assert_eq!(assumed.success(), "José Müller won with 9\n");
    assert_eq!(
        scores(b"Al;8\n\xc0\xed\xed\xe0 \xcf\xe5\xf2\xf0\xee\xe2\xe0;9\n").success(),
        "Анна Петрова won with 9\n"
    );
    assert_eq!(with_file(&["run"], b"print(\"caf\xe9\")").success(), "café\n");
    scores(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR").fails_with("is not text");
    scores(b"PK\x03\x04\x14\0rest of a workbook").fails_with("spreadsheet");
}

#[test]
fn amounts_are_read_as_typed_or_refused() {
    let code = r#"for t in ["$10 000", " $10,000 ", "$ 10000", "10 000 $", "-$1.50", "−3", "1,234.5", "1/3", "50%", "1e3", "hht", "?"] { print(parse(t)) }"#;
    assert_eq!(printed(1, code), "$10000\n$10000\n$10000\n$10000\n-$1.50\n-3\n1234.5\n1/3\n0.5\n1000\nHHT\n?\n");
    for ambiguous in ["1,5", "1,50", "0,500", "1.234,5", "$1,0000", "1 000,500"] {
        script(&[], &format!("parse(\"{ambiguous}\")")).fails_with("comma");
    }
    for nonsense in ["", "1 2", "1 1/2", "--1", "1/0", "$", "1e", "nan", "1.2.3"] {
        assert_eq!(printed(1, &format!("print(parse(\"{nonsense}\", none))")), "none\n", "{nonsense}");
    }
}

#[test]
fn a_bad_card_is_reported_by_its_line() {
    assert_eq!(cards(format!("\n{}\n \n", CARD.replacen("$10000", " $10,000 \n", 1))).success(), "$10000\n");
    cards(format!("\n{}", CARD.replace("$5\n", "$7\n"))).fails_with("line 7:");
    cards(CARD.replace("$2", "two")).fails_with("line 5:");
    let incomplete = cards(format!("{CARD}\n$1\n$2\n"));
    assert_eq!(incomplete.out, "");
    incomplete.fails_with("line 11:");
}

#[test]
fn scores_come_with_titles_headers_quotes_and_ties() {
    assert_eq!(
        scores("Class 7; spring 2024\n\nName;Score\n;\n\"Lee; Ann\" ; 12\nBo;9\n").success(),
        "Lee; Ann won with 12\n"
    );
    assert_eq!(scores("Results 2024\nname\tscore\nAl\t10\nBo\t9\nCy\t10\n").success(), "Al and Cy tied with 10\n");
    assert_eq!(scores("Al,10\nBo,9\nTotal,19\n").success(), "Al won with 10\n");
    assert_eq!(scores("sep=;\nA, B;1\nC, D;2\n").success(), "C, D won with 2\n");
    scores("Al,10\n\nBo,lots\n").fails_with("line 3:");
    scores("name;score\nAl;5,5\nBo;3\n").fails_with("line 2:");
    scores("Al 99\nBo,10\nCy,20\n").fails_with("line 1:");
    assert_eq!(
        scores("Scores 2024\nAl, \"5\"\n  \"Bo \"\"B, \"\" Lee\", 7\n").success(),
        "Bo \"B, \" Lee won with 7\n"
    );
    scores("Al,absent\nBo,9\n").fails_with("line 1:");
    assert_eq!(scores("Al,5\nBo,9\nClass totals:,14\n").success(), "Bo won with 9\n");
    scores("Al,5\nBo,9\nCy,1\nSumme,15\n").fails_with("line 4:");
    scores("Al,1O0\nBo,9\n").fails_with("line 1:");
    scores("Al;9,5\nBo;8,5\nCy;7\n").fails_with("line 1:");
    scores("Al,10\n\"Bo,99\nCy,3\n").fails_with("line 2 of");
}

#[test]
fn a_mark_that_parse_may_misread_is_named() {
    let read = |content: &str| with_file(&["run", "tests/suite/rows.dice"], content.as_bytes());
    read("sample;grams\nfirst;2,125\n").fails_with("2,125 on line 2");
    read("height;steps\n1,62;980\n1,8;1.250\n").fails_with("1.250 on line 3");
    assert_eq!(read("height,steps\n1.625,\"1,250\"\n").err, "");
}

#[test]
fn the_separator_is_found_and_a_cell_may_span_lines() {
    let read = |content: &str| with_file(&["run", "tests/suite/rows.dice"], content.as_bytes());
    for (content, rows) in [
        ("May 1, 2020;7;a;\nMay 2, 2020;8;\n", "May 1, 2020·7·a· May 2, 2020·8·"),
        ("name,likes\nAl,a;b\nBo,c;d\nCy,e;f\nDi,g;h", "name·likes Al·a;b Bo·c;d Cy·e;f Di·g;h"),
        ("Class 7, May\n\nname;height, m\nAl;1,5\nBo;1,6", "Class 7, May name·height, m Al·1,5 Bo·1,6"),
        ("a\tb\n1,5\t2,5\n", "a·b 1,5·2,5"),
        ("height\n1,75\n1,6\n", "height 1,75 1,6"),
        ("1,75\n2\n", "1,75 2"),
        ("Rolls\nx,y\n1,2\n", "Rolls x·y 1·2"),
        ("name\nLee, Ann\nBo\nCy\n", "name Lee, Ann Bo Cy"),
        ("remark\nfine\ngood\nslow;ok\n", "remark fine good slow;ok"),
        ("a,\"x\nz\" ,1\n\nb,c,2", "a·x\\nz·1 b·c·2"),
    ] {
        let printed = read(content).success().replace("\", \"", "·").replace("\"]\n[\"", " ");
        assert_eq!(printed, format!("[\"{rows}\"]\n"));
    }
    for content in ["a,1\nb,\"x", "a,1\nb,\"x\nc,2\nd,\"y\"\n", "a,1\nb,\"x\nc,2\nd,5\"\n", "a,1\n\"b,2\nc,3\n"] {
        let run = read(content);
        assert!(run.err.contains("line 2 of") && run.err.contains("opens a quote"), "{content}");
    }
}
