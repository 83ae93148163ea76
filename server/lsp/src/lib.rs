//! The language server. Knows no SQL, git or ranking; it renders what the engine returns.

mod actions;
mod commands;
mod diagnostics;
mod documents;
mod drafts;
mod hover;
mod lenses;
mod lifecycle;
mod marks;
mod places;
mod positions;
mod progress;
mod queue;
mod refresh;
mod reports;
mod server;
mod session;
mod settings;
mod style;
mod symbols;

use std::sync::Arc;
use std::sync::atomic::Ordering;

use postil_engine::Engine;
use tower_lsp::{LspService, Server};

/// For requests, background work and the two streams together.
const MAX_THREADS: usize = 24;

/// Serves on stdin and stdout until the editor says `exit` or goes. False if no `shutdown` came before `exit`.
/// `mcp` describes the co-hosted server, or is null.
pub fn serve(engine: Engine, mcp: serde_json::Value) -> std::io::Result<bool> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .max_blocking_threads(MAX_THREADS)
        .enable_time()
        .build()?;
    let was_abrupt = runtime.block_on(async {
        let (service, socket) = LspService::new(|client| server::Backend::new(engine, client, mcp));
        let service = lifecycle::Supervised::new(service);
        let (exited, was_abrupt) = (Arc::clone(&service.exited), Arc::clone(&service.was_abrupt));
        tokio::select! {
            () = Server::new(tokio::io::stdin(), tokio::io::stdout(), socket).concurrency_level(16).serve(service) => {}
            () = async {
                exited.notified().await;
                // Lets the answer to `shutdown` out, for a client that did not wait for it.
                tokio::time::sleep(std::time::Duration::from_millis(50)).await;
            } => {}
        }
        was_abrupt.load(Ordering::Relaxed)
    });
    // A sync in progress must not outlive the editor. The next one picks up where it stopped.
    runtime.shutdown_background();
    Ok(!was_abrupt)
}
