//! The same tools over streamable HTTP, from inside the editor's server.

use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use postil_engine::{Engine, Error, Result, files};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use serde::Serialize;

use crate::server::Server;

/// Where the server listens. It is listed in the data folder until this is dropped, and ends with the process.
#[derive(Serialize)]
pub struct Endpoint {
    url: String,
    token_file: String,
    folder: String,
    #[serde(skip)]
    listing: PathBuf,
    /// Held, so that a listing whose server was killed can be told from a live one.
    #[serde(skip)]
    _lock: Option<std::fs::File>,
}

impl Drop for Endpoint {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.listing);
    }
}

struct Door {
    token: String,
    /// What a request's `Host` may be.
    hosts: [String; 2],
}

/// Port 0 takes any that is free.
pub fn cohost(engine: Engine, folder: PathBuf, port: u16) -> Result<Endpoint> {
    let failed = |error: std::io::Error| {
        Error::with_hint(
            format!("cannot serve MCP on port {port}: {error}"),
            "choose another with --port, or leave that out",
        )
    };
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(failed)?;
    listener.set_nonblocking(true).map_err(failed)?;
    let port = listener.local_addr().map_err(failed)?.port();
    engine.data().create()?;
    let listings = engine.data().path().join("mcp");
    let token_file = listings.join("token");
    let door = Arc::new(Door {
        token: token(&token_file)?,
        hosts: ["127.0.0.1", "localhost"].map(|name| format!("{name}:{port}")),
    });
    let mut endpoint = Endpoint {
        url: format!("http://127.0.0.1:{port}/mcp"),
        token_file: token_file.to_string_lossy().into_owned(),
        folder: folder.to_string_lossy().into_owned(),
        listing: listings.join(format!("{}.json", std::process::id())),
        _lock: None,
    };
    {
        let _turn = engine.data().lock()?;
        sweep(&listings);
        files::replace(&endpoint.listing, serde_json::json!(endpoint).to_string().as_bytes())?;
        endpoint._lock =
            std::fs::File::open(&endpoint.listing).ok().filter(|file| file.lock_shared().is_ok());
    }

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(failed)?;
    std::thread::spawn(move || {
        let log = engine.data().clone();
        let served = runtime.block_on(async {
            let server = move || Ok(Server::new(engine.clone(), folder.clone()));
            let service = StreamableHttpService::new(
                server,
                Arc::new(LocalSessionManager::default()),
                // VS Code takes the empty event that announces a retry time for a broken message.
                StreamableHttpServerConfig::default().with_sse_retry(None),
            );
            let router = axum::Router::new()
                .route_service("/mcp", service)
                .layer(middleware::from_fn_with_state(door, admit));
            axum::serve(tokio::net::TcpListener::from_std(listener)?, router).await
        });
        served.err().iter().for_each(|error| log.log_fault("mcp", &error.to_string()));
    });
    Ok(endpoint)
}

/// Made once, so that an agent's settings can hold it. One that others could read is replaced.
fn token(file: &Path) -> Result<String> {
    const BYTES: usize = 32;
    #[cfg(unix)]
    if file.metadata().is_ok_and(|meta| std::os::unix::fs::MetadataExt::mode(&meta) & 0o077 != 0) {
        files::remove(file)?;
    }
    let mut random = [0; BYTES];
    getrandom::fill(&mut random).map_err(|error| Error::request(format!("cannot make a token: {error}")))?;
    files::create_private(file, random.map(|byte| format!("{byte:02x}")).concat().as_bytes())?;
    let token =
        files::read_text(file)?.map(|text| text.trim().to_owned()).filter(|token| token.len() >= BYTES);
    token.ok_or_else(|| {
        Error::with_hint(
            format!("{} holds no usable token", file.display()),
            "delete it, and a new one is made",
        )
    })
}

/// Removes the listings that no server holds.
fn sweep(folder: &Path) {
    let listed = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    for file in listed.filter(|file| file.extension().is_some_and(|ending| ending == "json")) {
        if std::fs::File::open(&file).is_ok_and(|held| held.try_lock().is_ok()) {
            let _ = std::fs::remove_file(file);
        }
    }
}

async fn admit(State(door): State<Arc<Door>>, request: Request, next: Next) -> Response {
    match door.refusal(request.headers()) {
        Some(refusal) => refusal,
        None => next.run(request).await,
    }
}

impl Door {
    fn refusal(&self, headers: &HeaderMap) -> Option<Response> {
        let given = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let is_ours = |host: &str| self.hosts.iter().any(|own| own.eq_ignore_ascii_case(host));
        // A web page can make a browser send here, under its own name or its own origin.
        if !given(header::HOST).is_some_and(is_ours)
            || !given(header::ORIGIN).is_none_or(|origin| origin.strip_prefix("http://").is_some_and(is_ours))
        {
            return Some((StatusCode::FORBIDDEN, "a foreign Host or Origin\n").into_response());
        }
        let token = given(header::AUTHORIZATION)
            .and_then(|value| value.split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .map_or("", |(_, token)| token.trim());
        // Every byte is compared, so that the time taken says nothing.
        let differs = token.bytes().zip(self.token.bytes()).fold(0, |differs, (a, b)| differs | (a ^ b)) != 0;
        (differs || token.len() != self.token.len()).then(|| {
            (
                StatusCode::UNAUTHORIZED,
                [(header::WWW_AUTHENTICATE, "Bearer")],
                "the bearer token is missing or wrong\n",
            )
                .into_response()
        })
    }
}
