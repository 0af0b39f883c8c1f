//! `dice lsp`: the language server's conversation. It reads the files that a script uses, and never runs one.

mod document;

use super::stopping::Status;
use super::streams;
use document::{Document, TOKEN_TYPES};
use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value as Json, json};
use std::collections::BTreeMap;
use std::io;
use std::sync::mpsc;

/// The protocol's number for sending the whole of a script at each change.
const WHOLE_TEXTS: u8 = 1;

/// By URI, as the editor spells it.
type Documents = BTreeMap<String, Document>;

pub fn run() -> Status {
    let (sender, messages) = mpsc::channel();
    std::thread::spawn(move || {
        while let Some(read) = Message::read(&mut io::stdin().lock()).transpose() {
            match read {
                Ok(message) => drop(sender.send(message)),
                // Half of a surrogate pair spoils one message, and need not end the conversation.
                Err(cause) if cause.kind() == io::ErrorKind::InvalidData => streams::to_stderr("unreadable message\n"),
                Err(_) => return,
            }
        }
    });
    let (mut documents, mut status) = (Documents::new(), Status::Failure);
    // Problems wait for a pause, so that a burst of keys costs one analysis.
    while let Ok(message) = messages.try_recv().or_else(|_| {
        documents.values().filter(|it| !it.is_published.replace(true)).for_each(|it| publish(it.problems(&documents)));
        messages.recv()
    }) {
        match message {
            Message::Request(request) => {
                if request.method == "shutdown" {
                    status = Status::Success;
                }
                send(answer(request, &documents));
            }
            Message::Notification(notice) if notice.method == "exit" => break,
            Message::Notification(notice) => take_note(&notice, &mut documents),
            Message::Response(_) => {}
        }
    }
    status
}

/// An editor that has gone closes our input too, which ends the loop.
fn send(message: impl Into<Message>) {
    let _ = message.into().write(&mut io::stdout().lock());
}

fn publish(problems: Json) {
    send(Notification::new("textDocument/publishDiagnostics".into(), problems));
}

fn take_note(Notification { method, params }: &Notification, documents: &mut Documents) {
    let named = &params["textDocument"];
    let latest = params["contentChanges"].as_array().and_then(|changes| changes.last()).unwrap_or(named);
    match (&**method, named["uri"].as_str(), latest["text"].as_str()) {
        ("textDocument/didOpen" | "textDocument/didChange", Some(uri), Some(text)) => {
            documents.insert(uri.into(), Document::new(uri, named["version"].as_i64(), text));
        }
        ("textDocument/didClose", Some(uri), _) => {
            documents.remove(uri);
            publish(json!({"uri": uri, "diagnostics": []}));
        }
        ("workspace/didChangeWatchedFiles", ..) => {}
        _ => return,
    }
    documents.values_mut().for_each(Document::forget_other_files);
}

fn answer(Request { id, method, params }: Request, documents: &Documents) -> Response {
    let question: fn(&Document, usize, &Documents) -> Option<Json> = match &*method {
        "initialize" => return Response::new_ok(id, introduction()),
        "shutdown" => return Response::new_ok(id, ()),
        "textDocument/completion" => Document::completions,
        "textDocument/hover" => Document::hover,
        "textDocument/signatureHelp" => Document::signatures,
        "textDocument/definition" => Document::definition,
        "textDocument/semanticTokens/full" => |document, _, _| Some(document.highlights()),
        _ => return Response::new_err(id, ErrorCode::MethodNotFound as i32, format!("there is no `{method}`")),
    };
    let position = &params["position"];
    let document = params["textDocument"]["uri"].as_str().and_then(|uri| documents.get(uri));
    Response::new_ok(id, document.and_then(|document| question(document, document.offset(position), documents)))
}

fn introduction() -> Json {
    let legend = json!({"tokenTypes": TOKEN_TYPES.map(|(_, name)| name), "tokenModifiers": []});
    let capabilities = json!({
        "textDocumentSync": WHOLE_TEXTS,
        "completionProvider": {},
        "hoverProvider": true,
        "signatureHelpProvider": {"triggerCharacters": ["(", ","]},
        "definitionProvider": true,
        "semanticTokensProvider": {"legend": legend, "full": true},
    });
    json!({"capabilities": capabilities, "serverInfo": {"name": "dice", "version": env!("CARGO_PKG_VERSION")}})
}
