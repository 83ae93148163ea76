//! What the engine asks of a model.

use std::time::Duration;

use serde_json::Value;

pub struct Question<'a> {
    pub instruction: &'a str,
    pub text: &'a str,
    /// Its media type and bytes.
    pub image: Option<(&'static str, &'a [u8])>,
    /// Of the JSON that is wanted back.
    pub schema: Option<&'a Value>,
}

#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    /// Other calls would fail too.
    #[error("{0}")]
    Unavailable(String),
    /// It is this call that went wrong.
    #[error("{0}")]
    BadReply(String),
}

pub trait Model {
    fn answer(&self, question: &Question) -> std::result::Result<String, ModelError>;
    /// `hurry` is a time limit for a single attempt, when someone is waiting.
    fn embed(
        &self,
        texts: &[String],
        hurry: Option<Duration>,
    ) -> std::result::Result<Vec<Vec<f32>>, ModelError>;
}
