//! Optional model providers: the only code that calls a model. Knows nothing of what is asked, or why.

mod retry;
mod service;

use std::time::Duration;

use base64::Engine as _;
use genai::chat::{ChatMessage, ChatOptions, ChatRequest, ChatResponse, ContentPart, JsonSpec, StopReason};
use postil_engine::{Error, Llm, Model, ModelError, Question, Result};

use crate::service::Service;
pub use crate::service::{check, key_variables};

const MAX_REPLY_TOKENS: u32 = 4096;
/// For a second try, if the model spent the first on thinking. Not every model may be asked for so many.
const MAX_THINKING_TOKENS: u32 = 16_384;
const SHORTER_BYTES: [usize; 2] = [500, 200];

struct Client {
    runtime: tokio::runtime::Runtime,
    settings: Llm,
}

/// Makes no connection yet.
pub fn connect(settings: &Llm) -> Result<Box<dyn Model>> {
    // It fails only if there is one already.
    #[expect(
        deprecated,
        reason = "the other provider, which adds post-quantum key exchange, is a long C build"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| Error::request(format!("cannot set up networking: {error}")))?;
    Ok(Box::new(Client { runtime, settings: settings.clone() }))
}

/// Bounds keep a small model from running on, and hosted ones refuse them.
fn unbounded(schema: &serde_json::Value) -> serde_json::Value {
    let Some(fields) = schema.as_object() else { return schema.clone() };
    let kept = fields.iter().filter(|(key, _)| !matches!(key.as_str(), "maxLength" | "maxItems"));
    kept.map(|(key, value)| (key.clone(), unbounded(value))).collect()
}

fn was_spent_on_thinking(response: &ChatResponse) -> bool {
    let thought =
        response.usage.completion_tokens_details.as_ref().and_then(|details| details.reasoning_tokens);
    let has_thought = thought.is_some_and(|tokens| tokens > 0)
        || response.reasoning_content.is_some()
        || response.first_text().is_none_or(|text| text.trim().is_empty() || text.contains("<think>"));
    matches!(response.stop_reason, Some(StopReason::MaxTokens(_))) && has_thought
}

impl Client {
    fn timeout(&self) -> Duration {
        Duration::from_secs(self.settings.timeout_seconds.max(1).into())
    }
}

impl Model for Client {
    fn answer(&self, question: &Question) -> std::result::Result<String, ModelError> {
        let service = Service::for_chat(&self.settings)?;
        let client = service.client(self.timeout())?;
        let image = question.image.map(|(media, bytes)| {
            ContentPart::from_binary_base64(media, base64::prelude::BASE64_STANDARD.encode(bytes), None)
        });
        let parts: Vec<ContentPart> =
            [ContentPart::from_text(question.text)].into_iter().chain(image).collect();
        let request = ChatRequest::new(vec![ChatMessage::user(parts)]).with_system(question.instruction);
        let ask = |schema: Option<&serde_json::Value>, is_plain: bool, tokens: u32| {
            let options = ChatOptions {
                max_tokens: Some(tokens),
                extra_body: service.extra_fields(is_plain),
                // Some hosted models refuse any temperature but their own.
                temperature: service.is_local.then_some(0.0),
                response_format: schema.map(|schema| {
                    JsonSpec::new("items", if service.is_local { schema.clone() } else { unbounded(schema) })
                        .into()
                }),
                ..ChatOptions::default()
            };
            retry::patiently(true, || {
                self.runtime
                    .block_on(client.exec_chat(service.chat_target(), request.clone(), Some(&options)))
                    .map_err(Box::new)
            })
        };
        let ask = |tokens: u32| match ask(question.schema, false, tokens) {
            // Not every server or model takes a schema, and the prompt says as much.
            Err(error)
                if error.status().is_some_and(|status| matches!(status.as_u16(), 400 | 422))
                    && (question.schema.is_some()
                        || service.extra_fields(false) != service.extra_fields(true)) =>
            {
                ask(None, true, tokens)
            }
            outcome => outcome,
        };
        let response = match ask(MAX_REPLY_TOKENS) {
            Ok(response) if was_spent_on_thinking(&response) => ask(MAX_THINKING_TOKENS),
            outcome => outcome,
        };
        let response = response.map_err(|error| service.explain(&error))?;
        if matches!(response.stop_reason, Some(StopReason::MaxTokens(_))) {
            return Err(ModelError::BadReply(
                "the model's answer was cut off; a lower llm.chunk_chars may help".into(),
            ));
        }
        response
            .content
            .into_joined_texts()
            .filter(|text| !text.trim().is_empty())
            .ok_or(ModelError::BadReply("the model's answer is empty".into()))
    }

    fn embed(
        &self,
        texts: &[String],
        hurry: Option<Duration>,
    ) -> std::result::Result<Vec<Vec<f32>>, ModelError> {
        let service = Service::for_embeddings(&self.settings)?;
        let client = service.client(hurry.unwrap_or(self.timeout()))?;
        let ask = |most: usize| {
            let texts: Vec<String> =
                texts.iter().map(|text| text[..text.floor_char_boundary(most)].to_owned()).collect();
            retry::patiently(hurry.is_none(), || {
                self.runtime
                    .block_on(client.embed_batch(service.target(), texts.clone(), None))
                    .map_err(Box::new)
            })
        };
        // Some servers refuse the whole batch for one text that is more than their model reads.
        let response = SHORTER_BYTES.iter().fold(ask(usize::MAX), |outcome, &most| match outcome {
            Err(error) if retry::is_too_long(&error) => ask(most),
            outcome => outcome,
        });
        let mut embeddings = response.map_err(|error| service.explain(&error))?.embeddings;
        embeddings.sort_by_key(|embedding| embedding.index);
        let vectors: Vec<Vec<f32>> = embeddings.into_iter().map(|embedding| embedding.vector).collect();
        let is_sound = |vector: &Vec<f32>| {
            !vector.is_empty()
                && vector.len() == vectors[0].len()
                && vector.iter().all(|number| number.is_finite())
        };
        if vectors.len() == texts.len() && vectors.iter().all(is_sound) {
            Ok(vectors)
        } else {
            Err(ModelError::BadReply("the model did not give one vector for each text".into()))
        }
    }
}
