//! Tries again when a provider is busy, as soon as it allows and not for long.

use std::time::Duration;

use genai::Error::{WebAdapterCall, WebModelCall};

const RETRIES: u32 = 2;
/// A provider that asks for more is left until the next run.
const MAX_WAIT: Duration = Duration::from_secs(30);

pub(crate) fn patiently<T>(
    may_retry: bool,
    call: impl Fn() -> Result<T, Box<genai::Error>>,
) -> Result<T, Box<genai::Error>> {
    let mut retries = 0;
    loop {
        let error = match call() {
            Err(error) if may_retry && retries < RETRIES => error,
            outcome => return outcome,
        };
        let is_busy = error
            .status()
            .is_some_and(|status| status.is_server_error() || matches!(status.as_u16(), 408 | 429));
        let wait = asked_wait(&error).unwrap_or(Duration::from_millis(500 << retries));
        if !is_busy || is_too_long(&error) || wait > MAX_WAIT {
            return Err(error);
        }
        std::thread::sleep(wait);
        retries += 1;
    }
}

pub(crate) fn asked_wait(error: &genai::Error) -> Option<Duration> {
    wait_in_header(error).or_else(|| wait_in_body(error))
}

/// Gemini's way, as in `"retryDelay": "17s"`.
fn wait_in_body(error: &genai::Error) -> Option<Duration> {
    let (WebModelCall { webc_error, .. } | WebAdapterCall { webc_error, .. }) = error else { return None };
    let genai::webc::Error::ResponseFailedStatus { body, .. } = webc_error else { return None };
    let body: serde_json::Value = serde_json::from_str(body).ok()?;
    let delay =
        body["error"]["details"].as_array()?.iter().find_map(|detail| detail["retryDelay"].as_str())?;
    Duration::try_from_secs_f64(delay.strip_suffix('s')?.parse().ok()?).ok()
}

/// `Retry-After` is seconds or a date.
fn wait_in_header(error: &genai::Error) -> Option<Duration> {
    let value = error.headers()?.get("retry-after")?.to_str().ok()?.trim();
    let until = || {
        Some(
            jiff::fmt::rfc2822::DateTimeParser::new()
                .parse_timestamp(value)
                .ok()?
                .duration_since(jiff::Timestamp::now())
                .as_secs_f64(),
        )
    };
    Duration::try_from_secs_f64(value.parse().ok().or_else(until)?.max(0.0)).ok()
}

/// llama.cpp says so with a status that elsewhere means "try again".
pub(crate) fn is_too_long(error: &genai::Error) -> bool {
    let message = error.to_string();
    ["too large to process", "context length", "context size"].iter().any(|words| message.contains(words))
}
