//! The client's workspace folders, for a server that was started outside any repository.
#![expect(deprecated, reason = "roots are the only way that some clients say where they work")]

use std::path::PathBuf;
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::{CallToolRequestParams, InputRequest, InputRequiredResult, ListRootsResult};
use rmcp::service::RequestContext;

const TIMEOUT: Duration = Duration::from_secs(3);
/// From this version on a server cannot send requests; it answers with a question, and the call comes again.
const FIRST_STATELESS_VERSION: &str = "2026-07-28";
const QUESTION: &str = "roots";

pub(crate) enum Roots {
    Known(Vec<PathBuf>),
    Ask(InputRequiredResult),
}

pub(crate) async fn of_client(
    request: &CallToolRequestParams,
    context: &RequestContext<RoleServer>,
) -> Roots {
    let listed = if let Some(answers) = &request.input_responses {
        answers
            .get(QUESTION)
            .and_then(|answer| serde_json::from_value::<ListRootsResult>(answer.clone()).ok())
    } else if context.client_capabilities().is_none_or(|client| client.roots.is_none()) {
        None
    } else if context.protocol_version().is_some_and(|version| version.as_str() >= FIRST_STATELESS_VERSION) {
        return Roots::Ask(InputRequiredResult::from_input_requests(
            [(QUESTION.to_owned(), InputRequest::ListRoots(Default::default()))].into(),
        ));
    } else {
        tokio::time::timeout(TIMEOUT, context.peer.list_roots()).await.ok().and_then(Result::ok)
    };
    Roots::Known(
        listed.into_iter().flat_map(|listed| listed.roots).filter_map(|root| folder_of(&root.uri)).collect(),
    )
}

/// Cursor gives a bare path where a URI belongs.
fn folder_of(uri: &str) -> Option<PathBuf> {
    let bare = PathBuf::from(postil_engine::files::without_slash_before_drive(uri));
    let from_uri = || url::Url::parse(uri).ok().filter(|uri| uri.scheme() == "file")?.to_file_path().ok();
    if bare.is_absolute() { Some(bare) } else { from_uri() }
}
