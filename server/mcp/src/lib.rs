//! The tools that coding agents call. Knows no SQL, git or ranking; it renders what the engine returns.

mod arguments;
mod http;
mod render;
mod roots;
mod schema;
mod server;
mod tools;

use std::path::PathBuf;

use postil_engine::Engine;
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

pub use crate::http::{Endpoint, cohost};

/// Serves on stdin and stdout until the client goes. `folder` is where to look for a repository first.
pub fn serve(engine: Engine, folder: PathBuf) -> std::io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let outcome = runtime.block_on(async {
        match server::Server::new(engine, folder).serve(rmcp::transport::stdio()).await {
            Ok(running) => running.waiting().await.map(drop).map_err(std::io::Error::other),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(std::io::Error::other(error)),
        }
    });
    // A sync in progress must not outlive the client. The next one picks up where it stopped.
    runtime.shutdown_background();
    outcome
}
