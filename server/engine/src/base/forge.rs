//! Links and pull requests on GitHub, GitLab and Bitbucket, from the remote's URL alone.

use postil_git::{Message, Oid};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    GitHub,
    GitLab,
    Bitbucket,
}

pub(crate) struct Forge {
    kind: Kind,
    project: String,
}

/// `host/owner/name` for a network remote, with no user, password or token.
pub(crate) fn address(remote: &str) -> Option<String> {
    let (scheme, rest) = remote.trim().split_once("://").unwrap_or(("scp", remote.trim()));
    let rest = rest.split('?').next()?;
    // A password may hold any character, so only what follows the last `@` is safe.
    let rest = rest.rsplit('@').next()?;
    let (host, path) = rest.split_once(if scheme == "scp" { ':' } else { '/' })?;
    // An SSH port says nothing of the web one, and `github.com-work` is an alias in the user's SSH settings.
    let host = match scheme {
        "http" | "https" => host,
        _ => host.split(':').next()?.trim_start_matches("ssh.").trim_start_matches("altssh."),
    };
    let host = ["github.com", "gitlab.com", "bitbucket.org"]
        .into_iter()
        .find(|known| host.starts_with(&format!("{known}-")))
        .unwrap_or(host);
    let address = format!("{}/{}", host.to_lowercase(), path.trim_matches('/').trim_end_matches(".git"));
    let is_plain = address.chars().all(|c| c.is_alphanumeric() || "-._~/%".contains(c) || c == ':');
    let port_is_number = host.split_once(':').is_none_or(|(_, port)| port.parse::<u16>().is_ok());
    (scheme != "file" && host.len() > 1 && !host.contains('/') && is_plain && port_is_number)
        .then_some(address)
}

impl Forge {
    /// `None` for a host whose URL layout we cannot know.
    pub(crate) fn at(address: &str) -> Option<Self> {
        let host = address.split('/').next()?;
        let kind = match host {
            "bitbucket.org" => Kind::Bitbucket,
            _ if host.contains("github") || host.ends_with(".ghe.com") => Kind::GitHub,
            _ if host.contains("gitlab") => Kind::GitLab,
            _ => return None,
        };
        Some(Self { kind, project: format!("https://{address}") })
    }

    pub(crate) fn commit_url(&self, commit: Oid) -> String {
        let route = match self.kind {
            Kind::GitHub => "commit",
            Kind::GitLab => "-/commit",
            Kind::Bitbucket => "commits",
        };
        format!("{}/{route}/{commit}", self.project)
    }

    pub(crate) fn pull_request_url(&self, number: u32) -> String {
        let route = match self.kind {
            Kind::GitHub => "pull",
            Kind::GitLab => "-/merge_requests",
            Kind::Bitbucket => "pull-requests",
        };
        format!("{}/{route}/{number}", self.project)
    }
}

/// The number of the pull request that a merge or a squashed commit says it landed.
pub(crate) fn pull_request_number(message: &Message) -> Option<u32> {
    let leading = |text: &str| text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
    let subject = message.subject.as_str();
    // As `Merge #12: title` and `Merge owner/name#12: title`.
    let by_script = || {
        let (project, rest) = subject.strip_prefix("Merge ")?.split_once('#')?;
        rest.split_once(": ")?.0.parse().ok().filter(|_| !project.contains(' '))
    };
    let opening =
        ["Merge pull request #", "Auto merge of #", "Rollup merge of #", "Merged PR ", "Pull request #"];
    let closing = ["(#", "(!", "(pull request #"];
    let from_trailer = || {
        let trailer = message.trailers.iter().find(|t| {
            ["pr-url", "pull-request", "pr"].iter().any(|key| t.key.eq_ignore_ascii_case(key))
                || (t.key == "Reviewed-on" && t.value.contains("/pulls/"))
        })?;
        trailer.value.trim_end_matches('/').rsplit(['/', '#']).next()?.parse().ok()
    };
    (opening.iter().find_map(|start| leading(subject.strip_prefix(start)?)))
        .or_else(|| {
            closing.iter().find_map(|start| subject.strip_suffix(')')?.rsplit_once(start)?.1.parse().ok())
        })
        .or_else(|| leading(message.body.rsplit_once("See merge request ")?.1.split_once('!')?.1))
        .or_else(by_script)
        .or_else(from_trailer)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_never_carry_credentials() {
        for (remote, link) in [
            ("git@github.com:o/r.git", Some("https://github.com/o/r/pull/7")),
            ("git@github.com-work:o/r", Some("https://github.com/o/r/pull/7")),
            ("https://user:p@s/s@github.com/o/r/", Some("https://github.com/o/r/pull/7")),
            ("https://github.com/o/r.git?token=abc", Some("https://github.com/o/r/pull/7")),
            (
                "ssh://git@gitlab.example.com:2222/g/sub/r.git",
                Some("https://gitlab.example.com/g/sub/r/-/merge_requests/7"),
            ),
            ("https://me@bitbucket.org/o/r.git", Some("https://bitbucket.org/o/r/pull-requests/7")),
            ("https://github:pa/ss?word@example.com/o/r", None),
            ("https://example.com/o/r", None),
            ("/srv/github/r.git", None),
            ("file:///srv/github/r.git", None),
        ] {
            let forge = address(remote).and_then(|address| Forge::at(&address));
            assert_eq!(forge.map(|forge| forge.pull_request_url(7)).as_deref(), link, "{remote}");
        }
    }

    #[test]
    fn each_forge_names_its_pull_requests() {
        for (message, number) in [
            ("Merge pull request #12 from o/b\n\nTitle", Some(12)),
            ("Fix the cache (#3) (#45)", Some(45)),
            ("Merge branch 'b' into 'main'\n\nTitle\n\nSee merge request g/r!8", Some(8)),
            ("Merged in b (pull request #9)", Some(9)),
            ("Fix\n\nPR-URL: https://github.com/o/r/pull/77", Some(77)),
            ("Merge o/r#31: Clear the key", Some(31)),
            ("Fix\n\nReviewed-on: https://example.com/o/r/pulls/5", Some(5)),
            ("Fix #12 in the cache", None),
        ] {
            assert_eq!(pull_request_number(&Message::parse(message)), number, "{message}");
        }
    }
}
