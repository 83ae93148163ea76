//! The language server. Knows no SQL, git or ranking; it renders what the engine returns.

mod actions;
mod commands;
mod diagnostics;
mod documents;
mod drafts;
mod hover;
mod lenses;
mod lifecycle;
mod markdown;
mod marks;
mod positions;
mod progress;
mod refresh;
mod reports;
mod server;
mod session;
mod settings;
mod symbols;

use std::sync::Arc;

use postil_engine::Engine;
use tokio::sync::Notify;
use tower_lsp::{LspService, Server};

/// Serves on stdin and stdout until the editor says `exit` or goes.
/// `mcp` describes the co-hosted server, or is null.
pub fn serve(engine: Engine, mcp: serde_json::Value) -> std::io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    runtime.block_on(async {
        let (service, socket) = LspService::new(|client| server::Backend::new(engine, client, mcp));
        let exited = Arc::new(Notify::new());
        let service = lifecycle::Supervised { inner: service, exited: Arc::clone(&exited) };
        tokio::select! {
            () = Server::new(tokio::io::stdin(), tokio::io::stdout(), socket).concurrency_level(16).serve(service) => {}
            () = async {
                exited.notified().await;
                // Lets the answer to `shutdown` out, for a client that did not wait for it.
                tokio::time::sleep(std::time::Duration::from_millis(50)).await;
            } => {}
        }
    });
    // A sync in progress must not outlive the editor. The next one picks up where it stopped.
    runtime.shutdown_background();
    Ok(())
}
