//! tower-lsp keeps running after `exit` for as long as stdin is open, so we watch for it ourselves.

use std::sync::Arc;
use std::task::{Context, Poll};

use tokio::sync::Notify;
use tower_lsp::jsonrpc::Request;
use tower_service::Service;

pub(crate) struct NoticeExit<S> {
    pub inner: S,
    pub exited: Arc<Notify>,
}

impl<S: Service<Request>> Service<Request> for NoticeExit<S> {
    type Response = S::Response;
    type Error = S::Error;
    type Future = S::Future;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), Self::Error>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, mut request: Request) -> Self::Future {
        match (request.method(), request.id().cloned()) {
            ("exit", _) => self.exited.notify_one(),
            // It also refuses the `"params": null` that some clients send.
            ("shutdown", Some(id)) => request = Request::build("shutdown").id(id).finish(),
            _ => {}
        }
        self.inner.call(request)
    }
}
