//! An editor, as the language server sees one.

use serde_json::{Value, json};
use url::Url;

use super::{Peer, Project, each};

pub(crate) struct Editor {
    pub peer: Peer,
    pub uri: String,
    version: u32,
}

pub(crate) fn uri(project: &Project, name: &str) -> String {
    Url::from_file_path(project.path(name)).unwrap().into()
}

pub(crate) fn range(line: u32, from: u32, to: u32) -> Value {
    json!({"start": {"line": line, "character": from}, "end": {"line": line, "character": to}})
}

impl Editor {
    pub(crate) fn start(project: &Project, encodings: &[&str]) -> Self {
        let mut peer = Peer::start(project, "lsp");
        let capabilities = json!({"general": {"positionEncodings": encodings}, "workspace": {"codeLens": {"refreshSupport": true}},
            "textDocument": {"hover": {"contentFormat": ["markdown"]}}, "window": {"showDocument": {"support": true}}});
        let answer = peer.request("initialize", json!({"capabilities": capabilities}));
        assert_eq!(answer["capabilities"]["positionEncoding"], *encodings.first().unwrap_or(&"utf-16"));
        peer.notify("initialized", json!({}));
        Self { peer, uri: String::new(), version: 0 }
    }

    /// With more of the handshake given.
    pub(crate) fn with(project: &Project, command: &str, handshake: Value, name: &str) -> Self {
        let mut editor = Self { peer: Peer::start(project, command), uri: String::new(), version: 0 };
        editor.peer.request("initialize", handshake);
        editor.peer.notify("initialized", json!({}));
        editor.open(&uri(project, name), &project.read(name));
        editor
    }

    #[track_caller]
    pub(crate) fn command(&mut self, name: &str, arguments: Value) -> Value {
        self.peer.request(
            "workspace/executeCommand",
            json!({"command": format!("postil.{name}"), "arguments": arguments}),
        )
    }

    pub(crate) fn actions(&mut self, line: u32, context: Value) -> Value {
        let mut context = context;
        context["diagnostics"] = json!([]);
        self.peer.request(
            "textDocument/codeAction",
            json!({"textDocument": {"uri": self.uri}, "range": range(line, 1, 1), "context": context}),
        )
    }

    /// Runs the action whose title has these words, once there is one.
    #[track_caller]
    pub(crate) fn act(&mut self, line: u32, words: &str) -> Value {
        let mut found = None;
        super::eventually(words, || {
            found = self
                .actions(line, json!({}))
                .as_array()
                .unwrap()
                .iter()
                .find(|action| action["title"].as_str().unwrap().contains(words))
                .cloned();
            found.is_some()
        });
        self.peer.request("workspace/executeCommand", found.unwrap()["command"].clone())
    }

    pub(crate) fn shown_file(&mut self) -> std::path::PathBuf {
        Url::parse(self.peer.wait_for("window/showDocument", |_| true)["uri"].as_str().unwrap())
            .unwrap()
            .to_file_path()
            .unwrap()
    }

    pub(crate) fn on(project: &Project, name: &str) -> Self {
        let mut editor = Self::start(project, &[]);
        editor.open(&uri(project, name), &project.read(name));
        editor
    }

    pub(crate) fn open(&mut self, uri: &str, text: &str) {
        self.uri = uri.into();
        self.peer.notify("textDocument/didOpen", json!({"textDocument": {"uri": uri, "languageId": "python", "version": self.version, "text": text}}));
    }

    pub(crate) fn change(&mut self, range: Value, text: &str) {
        self.version += 1;
        let document = json!({"uri": self.uri, "version": self.version});
        self.peer.notify(
            "textDocument/didChange",
            json!({"textDocument": document, "contentChanges": [{"range": range, "text": text}]}),
        );
    }

    pub(crate) fn hover_at(&mut self, line: u32, character: u32) -> Value {
        self.peer.request(
            "textDocument/hover",
            json!({"textDocument": {"uri": self.uri}, "position": {"line": line, "character": character}}),
        )
    }

    pub(crate) fn hover(&mut self, line: u32) -> String {
        self.hover_at(line, 5)["contents"]["value"].as_str().unwrap_or_default().to_owned()
    }

    pub(crate) fn raw_lenses(&mut self) -> Vec<Value> {
        self.peer
            .request("textDocument/codeLens", json!({"textDocument": {"uri": self.uri}}))
            .as_array()
            .cloned()
            .unwrap_or_default()
    }

    /// Each as `line: title`.
    pub(crate) fn lenses(&mut self) -> Vec<String> {
        self.raw_lenses()
            .iter()
            .map(|lens| {
                format!("{}: {}", lens["range"]["start"]["line"], lens["command"]["title"].as_str().unwrap())
            })
            .collect()
    }

    /// Waits until the latest text has diagnostics with these codes.
    #[track_caller]
    pub(crate) fn diagnostics(&mut self, codes: &[&str]) -> Value {
        let version = self.version;
        let is_wanted =
            |params: &Value| params["version"] == version && each(&params["diagnostics"], "code") == codes;
        self.peer.wait_for("textDocument/publishDiagnostics", is_wanted)["diagnostics"].clone()
    }
}
