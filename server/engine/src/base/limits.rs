//! When a request should stop early.

use std::sync::Arc;
use std::time::Duration;

use super::error::{Error, Result};

#[derive(Clone, Default)]
pub struct Limits {
    /// Once a repository has been open this long, work that can give a partial answer does so.
    pub(crate) timeout: Option<Duration>,
    /// Once one of these is true, the request ends with [`Error::Cancelled`] at its next step.
    signals: Vec<Arc<dyn Fn() -> bool + Send + Sync>>,
}

impl Limits {
    pub fn within(timeout: Duration) -> Self {
        Self { timeout: Some(timeout), signals: Vec::new() }
    }

    pub fn until(mut self, is_cancelled: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        self.signals.push(Arc::new(is_cancelled));
        self
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.signals.iter().any(|is_cancelled| is_cancelled()) {
            tracing::debug!("cancelled");
            return Err(Error::Cancelled);
        }
        Ok(())
    }
}
