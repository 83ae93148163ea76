//! Finds the token that is meant for one host, and no other.

use postil_engine::ForgeKind;
use url::Url;

/// Where tokens may come from. This crate never looks at the environment itself.
pub struct Credentials<'a> {
    pub variable: &'a dyn Fn(&str) -> Option<String>,
    /// What `gh auth token` has stored for a host.
    pub from_gh: &'a dyn Fn(&str) -> Option<String>,
}

pub(crate) struct Token {
    pub value: String,
    /// Where it came from, for a message that it was refused.
    pub source: &'static str,
}

/// With its port, unless that is the usual one.
pub(crate) fn host_of(url: &Url) -> &str {
    &url[url::Position::BeforeHost..url::Position::AfterPort]
}

pub(crate) fn token_for(
    kind: ForgeKind,
    url: &Url,
    from: &Credentials,
    is_background: bool,
) -> Option<Token> {
    let host = host_of(url);
    let variable = |name: &str| {
        (from.variable)(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
    };
    let first = |names: &[&'static str]| {
        names.iter().find_map(|&source| Some(Token { value: variable(source)?, source }))
    };
    // `None` if none of the variables is set.
    let is_named_by = |names: &[&str]| {
        let named = names.iter().find_map(|name| variable(name))?;
        Some(named.rsplit("://").next()?.split('/').next()?.eq_ignore_ascii_case(host))
    };
    // A background sync visits every repository, so there a token must say which host it is for.
    let own = first(&["POSTIL_FORGE_TOKEN"])
        .filter(|_| is_named_by(&["POSTIL_FORGE_HOST"]).unwrap_or(!is_background));
    let is_secure = url.scheme() == "https";
    own.or_else(|| match kind {
        ForgeKind::GitHub => {
            let is_public = host == "github.com"
                || (host.ends_with(".ghe.com") && is_named_by(&["GH_HOST"]) == Some(true));
            let named = match is_public {
                true => first(&["GH_TOKEN", "GITHUB_TOKEN"]).filter(|_| is_secure),
                false => first(&["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"])
                    .filter(|_| is_named_by(&["GH_HOST"]) == Some(true)),
            };
            let stored = || {
                (from.from_gh)(host).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
            };
            named.or_else(|| {
                Some(Token {
                    value: (is_secure || host != "github.com").then(stored)??,
                    source: "`gh auth token`",
                })
            })
        }
        ForgeKind::GitLab => first(&["GITLAB_TOKEN"])
            .filter(|_| is_named_by(&["GITLAB_HOST"]).unwrap_or(host == "gitlab.com" && is_secure)),
        ForgeKind::Gitea => first(&["GITEA_TOKEN"]).filter(|_| is_named_by(&["GITEA_HOST"]) == Some(true)),
    })
}
