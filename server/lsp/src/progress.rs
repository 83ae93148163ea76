//! Indexing progress, shown only when there is enough work to notice.

use std::sync::atomic::{AtomicI32, Ordering};

use tokio::sync::mpsc::UnboundedReceiver;
use tower_lsp::Client;
use tower_lsp::lsp_types::notification::Progress;
use tower_lsp::lsp_types::request::WorkDoneProgressCreate;
use tower_lsp::lsp_types::*;

const LEAST_NOTICED_COMMITS: usize = 1000;

/// Reports each (done, total) until the sender goes.
pub(crate) async fn show(client: Client, mut steps: UnboundedReceiver<(usize, usize)>) {
    static TOKENS: AtomicI32 = AtomicI32::new(0);
    let token = NumberOrString::String(format!("postil-{}", TOKENS.fetch_add(1, Ordering::Relaxed)));
    let send = |value| {
        client.send_notification::<Progress>(ProgressParams {
            token: token.clone(),
            value: ProgressParamsValue::WorkDone(value),
        })
    };
    let mut has_begun = false;
    while let Some((done, total)) = steps.recv().await {
        if total < LEAST_NOTICED_COMMITS {
            continue;
        }
        let (message, percentage) =
            (Some(format!("{done} of {total} commits")), Some((done * 100 / total) as u32));
        if std::mem::replace(&mut has_begun, true) {
            send(WorkDoneProgress::Report(WorkDoneProgressReport { cancellable: None, message, percentage }))
                .await;
        } else if client
            .send_request::<WorkDoneProgressCreate>(WorkDoneProgressCreateParams { token: token.clone() })
            .await
            .is_ok()
        {
            send(WorkDoneProgress::Begin(WorkDoneProgressBegin {
                title: "Postil: indexing".into(),
                cancellable: None,
                message,
                percentage,
            }))
            .await;
        } else {
            return;
        }
    }
    if has_begun {
        send(WorkDoneProgress::End(WorkDoneProgressEnd::default())).await;
    }
}
