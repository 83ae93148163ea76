//! Requests to one project's API: paging, rate limits, and what to tell the user when one is refused.

use std::io::Read;
use std::time::Duration;

use jiff::Timestamp;
use postil_engine::{Error, ForgeKind, ForgeSite, Result, redact, text};
use reqwest::StatusCode;
use reqwest::blocking::Client;
use reqwest::header::HeaderMap;
use reqwest::redirect::Policy;
use serde::de::DeserializeOwned;
use url::Url;

use crate::token::{Credentials, Token, host_of, token_for};

const TIMEOUT: Duration = Duration::from_secs(60);
/// A forge that asks for more is left until the next run.
const MAX_WAIT_SECONDS: i64 = 90;
const RETRIES: u32 = 3;
const MAX_REPLY_BYTES: u64 = 64 << 20;
/// Of the lists that belong to one pull request.
const MAX_PAGES: usize = 50;
const RESUMES: &str = "what was fetched is kept, and `postil forge fetch` goes on from there";

pub(crate) struct Api {
    pub project: String,
    kind: ForgeKind,
    client: Client,
    /// Of the project.
    base: Url,
    host: String,
    token: Option<Token>,
    may_wait: bool,
}

pub(crate) struct Page<T> {
    pub items: Vec<T>,
    /// The query of the next page.
    pub next: Option<String>,
    pub total: Option<usize>,
}

struct Reply {
    status: StatusCode,
    headers: HeaderMap,
    body: Vec<u8>,
}

impl Reply {
    fn header(&self, names: &[&str]) -> Option<&str> {
        names.iter().find_map(|name| self.headers.get(*name)?.to_str().ok()).filter(|value| !value.is_empty())
    }

    fn number(&self, names: &[&str]) -> Option<i64> {
        self.header(names)?.trim().parse().ok()
    }

    fn message(&self) -> String {
        let json: serde_json::Value = serde_json::from_slice(&self.body).unwrap_or_default();
        ["message", "error_description", "error"]
            .iter()
            .find_map(|key| json[key].as_str())
            .unwrap_or_default()
            .to_owned()
    }

    /// In seconds, if it is a rate limit that refused the request.
    fn asked_wait(&self) -> Option<i64> {
        let now = Timestamp::now().as_second();
        let as_date = || {
            Some(
                jiff::fmt::rfc2822::DateTimeParser::new()
                    .parse_timestamp(self.header(&["retry-after"])?)
                    .ok()?
                    .as_second()
                    - now,
            )
        };
        let is_spent = self.number(&["x-ratelimit-remaining", "ratelimit-remaining"]) == Some(0);
        let reset = self
            .number(&["x-ratelimit-reset", "ratelimit-reset"])
            .filter(|_| is_spent)
            .map(|time| time.saturating_sub(now - 1));
        let is_limit = self.status == StatusCode::TOO_MANY_REQUESTS
            || is_spent
            || self.message().to_lowercase().contains("rate limit");
        // GitHub asks for a minute where it names no time.
        let wait = self.number(&["retry-after"]).or_else(as_date).or(reset).or(is_limit.then_some(60));
        wait.filter(|_| matches!(self.status.as_u16(), 403 | 429)).map(|seconds| seconds.clamp(0, 7 * 86_400))
    }
}

fn base_of(site: &ForgeSite, url: &Url) -> String {
    let (root, project) = (&site.url, &site.project);
    match (site.kind, host_of(url)) {
        (ForgeKind::GitHub, host) if host == "github.com" || host.ends_with(".ghe.com") => {
            format!("https://api.{host}/repos/{project}")
        }
        (ForgeKind::GitHub, _) => format!("{root}/api/v3/repos/{project}"),
        (ForgeKind::GitLab, _) => format!("{root}/api/v4/projects/{}", project.replace('/', "%2F")),
        (ForgeKind::Gitea, _) => format!("{root}/api/v1/repos/{project}"),
    }
}

fn innermost(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), innermost)
}

impl Api {
    pub(crate) fn new(site: &ForgeSite, credentials: &Credentials, is_background: bool) -> Result<Self> {
        let parse = |url: &str| {
            Url::parse(url)
                .map_err(|cause| Error::request(format!("`{}` is not a forge's address: {cause}", site.url)))
        };
        let url = parse(&site.url)?;
        let base = parse(&base_of(site, &url))?;
        // It fails only if there is one already.
        #[expect(
            deprecated,
            reason = "the other provider, which adds post-quantum key exchange, is a long C build"
        )]
        let _ = rustls::crypto::ring::default_provider().install_default();
        // A renamed project is found by a redirect, but the token must not follow one to another host.
        let origin = base.origin();
        let redirects = Policy::custom(move |to| {
            if to.url().origin() == origin && to.previous().len() < 5 { to.follow() } else { to.stop() }
        });
        let mut client = Client::builder()
            .timeout(TIMEOUT)
            .redirect(redirects)
            .user_agent(concat!("postil/", env!("CARGO_PKG_VERSION")));
        if matches!(base.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")) {
            client = client.no_proxy();
        }
        // Plain HTTP must work on a machine that has no certificates.
        if base.scheme() == "http" {
            client = client.tls_certs_only([]);
        }
        let token = token_for(site.kind, &url, credentials, is_background);
        if let Some(token) =
            token.as_ref().filter(|token| !token.value.bytes().all(|byte| byte.is_ascii_graphic()))
        {
            return Err(Error::request(format!(
                "the token from {} has a space or another character that no token has",
                token.source
            )));
        }
        Ok(Self {
            client: client
                .build()
                .map_err(|error| Error::request(format!("cannot set up networking: {error}")))?,
            host: host_of(&url).to_owned(),
            project: site.project.clone(),
            kind: site.kind,
            may_wait: !is_background,
            token,
            base,
        })
    }

    fn send(&self, url: &Url) -> std::result::Result<Reply, String> {
        let mut request = self.client.get(url.clone());
        request = match self.kind {
            // A later version of the API leaves out the commit that merged a pull request.
            ForgeKind::GitHub => request
                .header("accept", "application/vnd.github+json")
                .header("x-github-api-version", "2022-11-28"),
            ForgeKind::GitLab | ForgeKind::Gitea => request.header("accept", "application/json"),
        };
        if let Some(token) = &self.token {
            request = request.bearer_auth(&token.value);
        }
        let response = request.send().map_err(|error| innermost(&error))?;
        let mut reply =
            Reply { status: response.status(), headers: response.headers().clone(), body: Vec::new() };
        let length =
            response.take(MAX_REPLY_BYTES).read_to_end(&mut reply.body).map_err(|error| innermost(&error))?;
        if length as u64 == MAX_REPLY_BYTES {
            Err(format!("its reply is over {} MB", MAX_REPLY_BYTES >> 20))
        } else {
            Ok(reply)
        }
    }

    /// Tries again while the forge is busy, as soon as it allows and not for long.
    fn get(&self, path: &[&str], query: &str) -> Result<Reply> {
        let mut url = self.base.clone();
        url.path_segments_mut().into_iter().for_each(|mut own| _ = own.extend(path));
        url.set_query(Some(query).filter(|query| !query.is_empty()));
        let mut retries = 0;
        loop {
            let reply = self.send(&url).map_err(|cause| {
                Error::with_hint(
                    format!("cannot read from {}: {cause}", self.host),
                    format!("check the address and the network; {RESUMES}"),
                )
            })?;
            let asked = reply.asked_wait().filter(|&seconds| self.may_wait && seconds <= MAX_WAIT_SECONDS);
            let backoff = reply.status.is_server_error().then(|| Duration::from_millis(250 << retries));
            match asked.map(|seconds| Duration::from_secs(seconds.unsigned_abs())).or(backoff) {
                Some(wait) if retries < RETRIES => std::thread::sleep(wait),
                _ => return Ok(reply),
            }
            retries += 1;
        }
    }

    fn refusal(&self, reply: &Reply) -> Error {
        let (host, project) = (&self.host, &self.project);
        let get_token = match self.kind {
            ForgeKind::GitHub => "set POSTIL_FORGE_TOKEN, or run `gh auth login`",
            ForgeKind::GitLab => "set POSTIL_FORGE_TOKEN to a token with the scope read_api",
            ForgeKind::Gitea => {
                "set POSTIL_FORGE_TOKEN to a token with the scopes read:repository and read:issue"
            }
        };
        // A server may echo what it was sent.
        let said =
            self.token.iter().fold(reply.message(), |said, token| said.replace(&token.value, "[token]"));
        let said = if said.is_empty() {
            reply.status.to_string()
        } else {
            format!("{} {}", reply.status.as_u16(), text::quoted(&redact(&said), 200))
        };
        let (message, hint) = match (reply.asked_wait(), reply.status.as_u16(), &self.token) {
            (Some(seconds), _, token) => (
                format!(
                    "the rate limit of {host} is spent, for {} more",
                    text::count((seconds as usize).div_ceil(60).max(1), "minute")
                ),
                format!(
                    "{RESUMES}{}",
                    if token.is_some() {
                        String::new()
                    } else {
                        format!("; for a higher limit, {get_token}")
                    }
                ),
            ),
            (_, 401 | 403, None) => (format!("{host} wants a token ({said})"), get_token.to_owned()),
            (_, 401 | 403, Some(token)) => (
                format!("{host} refused the token from {} ({said})", token.source),
                format!(
                    "check that it is still valid and may read the pull requests and issues of {project}; {RESUMES}"
                ),
            ),
            (_, 404, None) => (
                format!("{host} has no project {project}, or it is private"),
                format!("{get_token}; or check --kind, --url and --project"),
            ),
            (_, 404, Some(token)) => (
                format!("{host} has no project {project} that the token from {} may read", token.source),
                "check --kind, --url and --project".to_owned(),
            ),
            (_, 300..=399, _) => (
                format!("{host} sends us to another address, which is not followed"),
                "give the forge's own address with --url".to_owned(),
            ),
            _ => (format!("{host} failed ({said})"), format!("try again later; {RESUMES}")),
        };
        Error::with_hint(message, hint)
    }

    fn parsed<T: DeserializeOwned>(&self, reply: &Reply) -> Result<T> {
        if !reply.status.is_success() {
            return Err(self.refusal(reply));
        }
        let body = if reply.body.trim_ascii().is_empty() { &b"null"[..] } else { &reply.body };
        serde_json::from_slice(body).map_err(|cause| {
            let cause = text::line(&redact(&cause.to_string()), 150);
            Error::with_hint(
                format!("{} did not answer as {:?} does: {cause}", self.host, self.kind),
                "check --kind and --url",
            )
        })
    }

    /// `None` for what is gone.
    fn unless_gone(&self, path: &[&str], query: &str) -> Result<Option<Reply>> {
        let reply = self.get(path, query)?;
        match reply.status.as_u16() {
            404 | 410 => Ok(None),
            200..300 => Ok(Some(reply)),
            _ => Err(self.refusal(&reply)),
        }
    }

    pub(crate) fn one<T: DeserializeOwned>(&self, path: &[&str]) -> Result<Option<T>> {
        self.unless_gone(path, "")?.map(|reply| self.parsed(&reply)).transpose()
    }

    pub(crate) fn text(&self, path: &[&str], query: &str) -> Result<Option<String>> {
        Ok(self.unless_gone(path, query)?.map(|reply| String::from_utf8_lossy(&reply.body).into_owned()))
    }

    pub(crate) fn page<T: DeserializeOwned>(&self, path: &[&str], query: &str) -> Result<Page<T>> {
        self.page_in(&self.get(path, query)?, query)
    }

    /// Only the query of a link is used. Behind a proxy its address may be wrong, and a token must not go there.
    fn page_in<T: DeserializeOwned>(&self, reply: &Reply, query: &str) -> Result<Page<T>> {
        let items: Vec<T> = self.parsed::<Option<_>>(reply)?.unwrap_or_default();
        let links = reply
            .header(&["link"])
            .and_then(|links| parse_link_header::parse_with_rel(links).ok())
            .unwrap_or_default();
        let linked = links.get("next").and_then(|link| Some(link.raw_uri.split_once('?')?.1.to_owned()));
        let pages = links.get("last").and_then(|link| link.queries.get("page")?.parse::<usize>().ok());
        let total = reply.number(&["x-total", "x-total-count"]).and_then(|total| total.try_into().ok());
        // Gitea gives some lists with a count and no link.
        let own_page =
            query.split('&').find_map(|pair| pair.strip_prefix("page=")?.parse().ok()).unwrap_or(1);
        let counted = total.filter(|&total| {
            links.is_empty()
                && reply.header(&["x-page"]).is_none()
                && own_page * items.len() < total
                && !items.is_empty()
        });
        let numbered = reply
            .number(&["x-next-page"])
            .map(|page| page as usize)
            .or(counted.map(|_| own_page + 1))
            .map(|page| {
                let others: Vec<&str> = query.split('&').filter(|pair| !pair.starts_with("page=")).collect();
                format!("{}&page={page}", others.join("&"))
            });
        Ok(Page {
            next: linked.or(numbered),
            total: total.or(pages.map(|pages| pages.saturating_mul(items.len()))),
            items,
        })
    }

    /// Every page of a list that belongs to one pull request.
    pub(crate) fn all<T: DeserializeOwned>(&self, path: &[&str], query: &str) -> Result<Vec<T>> {
        let (mut items, mut next) = (Vec::new(), Some(query.to_owned()));
        for _ in 0..MAX_PAGES {
            let Some(query) = next else { break };
            let Some(reply) = self.unless_gone(path, &query)? else { break };
            let page = self.page_in(&reply, &query)?;
            items.extend(page.items);
            next = page.next;
        }
        Ok(items)
    }
}

impl<T> Page<T> {
    pub(crate) fn into_feed(
        self,
        entry: impl FnMut(T) -> (Timestamp, Option<postil_engine::Fetched>),
    ) -> postil_engine::FeedPage {
        let entries =
            self.items.into_iter().map(entry).map(|(time, fetched)| (time.as_second(), fetched)).collect();
        postil_engine::FeedPage { entries, next: self.next, total: self.total }
    }
}
