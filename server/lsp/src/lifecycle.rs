//! What tower-lsp leaves out: it runs on after `exit` while stdin is open, and hangs when a handler panics.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll};

use tokio::sync::Notify;
use tower_lsp::jsonrpc::{Error, Request, Response};
use tower_service::Service;

pub(crate) struct Supervised<S> {
    inner: S,
    pub exited: Arc<Notify>,
    /// Set by an `exit` that no `shutdown` came before.
    pub was_abrupt: Arc<AtomicBool>,
    is_shut_down: bool,
}

impl<S> Supervised<S> {
    pub(crate) fn new(inner: S) -> Self {
        Self { inner, exited: Arc::default(), was_abrupt: Arc::default(), is_shut_down: false }
    }
}

impl<S> Service<Request> for Supervised<S>
where
    S: Service<Request, Response = Option<Response>, Future: Send + 'static>,
{
    type Response = S::Response;
    type Error = S::Error;
    type Future = Pin<Box<dyn Future<Output = Result<S::Response, S::Error>> + Send>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), Self::Error>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, mut request: Request) -> Self::Future {
        let id = request.id().cloned();
        match (request.method(), id.clone()) {
            ("exit", _) => {
                self.was_abrupt.store(!self.is_shut_down, Ordering::Relaxed);
                self.exited.notify_one();
            }
            // It also refuses the `"params": null` that some clients send.
            ("shutdown", Some(id)) => {
                (request, self.is_shut_down) = (Request::build("shutdown").id(id).finish(), true)
            }
            _ => {}
        }
        let mut handler = Box::pin(self.inner.call(request));
        Box::pin(std::future::poll_fn(move |context| {
            let failed =
                |_| Poll::Ready(Ok(id.clone().map(|id| Response::from_error(id, Error::internal_error()))));
            catch_unwind(AssertUnwindSafe(|| handler.as_mut().poll(context))).unwrap_or_else(failed)
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Fragile;

    impl Service<Request> for Fragile {
        type Response = Option<Response>;
        type Error = ();
        type Future = Pin<Box<dyn Future<Output = Result<Option<Response>, ()>> + Send>>;

        fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), ()>> {
            Poll::Ready(Ok(()))
        }

        fn call(&mut self, request: Request) -> Self::Future {
            Box::pin(async move {
                assert_ne!(request.method(), "bad");
                Ok(request.id().cloned().map(|id| Response::from_ok(id, true.into())))
            })
        }
    }

    #[tokio::test]
    async fn a_panic_costs_one_request() {
        let mut service = Supervised::new(Fragile);
        for (method, is_answered) in [("bad", false), ("good", true)] {
            assert_eq!(
                service.call(Request::build(method).id(1).finish()).await.unwrap().unwrap().is_ok(),
                is_answered
            );
        }
    }
}
