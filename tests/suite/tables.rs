//! `read_table` on files as people save them, and tables and their charts in each kind of output.

use crate::support::{ROOT, Run, script};

const SURVEY: &str = r#"table(["name", "height", "steps", "glasses"], [["Zoë", 1.755, 1250, true], ["Ben", 1.8, none, false], ["Cy", 1.62, 12400, false]])"#;

fn read(content: impl AsRef<[u8]>, options: &str) -> Run {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, content).unwrap();
    script(&[], &format!("print(text(read_table({:?}{options})))", file.path()))
}

#[test]
fn one_survey_gives_one_table_however_it_was_saved() {
    let workbook = std::fs::read(format!("{ROOT}/tests/suite/tables/survey.xlsx")).unwrap();
    for (content, options) in [
        ("\u{feff}name,height,steps,glasses\r\nZoë,1.755,\"1,250\",TRUE\r\nBen,1.80,N/A,FALSE\r\nCy,1.62,\"12,400\",FALSE\r\n".as_bytes(), ""),
        (b"Umfrage;;;\r\n;;;\r\nname;height;steps;glasses\r\nZo\xeb;1,755;1.250;WAHR\r\nBen;1,8;;FALSCH\r\nCy;1,62;12.400;FALSCH\r\n;;;\r\n", ", encoding: \"latin1\""),
        ("name;height;steps;glasses\nZoë;1,755;1\u{202f}250;VRAI\nBen;1,8;-;FAUX\nCy;1,62;12\u{a0}400;FAUX".as_bytes(), ""),
        ("\"name\",\"height\",\"steps\",\"glasses\"\n\"Zoë\",\"1.7550\",\"1250\",\"true\"\n\"Ben\",\"1.8\",\"\",\"false\"\n\"Cy\",\"1,62\",\"12400\",\"false\"".as_bytes(), ""),
        ("\"\",\"name\",\"height\",\"steps\",\"glasses\"\n\"1\",\"Zoë\",1.755,1250,TRUE\n\"2\",\"Ben\",1.8,NA,FALSE\n\"3\",\"Cy\",1.62,1.24e+04,FALSE\n".as_bytes(), ""),
        ("\"name\" \"height\" \"steps\" \"glasses\"\n\"1\" \"Zoë\" 1.755 1250 TRUE\n\"2\" \"Ben\" 1.8 NA FALSE\n\"3\" \"Cy\" 1.62 12400 FALSE\n".as_bytes(), ""),
        ("Teacher:\tMs Lee\nDate:\t2026-03-04\n\n\tname\theight\tsteps\tglasses\n\tZoë\t1.755\t1250\tTRUE\n\tBen\t1.8\t\tFALSE\n\tCy\t1.62\t12400\tFALSE\n".as_bytes(), ""),
        ("name,height,steps,glasses\nZoë,1.755,1250,TRUE\nBen,1.8,forgot,FALSE\nCy,1.62,12400,FALSE\nTotal,,13650,\n".as_bytes(), ", missing: \"forgot\", totals: \"skip\""),
        (&workbook, ", sheet: 1"),
    ] {
        let run = read(content, options);
        assert_eq!((run.out.trim_end(), &*run.err), (SURVEY, ""), "{}", String::from_utf8_lossy(content));
    }
    let days = read(&workbook, ", sheet: \"days\", totals: \"skip\"").success();
    assert!(days.contains(r#"[["2026-03-04", 1], ["2026-03-05 08:30:00", 2]]"#), "{days}");
    assert!(read(&workbook, "").err.contains("sheet: \"Class 9\""));
    read(&workbook[..900], "").fails_with("not a workbook");
}

#[test]
fn each_column_is_typed_as_a_whole() {
    for (content, options, table) in [
        (
            "id,cost,share\n007,$1.50,5%\n12,\"$1,200\",12.5%",
            "",
            r#"["id", "cost", "share"], [["007", $1.50, 0.05], ["12", $1200, 0.125]]"#,
        ),
        ("pet,n\nNone,-\nNA,2\nNan,3", "", r#"["pet", "n"], [["None", none], [none, 2], ["Nan", 3]]"#),
        ("Our class survey\nheight\n1,75\n1,6", "", r#"["height"], [[1.75], [1.6]]"#),
        ("town,2024,2025\nAyr,5,6\nEly,7,9", "", r#"["town", "2024", "2025"], [["Ayr", 5, 6], ["Ely", 7, 9]]"#),
        ("a,a,\n1,2,3\n4", "", r#"["a", "a 2", "column 3"], [[1, 2, 3], [4, none, none]]"#),
        ("3\n4", ", header: false", r#"["column 1"], [[3], [4]]"#),
        ("a;b\nx;1.250", ", decimal: \",\"", r#"["a", "b"], [["x", 1250]]"#),
        ("room,n\n7,1\n7b,2", ", text: \"room\"", r#"["room", "n"], [["7", 1], ["7b", 2]]"#),
        ("roll\n1\n2\n3\n6", "", r#"["roll"], [[1], [2], [3], [6]]"#),
        ("rating,n\nlow,5\naverage,7\nhigh,9", "", r#"["rating", "n"], [["low", 5], ["average", 7], ["high", 9]]"#),
        (
            "a,n,b\nA,5,ok\nB,7,-\nC,9,best of all",
            "",
            r#"["a", "n", "b"], [["A", 5, "ok"], ["B", 7, "-"], ["C", 9, "best of all"]]"#,
        ),
        (",times\n1,3\n2,8", "", r#"["column 1", "times"], [[1, 3], [2, 8]]"#),
        ("a;n\nA;-99,0\nB;1,5", ", missing: -99", r#"["a", "n"], [["A", none], ["B", 1.5]]"#),
        ("people\n11 141\n13 156", "", r#"["people"], [[11141], [13156]]"#),
        (
            "a;b;c;d\n1\u{202f}234,50 €;(300);2,5E-03;1.5.2026",
            "",
            r#"["a", "b", "c", "d"], [[1234.5, -300, 0.0025, "1.5.2026"]]"#,
        ),
        (
            "a,b,c\n\"-$1,200.50\",12345678901234567890123,--5",
            "",
            r#"["a", "b", "c"], [[-$1200.50, 12345678901234567890123, "--5"]]"#,
        ),
        (
            "pet,n\nDog,9\nCat,7\nFish,3\nGuinea pig,1",
            "",
            r#"["pet", "n"], [["Dog", 9], ["Cat", 7], ["Fish", 3], ["Guinea pig", 1]]"#,
        ),
        ("name,n\nAl,1\nMax,2", "", r#"["name", "n"], [["Al", 1], ["Max", 2]]"#),
        ("name,n\nAl,2\nBo,9\nMax,2", "", r#"["name", "n"], [["Al", 2], ["Bo", 9], ["Max", 2]]"#),
        ("name,n\nMark,7\nAl,2\nBo,12", "", r#"["name", "n"], [["Mark", 7], ["Al", 2], ["Bo", 12]]"#),
    ] {
        let run = read(content, options);
        assert_eq!((run.out, &*run.err), (format!("table({table})\n"), ""), "{content}");
    }
}

#[test]
fn what_is_doubtful_is_named_with_its_line() {
    for (content, status, words) in [
        ("name,height\nAl,162\n\nBo,tall\nCy,171", 0, ["line 4", "missing: \"tall\""]),
        ("height\nabout 1.6\n1.7\n1.8", 0, ["line 2", "about 1.6"]),
        ("height\n\"\"\n170\n180", 0, ["line 2", "empty"]),
        ("height\n160\n\n170\n180", 0, ["line 3", "empty"]),
        ("name,height\n,cm\nAl,162\nBo,170", 0, ["line 2", "units"]),
        ("name,height\nAl,162\nBo,170\n,\nSource: us,", 0, ["line 5", "footnote"]),
        ("Q1,Q2\nYour class,Height in cm\n8A,152\n8B,167\n8A,150", 0, ["line 2", "questions"]),
        ("name,n\nAl,1\nname,n\nBo,2", 0, ["line 3", "repeats the header"]),
        ("name;n\nAl;1\nBo;2\nSumme;3", 1, ["line 4", "totals: \"skip\""]),
        ("name,n\nAl,1\nBo,2\nAverage,1.5", 1, ["line 4", "totals: \"skip\""]),
        ("name,n\nAl,1\nBo,2\n,3", 1, ["line 4", "unlike the other rows"]),
        ("name\tn\nAl\t1,250\nBo\t2", 1, ["line 2", "decimal:"]),
        ("Al,162\nBo,170\nCy,150", 1, ["line 1", "header: false"]),
        ("name,n\nAl,1\nLee, Bo,2\nCy,3\nDi,4\nEd,5", 1, ["line 3", "more cells"]),
        ("name,n\nAl,1\n\"Bo,2\nCy,3", 1, ["line 3", "quote"]),
    ] {
        let run = read(content, "");
        assert!(run.status == Some(status) && words.iter().all(|word| run.err.contains(word)), "{content}\n{run:?}");
    }
}

/// Each file is refused by its line, with advice that gives the right rows when it is followed.
#[test]
fn the_advice_in_a_refusal_works() {
    const SKIP: &str = "totals: \"skip\"";
    let marks = |above: &str, below: &str| format!("pupil,mark\n{above}A,11\nB,14\nC,6\nD,19\nE,11\n{below}");
    let five = r#"[["A", 11], ["B", 14], ["C", 6], ["D", 19], ["E", 11]]"#;
    for (content, line, advice, rows) in [
        (&*marks("Points Possible,25\n", ""), 2, SKIP, five),
        (&*marks("Weight,0.4\n", ""), 2, SKIP, five),
        (&*marks("", "Std Dev,2.5\n"), 7, SKIP, five),
        (&marks("Full marks,18\n", ""), 2, SKIP, five),
        (&marks("Out of,24\n", ""), 2, SKIP, five),
        (&marks("", "Average,12.2\nHighest,19\nLowest,6"), 7, SKIP, five),
        (&marks("", "Max,19\nMin,6\nStd dev,4.8\nCount,5"), 7, SKIP, five),
        (&marks("Weighting (%),30\n", ""), 2, SKIP, five),
        (&marks("", "Number of pupils,5\nPass mark,8"), 7, SKIP, five),
        (&marks("Grade boundary,12\n", "N,5"), 2, SKIP, five),
        (&marks("", "Streuung,4.76"), 7, SKIP, five),
        (&marks("", ",12"), 7, SKIP, five),
        (&marks("", "Snitt,12.2"), 7, SKIP, five),
        (&marks("", "Mean,12.2\nF,8"), 7, "skip_lines: [7], totals: \"keep\"", r#"["E", 11], ["F", 8]]"#),
        ("a,id,n\nErreichbar,,20\nA,1,11\nB,2,14", 2, SKIP, r#"[["A", 1, 11], ["B", 2, 14]]"#),
        ("c,n\nA,1\nA,3\nMean,2\nB,5\nB,9\nMean,7", 4, SKIP, r#"[["A", 1], ["A", 3], ["B", 5], ["B", 9]]"#),
        ("a,Q1,Q2\nName,Height,Sleep\nA,152,8\nB,167,7", 2, "skip_lines: [2]", r#"[["A", 152, 8], ["B", 167, 7]]"#),
        ("Größe, m\n1,62\n1,75", 2, "separator: \"\"", "[[1.62], [1.75]]"),
        ("age height\n11 141\n 9  99", 2, "separator: \" \"", "[[11, 141], [9, 99]]"),
        ("h,clubs\n1.5,2\n1.6,\"1,3\"", 3, "text: \"clubs\"", r#"[[1.5, "2"], [1.6, "1,3"]]"#),
        ("h,w\n1.5,\"40,5\"\n1.6,52", 2, "decimal: \",\"", "[[1.5, 40.5], [1.6, 52]]"),
        ("a,s\nA,72%\nB,90", 3, "text: \"s\"", r#"[["A", "72%"], ["B", "90"]]"#),
        ("a,c\nA,EU\nB,NA", 3, "text: \"c\"", r#"[["A", "EU"], ["B", "NA"]]"#),
        ("a,c\nA,EU\nB,NA", 3, "missing: \"NA\"", r#"[["A", "EU"], ["B", none]]"#),
    ] {
        let run = read(content, "");
        assert!(run.err.contains(&format!("line {line} of")) && run.err.contains(advice), "{content}\n{run:?}");
        assert_eq!(run.status, Some(1), "{content}");
        let table = read(content, &format!(", {advice}")).success();
        assert!(table.ends_with(&format!("{rows})\n")), "{content}\n{table}");
    }
    let pounds = b"name,pocket money\nAnn,\xa35\nBo,\xa310\n";
    read(pounds, "").fails_with("encoding: \"windows-1252\"");
    assert!(read(pounds, ", encoding: \"windows-1252\"").success().contains(r#"[["Ann", 5], ["Bo", 10]]"#));
    assert!(read(b"a\0\n\x001\0", ", encoding: \"utf-16le\"").success().contains("[[1]]"));
}

#[test]
fn a_workbook_is_refused_by_the_size_that_it_unpacks_to() {
    let mut workbook = std::fs::read(format!("{ROOT}/tests/suite/tables/survey.xlsx")).unwrap();
    // The size of a part stands 24 bytes into its entry in the directory.
    let entry = workbook.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    workbook[entry + 24..entry + 28].copy_from_slice(&1_000_000_000u32.to_le_bytes());
    read(workbook, "").fails_with("too large once it is unpacked");
}

#[test]
fn a_cell_stays_text_in_every_output() {
    let code = "let t = table([\"=a\", \"<b>\"], [[\"@x<script>\", 1/3], [none, 2]]); t; plot(t, title: \"<i>\"); exact { d1 }";
    let report = tempfile::tempdir().unwrap();
    let report = report.path().join("report.html");
    assert_eq!(
        script(&["--format", "csv", "--report", report.to_str().unwrap()], code).success(),
        "'=a,<b>\n'@x<script>,0.33333333333333333\n,2\n\nname,value,probability,fraction,count,low,high\nd1,1,1.0,1,,,\n"
    );
    let page = std::fs::read_to_string(report).unwrap();
    assert!(
        page.contains("<td>@x&lt;script&gt;</td>") && !["<script>", "<b>", "<i>"].iter().any(|tag| page.contains(tag))
    );
    let json = script(&["--format", "json"], code).success();
    let table = r#"{"type":"table","columns":["=a","<b>"],"rows":[["@x<script>",0.3333333333333333],[null,2]],"text":[["@x<script>","1/3"],["none","2"]]}"#;
    assert_eq!(json.lines().next(), Some(table));
}

#[test]
fn a_chart_holds_the_figures_that_the_data_give() {
    for (code, fields) in [
        ("histogram([1, 2, 2.5, 3, 5], bins: [1, 3, 5])", r#""points":[[2.0,3.0],[4.0,2.0]]"#),
        ("histogram(1..6, bins: 3)", r#""points":[[1.5,2.0],[3.5,2.0],[5.5,2.0]]"#),
        ("boxplot([1, 2, 4, 7, 9, 15])", r#""points":[[0.0,1.0],[0.0,2.0],[0.0,5.5],[0.0,9.0],[0.0,15.0]]"#),
        ("plot(counts([1, 3, 3]))", r#""points":[[0.0,1.0],[1.0,0.0],[2.0,2.0]]"#),
        (
            "plot(counts(HHT), order: [T, H])",
            r#""points":[[1.0,2.0],[0.0,1.0]],"mark":"bar"}],"y":"count","categories":["T","H"]"#,
        ),
        ("plot(n => factorial(n), from: 1, to: 3)", r#""points":[[1.0,1.0],[2.0,2.0],[3.0,6.0]]"#),
        ("plot(exact { d6 }, 5, title: \"One die\")", r#""points":[[5.0,0.0]],"mark":"upright"}],"title":"One die""#),
    ] {
        let json = script(&["--format", "json"], code).success();
        assert!(json.contains(fields), "{code}\n{json}");
    }
}
