//! Speaks the protocol to `dice lsp`, byte by byte and with no library of the server's.

use crate::support::{DICE, command, files};
use serde_json::{Value as Json, json};
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};

const URI: &str = "untitled:script";

struct Editor {
    server: Child,
    replies: BufReader<ChildStdout>,
    capabilities: Json,
}

impl Editor {
    fn start() -> Editor {
        let mut server = command(DICE).arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap());
        let mut editor = Editor { server, replies, capabilities: Json::Null };
        editor.capabilities =
            editor.request("initialize", json!({"capabilities": {}}))["result"]["capabilities"].take();
        editor.notify("initialized", json!({}));
        editor
    }

    fn write(&mut self, body: &str) {
        write!(self.server.stdin.as_ref().unwrap(), "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    }

    fn read_until(&mut self, is_wanted: impl Fn(&Json) -> bool) -> Json {
        loop {
            let mut header = String::new();
            (0..2).for_each(|_| assert_ne!(self.replies.read_line(&mut header).unwrap(), 0, "the server has ended"));
            let mut body = vec![0; header.trim().strip_prefix("Content-Length: ").unwrap().parse().unwrap()];
            self.replies.read_exact(&mut body).unwrap();
            let message = serde_json::from_slice(&body).unwrap();
            if is_wanted(&message) {
                return message;
            }
        }
    }

    fn notify(&mut self, method: &str, params: Json) {
        self.write(&json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    fn request(&mut self, method: &str, params: Json) -> Json {
        self.write(&json!({"jsonrpc": "2.0", "id": 7, "method": method, "params": params}).to_string());
        self.read_until(|message| message["id"] == 7)
    }

    fn problems(&mut self, uri: &str) -> Json {
        self.read_until(|message| message["params"]["uri"] == uri)["params"]["diagnostics"].take()
    }

    fn open(&mut self, uri: &str, text: &str) -> Json {
        let document = json!({"uri": uri, "languageId": "dice", "version": 1, "text": text});
        self.notify("textDocument/didOpen", json!({"textDocument": document}));
        self.problems(uri)
    }

    fn ask(&mut self, uri: &str, method: &str, line: usize, character: usize) -> Json {
        let params = json!({"textDocument": {"uri": uri}, "position": {"line": line, "character": character}});
        let mut reply = self.request(&format!("textDocument/{method}"), params);
        assert!(reply["error"].is_null(), "{reply}");
        reply["result"].take()
    }

    /// Asks at the `|`.
    fn at(&mut self, method: &str, text: &str) -> Json {
        self.open(URI, &text.replace('|', ""));
        let before = text.split('|').next().unwrap();
        self.ask(URI, method, before.matches('\n').count(), before.rsplit('\n').next().unwrap().encode_utf16().count())
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        self.server.wait().unwrap();
    }
}

fn range(line: usize, from: usize, to: usize) -> Json {
    json!({"start": {"line": line, "character": from}, "end": {"line": line, "character": to}})
}

#[test]
fn problems_follow_the_text_in_utf_16() {
    let mut editor = Editor::start();
    let found = editor.open(URI, "# 🎲\r\nprint(\"🎲é\", shufle([1]))\r\n");
    assert_eq!((&found[0]["range"], &found[0]["severity"]), (&range(1, 13, 19), &json!(1)));
    assert_eq!(found[0]["message"], "`shufle` is not defined\ndid you mean `shuffle`?");
    let change =
        json!({"textDocument": {"uri": URI, "version": 2}, "contentChanges": [{"text": "while true { print(1) }"}]});
    editor.notify("textDocument/didChange", change);
    assert_eq!(editor.problems(URI), json!([]));
    assert_eq!(editor.open(URI, "\u{feff}nope")[0]["range"], range(0, 1, 5));
    assert_eq!(editor.request("textDocument/rename", json!({}))["error"]["code"], -32601);
    assert_eq!(editor.request("shutdown", Json::Null).get("result"), Some(&Json::Null));
    editor.notify("exit", Json::Null);
    assert!(editor.server.wait().unwrap().success());
}

#[test]
fn a_name_leads_to_its_own_declaration() {
    let mut editor = Editor::start();
    for (text, expected) in [
        ("let 𝑥 = 1\nprint(\"🎲\", 𝑥|)", range(0, 4, 6)),
        ("let x = 1\nfn f(x) { |x }", range(1, 5, 6)),
        ("let x = 1\nfn f(y) { |x }", range(0, 4, 5)),
        ("fn f(n) { P(d6 > |n) }", range(0, 5, 6)),
        ("{ let n = 0; |n += 1 }", range(0, 6, 7)),
        ("[1].|sum()\nfn sum(xs) { 0 }", range(1, 3, 6)),
        ("die a = d6\nprint(|a,", range(0, 4, 5)),
        ("let x = 1; \"|x\"", Json::Null),
        ("|sum([1])", Json::Null),
    ] {
        assert_eq!(editor.at("definition", text)["range"], expected, "{text}");
    }
}

#[test]
fn help_comes_for_built_ins_and_own_functions() {
    let mut editor = Editor::start();
    let mut hover = |text| editor.at("hover", text)["contents"]["value"].to_string();
    assert!(hover("\"🎲\"; shu|ffle([1])").contains("shuffle(xs)") && hover("4d6|kh3").contains("explode"));
    assert!(hover("# Twice as much.\nfn max(x) { 2 * x }\nm|ax(1)").contains("max(x)\\n```\\nTwice as much."));
    let own = editor.at("signatureHelp", "fn f(𝑥,\n  b) { b }\nf([1, 2], |");
    assert_eq!((&own["signatures"][0]["label"], &own["activeParameter"]), (&json!("f(𝑥, b)"), &json!(1)));
    assert_eq!(own["signatures"][0]["parameters"], json!([{"label": [2, 4]}, {"label": [6, 7]}]));
    assert_eq!(editor.at("signatureHelp", "[1, 2].draw(|)")["activeParameter"], 1);
    let offered = editor.at("completion", "let shuffled = 1\nprint(\"🎲\", shuf|");
    assert_eq!([0, 1, 2].map(|index| offered[index]["label"].as_str()), [Some("shuffle"), Some("shuffled"), None]);
}

#[test]
fn highlights_count_from_one_piece_to_the_next() {
    let mut editor = Editor::start();
    let legend = editor.capabilities["semanticTokensProvider"]["legend"]["tokenTypes"].clone();
    let kind = |name: &str| legend.as_array().unwrap().iter().position(|own| own == name).unwrap();
    let expected = [[0, 0, 3, kind("keyword"), 0], [0, 9, 4, kind("string"), 0], [2, 1, 3, kind("type"), 0]];
    assert_eq!(editor.at("semanticTokens/full", "let 𝑥 = \"🎲\"\n\n 2d6|")["data"], json!(expected.concat()));
}

#[test]
#[cfg(unix)]
fn a_used_file_counts_as_it_is_on_the_screen() {
    let (mut editor, folder) = (Editor::start(), tempfile::tempdir().unwrap());
    std::fs::write(folder.path().join("my é.dice"), "\nfn half(x) { x / 2 }").unwrap();
    let [main, used] = ["main", "my%20%C3%A9"].map(|name| format!("file://{}/{name}.dice", folder.path().display()));
    assert_eq!(editor.open(&main, "use \"my é.dice\"\nhalf(1)"), json!([]));
    assert_eq!(editor.ask(&main, "definition", 1, 1), json!({"uri": used, "range": range(1, 3, 7)}));
    editor.notify("textDocument/didOpen", json!({"textDocument": {"uri": used, "version": 1, "text": "\n\nnope"}}));
    let found = editor.problems(&main);
    assert!(found[0]["range"] == range(0, 0, 15) && found[0]["message"].to_string().contains("line 3 of"), "{found}");
    assert!(editor.open(&main, "use \".\"").to_string().contains("not a file"));
}

#[test]
fn any_text_and_any_place_get_an_answer() {
    let mut editor = Editor::start();
    editor.write(r#"{"jsonrpc": "2.0", "method": "textDocument/didOpen", "params": "\ud83c"}"#);
    let scripts = files("tests/scripts", "dice").into_iter().step_by(7).map(|path| std::fs::read(path).unwrap());
    let cut =
        scripts.enumerate().map(|(n, bytes)| String::from_utf8_lossy(&bytes[..bytes.len() * (n % 5 + 1) / 5]).into());
    let awkward =
        ["", "\0\r\u{2028}🎲", "\"{", "use \"", "use \"\0\"", "f(,,)", "é(", "(", "x“a”.(", "_"].map(String::from);
    for text in awkward.into_iter().chain(["(".repeat(5_000), "1+".repeat(11_000) + "1"]).chain(cut) {
        assert!(editor.open(URI, &text).is_array());
        for method in ["completion", "hover", "signatureHelp", "definition", "semanticTokens/full"] {
            for (line, character) in [(0, 0), (0, 1), (1, 6), (text.lines().count() / 2, 9), (9_999, 9_999)] {
                editor.ask(URI, method, line, character);
            }
        }
    }
}
