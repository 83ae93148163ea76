//! Where a call goes, with which key, and how its failure is told.

use std::time::Duration;

use genai::adapter::AdapterKind;
use genai::resolver::{AuthData, Endpoint};
use genai::{ModelIden, ServiceTarget, webc};
use postil_engine::{Llm, ModelError, Provider, redact, text};
use reqwest::Url;

type Result<T> = std::result::Result<T, ModelError>;

pub(crate) struct Service {
    adapter: AdapterKind,
    url: Url,
    key: Option<String>,
    model: String,
    provider: Provider,
    /// The user's own server, wherever it runs.
    pub is_local: bool,
}

/// A server of the user's never gets a vendor's key.
pub fn key_variables(provider: Provider) -> &'static [&'static str] {
    match provider {
        Provider::OpenAi => &["OPENAI_API_KEY"],
        Provider::Anthropic => &["ANTHROPIC_API_KEY"],
        Provider::Gemini => &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
        Provider::Agent | Provider::Ollama | Provider::Compatible => &["POSTIL_LLM_API_KEY"],
    }
}

/// Whether the settings are complete. It calls nothing.
pub fn check(settings: &Llm) -> Result<()> {
    let embeds = !settings.embedding_model.is_empty();
    embeds.then(|| Service::for_embeddings(settings)).transpose()?;
    let chats = settings.provider != Provider::Agent && !(embeds && settings.model.is_empty());
    chats.then(|| Service::for_chat(settings)).transpose().map(drop)
}

impl Service {
    pub(crate) fn for_chat(settings: &Llm) -> Result<Self> {
        if settings.model.is_empty() {
            return Err(ModelError::Unavailable("llm.model is not set".into()));
        }
        Self::new(settings.provider, &settings.base_url, &settings.model)
    }

    pub(crate) fn for_embeddings(settings: &Llm) -> Result<Self> {
        match (settings.provider, &*settings.embedding_base_url) {
            (Provider::Anthropic | Provider::Agent, "") => Err(ModelError::Unavailable(
                "this provider has no embeddings; set llm.embedding_base_url".into(),
            )),
            (provider, "") => Self::new(provider, &settings.base_url, &settings.embedding_model),
            (_, url) => Self::new(Provider::Compatible, url, &settings.embedding_model),
        }
    }

    fn new(provider: Provider, base_url: &str, model: &str) -> Result<Self> {
        let (adapter, usual, version) = match provider {
            // Its OpenAI-compatible routes, since only those are given our schema.
            Provider::Ollama => (AdapterKind::OpenAI, "http://localhost:11434", "v1"),
            Provider::Agent | Provider::Compatible => (AdapterKind::OpenAI, "", "v1"),
            Provider::OpenAi => (AdapterKind::OpenAI, "https://api.openai.com", "v1"),
            Provider::Anthropic => (AdapterKind::Anthropic, "https://api.anthropic.com", "v1"),
            Provider::Gemini => (AdapterKind::Gemini, "https://generativelanguage.googleapis.com", "v1beta"),
        };
        let url = Url::parse(if base_url.is_empty() { usual } else { base_url })
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"));
        let mut url = url.ok_or_else(|| {
            ModelError::Unavailable("llm.base_url must be an address such as http://localhost:8080/v1".into())
        })?;
        let path =
            Some(url.path().trim_matches('/')).filter(|path| !path.is_empty()).unwrap_or(version).to_owned();
        url.set_path(format!("{path}/").trim_start_matches('/'));
        let variables = key_variables(provider);
        let key = variables.iter().find_map(|name| {
            std::env::var(name).ok().map(|key| key.trim().to_owned()).filter(|key| !key.is_empty())
        });
        let is_local = matches!(provider, Provider::Ollama | Provider::Compatible);
        if key.is_none() && !is_local && base_url.is_empty() {
            return Err(ModelError::Unavailable(format!("{} is not set", variables[0])));
        }
        Ok(Self { adapter, url, key, model: model.to_owned(), provider, is_local })
    }

    pub(crate) fn target(&self) -> ServiceTarget {
        ServiceTarget {
            endpoint: Endpoint::from_owned(self.url.to_string()),
            auth: AuthData::Key(self.key.clone().unwrap_or("none".into())),
            model: ModelIden::new(self.adapter, self.model.clone()),
        }
    }

    /// genai takes a last `-medium` or `-max` for a level of reasoning, and cuts it off. So it gets a name that has
    /// none, and [`Self::extra_fields`] puts the true one in its place.
    pub(crate) fn chat_target(&self) -> ServiceTarget {
        let name = format!("{}{}", self.model, if self.adapter == AdapterKind::OpenAI { "." } else { "" });
        ServiceTarget { model: ModelIden::new(self.adapter, name), ..self.target() }
    }

    /// `is_plain` is for a server that has refused a request.
    pub(crate) fn extra_fields(&self, is_plain: bool) -> Option<serde_json::Value> {
        let mut fields = serde_json::json!({"model": self.model});
        // Its models think by default, and its usual context of 4,096 tokens has no room for that.
        if self.provider == Provider::Ollama && !is_plain {
            fields["reasoning_effort"] = "none".into();
        }
        (self.adapter == AdapterKind::OpenAI).then_some(fields)
    }

    pub(crate) fn client(&self, timeout: Duration) -> Result<genai::Client> {
        // A redirect would carry the key and the text to an address that the user did not name.
        let mut http =
            reqwest::Client::builder().timeout(timeout).redirect(reqwest::redirect::Policy::none());
        if matches!(self.url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")) {
            http = http.no_proxy();
        }
        // Plain HTTP must work on a machine that has no certificates.
        if self.url.scheme() == "http" {
            http = http.tls_certs_only([]);
        }
        let failed = |cause: String| ModelError::Unavailable(format!("cannot set up networking: {cause}"));
        let http = http.build().map_err(|error| failed(error.to_string()))?;
        genai::Client::builder().with_reqwest(http).build().map_err(|error| failed(error.to_string()))
    }

    pub(crate) fn explain(&self, error: &genai::Error) -> ModelError {
        let (genai::Error::WebModelCall { webc_error, .. } | genai::Error::WebAdapterCall { webc_error, .. }) =
            error
        else {
            return ModelError::BadReply(self.told(&format!("gave an answer that cannot be read: {error}")));
        };
        match webc_error {
            webc::Error::ResponseFailedStatus { status, body, .. } => {
                let json: serde_json::Value = serde_json::from_str(body).unwrap_or_default();
                let cause = json["error"]["message"].as_str().or(json["error"].as_str()).unwrap_or(body);
                let wait = crate::retry::asked_wait(error)
                    .map(|wait| format!(" (retry after {} s)", wait.as_secs()))
                    .unwrap_or_default();
                let message = self.told(&format!("answered {status}{wait}: {cause}"));
                // llama.cpp answers 500 to an image that its model cannot read.
                if matches!(status.as_u16(), 400 | 413 | 422 | 500) {
                    ModelError::BadReply(message)
                } else {
                    ModelError::Unavailable(message)
                }
            }
            webc::Error::Reqwest(cause) if cause.is_timeout() => {
                ModelError::Unavailable(self.told("did not answer in time (llm.timeout_seconds)"))
            }
            webc::Error::Reqwest(cause) if cause.is_connect() => {
                let root =
                    std::iter::successors(Some(cause as &dyn std::error::Error), |cause| cause.source())
                        .last();
                ModelError::Unavailable(self.told(&format!("cannot be reached: {}", root.unwrap_or(cause))))
            }
            webc::Error::Reqwest(_) => ModelError::BadReply(self.told("broke off its answer")),
            _ => ModelError::BadReply(self.told("did not answer with valid JSON")),
        }
    }

    /// Providers echo a wrong key in their refusal.
    fn told(&self, what: &str) -> String {
        let what = self.key.iter().fold(what.to_owned(), |text, key| text.replace(key, "[redacted]"));
        format!("{} {}", self.url.origin().ascii_serialization(), text::line(&redact(&what), 300))
    }
}
