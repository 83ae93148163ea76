//! The protocol's methods.

use std::path::Path;
use std::sync::Arc;

use postil_engine::{Engine, Limits, Repo};
use serde_json::Value;
use tower_lsp::jsonrpc::{self, Result};
use tower_lsp::lsp_types::*;
use tower_lsp::{Client, LanguageServer};

use crate::documents::{Document, file_of};
use crate::places::Place;
use crate::session::Session;
use crate::settings::Settings;
use crate::{actions, commands, drafts, hover, lenses, queue, refresh, symbols};

/// The protocol's `RequestFailed`.
const REQUEST_FAILED: i64 = -32803;

pub(crate) struct Backend(Arc<Session>);

impl Backend {
    pub(crate) fn new(engine: Engine, client: Client, mcp: Value) -> Self {
        Self(Arc::new(Session::new(engine, client, mcp)))
    }

    /// Settings that cannot be read leave the earlier ones in place.
    async fn configure(&self, sent: &Value, is_first: bool) {
        match Settings::read(sent) {
            Ok(new) if is_first => *self.0.settings() = new,
            Ok(new) => {
                let mut own = self.0.settings();
                *own = Settings { command_links: own.command_links, notifications: own.notifications, ..new };
            }
            Err(error) => {
                self.0
                    .tell(MessageType::WARNING, &format!("the editor's settings were not applied: {error}"))
                    .await
            }
        }
    }

    #[tracing::instrument(level = "debug", skip_all)]
    async fn lenses(&self, uri: &Url) -> Option<Vec<CodeLens>> {
        let document = self.0.document(uri)?;
        let marks = self.0.current_marks(&document).await?;
        Some(lenses::lenses(&marks, &document, &self.0.settings().lenses, self.0.encoding()))
    }
}

// tower-lsp overlaps handlers at their first `await`, so each one that changes a document does so before any.
#[tower_lsp::async_trait]
impl LanguageServer for Backend {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        self.0.capabilities.get_or_init(|| params.capabilities);
        self.0.editor.get_or_init(|| params.client_info.map(|client| client.name).unwrap_or_default());
        let folders =
            params.workspace_folders.into_iter().flatten().map(|folder| folder.uri).chain(params.root_uri);
        let mut folders: Vec<_> = folders.filter_map(|uri| file_of(&uri)).collect();
        folders.dedup();
        self.0.engine.set_workspace(folders);
        self.configure(&params.initialization_options.unwrap_or_default(), true).await;
        let sync = TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(TextDocumentSyncKind::INCREMENTAL),
            save: Some(true.into()),
            ..Default::default()
        };
        let folders = WorkspaceFoldersServerCapabilities {
            supported: Some(true),
            change_notifications: Some(OneOf::Left(true)),
        };
        Ok(InitializeResult {
            server_info: Some(ServerInfo {
                name: "postil".into(),
                version: Some(env!("CARGO_PKG_VERSION").into()),
            }),
            capabilities: ServerCapabilities {
                position_encoding: Some(self.0.encoding().kind()),
                text_document_sync: Some(sync.into()),
                hover_provider: Some(true.into()),
                code_lens_provider: Some(CodeLensOptions { resolve_provider: Some(false) }),
                // Helix asks only the first server that offers hints, so they are offered where they can be refreshed, or are wanted.
                inlay_hint_provider: (self
                    .0
                    .can(|client| client.workspace.as_ref()?.inlay_hint.as_ref()?.refresh_support)
                    || self.0.settings().inlay_hints)
                    .then_some(OneOf::Left(true)),
                code_action_provider: Some(
                    CodeActionOptions {
                        code_action_kinds: Some(vec![CodeActionKind::QUICKFIX, actions::OWN_KIND]),
                        ..Default::default()
                    }
                    .into(),
                ),
                workspace_symbol_provider: Some(OneOf::Left(true)),
                execute_command_provider: Some(ExecuteCommandOptions {
                    commands: commands::ALL.iter().map(|&name| name.into()).collect(),
                    ..Default::default()
                }),
                workspace: Some(WorkspaceServerCapabilities {
                    workspace_folders: Some(folders),
                    file_operations: None,
                }),
                ..ServerCapabilities::default()
            },
        })
    }

    async fn initialized(&self, _: InitializedParams) {
        tokio::spawn(refresh::watch(Arc::clone(&self.0)));
        if let Some(url) = self.0.mcp["url"].as_str() {
            self.0
                .client
                .log_message(
                    MessageType::INFO,
                    format!("MCP is served at {url}; its bearer token is in {}", self.0.mcp["token_file"]),
                )
                .await;
        }
    }

    async fn shutdown(&self) -> Result<()> {
        // A note may have been saved with the same keystroke that quit.
        drafts::collect(&self.0).await;
        Ok(())
    }

    async fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
        let mut sent = params.settings;
        if sent.is_null() && self.0.can(|client| client.workspace.as_ref()?.configuration) {
            let asked = self
                .0
                .client
                .configuration(vec![ConfigurationItem { scope_uri: None, section: Some("postil".into()) }])
                .await;
            sent = asked.ok().and_then(|mut answers| answers.pop()).unwrap_or_default();
        }
        if !sent.is_null() {
            self.configure(&sent, false).await;
            refresh::changed(&self.0, Path::new(""));
        }
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        let mut folders = self.0.engine.workspace();
        folders.retain(|folder| {
            params.event.removed.iter().all(|gone| file_of(&gone.uri).as_ref() != Some(folder))
        });
        folders.extend(params.event.added.iter().filter_map(|folder| file_of(&folder.uri)));
        self.0.engine.set_workspace(folders);
        self.0.wake.notify_one();
    }

    async fn did_change_watched_files(&self, _: DidChangeWatchedFilesParams) {
        self.0.wake.notify_one();
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        let TextDocumentItem { uri, text, version, .. } = params.text_document;
        // A commit message or one of our scratch files is no part of the project.
        let Some(file) = file_of(&uri).filter(|file| !file.iter().any(|part| part == ".git")) else { return };
        let document = Document {
            uri,
            file: file.clone(),
            text: text.into(),
            version,
            used: std::time::Instant::now(),
            outdated: Default::default(),
        };
        self.0.engine.set_buffer(&file, Arc::clone(&document.text));
        self.0.documents().insert(file.clone(), document);
        self.0.wake.notify_one();
        queue::add(&self.0, [file]);
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        let Some(mut document) = self.0.document(&params.text_document.uri) else { return };
        document.apply(params.content_changes, params.text_document.version, self.0.encoding());
        self.0.engine.set_buffer(&document.file, Arc::clone(&document.text));
        self.0.documents().insert(document.file.clone(), document.clone());
        tokio::spawn(refresh::after_typing(Arc::clone(&self.0), document));
    }

    async fn did_save(&self, params: DidSaveTextDocumentParams) {
        self.0.wake.notify_one();
        let marks = file_of(&params.text_document.uri).and_then(|file| self.0.marks().get(&file).cloned());
        marks.iter().for_each(|marks| refresh::notify(&self.0, &marks.root));
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.0.wake.notify_one();
        let Some(document) = self.0.document(&params.text_document.uri) else { return };
        self.0.documents().remove(&document.file);
        document.outdated.cancel();
        self.0.marks().remove(&document.file);
        self.0.engine.close_buffer(&document.file);
        self.0.client.publish_diagnostics(document.uri, Vec::new(), None).await;
    }

    #[tracing::instrument(level = "debug", skip_all)]
    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        let TextDocumentPositionParams { text_document, position } = params.text_document_position_params;
        let Some(place) = Place::of(&text_document.uri).filter(|_| self.0.settings().hover) else {
            return Ok(None);
        };
        let open = self.0.document(&text_document.uri).map(|document| document.text);
        if open.is_none() && place.revision.is_none() {
            return Ok(None);
        }
        queue::note_use(&self.0, &place.file);
        let (style, has_command_links) = (self.0.hover_style(), self.0.settings().command_links);
        let asked = hover::Asked {
            uri: text_document.uri,
            position,
            encoding: self.0.encoding(),
            style,
            has_command_links,
        };
        let file = place.file.clone();
        let answer =
            move |repo: &mut Repo| place.ask(repo, |repo| hover::hover(repo, &place.file, open, &asked));
        Ok(self.0.ask_within(file, Limits::within(hover::TIMEOUT), answer).await.flatten())
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        Ok(self.lenses(&params.text_document.uri).await)
    }

    async fn inlay_hint(&self, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        if !self.0.settings().inlay_hints {
            return Ok(Some(Vec::new()));
        }
        Ok(self.lenses(&params.text_document.uri).await.map(|found| lenses::hints(found, params.range)))
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        let marks = file_of(&params.text_document.uri).and_then(|file| self.0.marks().get(&file).cloned());
        Ok(Some(marks.map(|marks| actions::actions(&marks, &params)).unwrap_or_default()))
    }

    async fn symbol(&self, params: WorkspaceSymbolParams) -> Result<Option<Vec<SymbolInformation>>> {
        Ok(Some(symbols::notes(&self.0, &params.query).await))
    }

    #[tracing::instrument(level = "debug", skip_all)]
    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        let failed = |error: postil_engine::Error| jsonrpc::Error {
            code: jsonrpc::ErrorCode::ServerError(REQUEST_FAILED),
            message: postil_engine::text::line(&error.explain(), 500).into(),
            data: None,
        };
        commands::run(&self.0, params.command, &params.arguments).await.map(Some).map_err(failed)
    }
}
