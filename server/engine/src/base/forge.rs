//! Links to commits and pull requests, from a remote's URL and a commit's message alone. No link beats a dead one.

use postil_git::{Message, Oid};

use super::pulls::{ForgeKind, ForgeSite};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    GitHub,
    GitLab,
    Gitea,
    Bitbucket,
    Azure,
    Gerrit,
}

pub(crate) struct Forge {
    kind: Kind,
    /// With its scheme.
    site: String,
    project: String,
}

/// A network remote, with no user, password or token.
pub(crate) struct Remote {
    /// `None` for SSH and git's own protocol.
    web_scheme: Option<&'static str>,
    host: String,
    path: String,
}

fn is_plain(text: &str) -> bool {
    text.chars().all(|c| c.is_alphanumeric() || "-._~/%:+".contains(c))
}

impl Remote {
    pub(crate) fn parse(url: &str) -> Option<Self> {
        let (scheme, rest) = url.trim().split_once("://").unwrap_or(("scp", url.trim()));
        // A password may hold any character, so only what follows the last `@` is safe.
        let rest = rest.split('?').next()?.rsplit('@').next()?;
        let (host, path) = rest.split_once(if scheme == "scp" { ':' } else { '/' })?;
        let web_scheme = ["http", "https"].into_iter().find(|own| *own == scheme);
        // An SSH port says nothing of the web one.
        let host = if web_scheme.is_some() { host } else { host.split(':').next()? };
        let port_is_number = host.split_once(':').is_none_or(|(_, port)| port.parse::<u16>().is_ok());
        let is_host = scheme != "file" && host.len() > 1 && !host.contains('/') && port_is_number;
        let path = path.trim_matches('/').trim_end_matches(".git").to_owned();
        (is_host && is_plain(host) && is_plain(&path)).then(|| Self { web_scheme, host: host.into(), path })
    }

    /// With the host that `resolve` gives for what may be an alias in the user's SSH settings.
    pub(crate) fn resolved(self, resolve: impl Fn(&str) -> String) -> Self {
        let may_be_alias = self.web_scheme.is_none() && !PUBLIC_HOSTS.contains(&&*self.host);
        let host = may_be_alias.then(|| resolve(&self.host)).filter(|host| is_plain(host));
        // The machine that takes SSH connections often has only a number, or a name that says nothing of a forge.
        let host = host.filter(|host| Kind::at(host).is_some() || Kind::at(&self.host).is_none());
        Self { host: host.unwrap_or(self.host), ..self }
    }

    pub(crate) fn scheme(&self) -> &'static str {
        self.web_scheme.unwrap_or("https")
    }

    /// `host/owner/name`.
    pub(crate) fn address(&self) -> String {
        let host = self.host.to_lowercase();
        let host = match self.web_scheme {
            Some(_) => &host,
            None => host.trim_start_matches("ssh.").trim_start_matches("altssh."),
        };
        // The usual way to name an alias, as in `github.com-work`.
        let public = PUBLIC_HOSTS.into_iter().find(|known| host.starts_with(&format!("{known}-")));
        format!("{}/{}", public.unwrap_or(host), self.path)
    }
}

const PUBLIC_HOSTS: [&str; 4] = ["github.com", "gitlab.com", "bitbucket.org", "codeberg.org"];

/// What tells one project from another, among a remote's URLs. A short form such as `gh:owner/name` has no dot.
pub(crate) fn address(urls: &[String]) -> Option<String> {
    let remotes = urls.iter().filter_map(|url| Remote::parse(url));
    remotes.min_by_key(|remote| !remote.host.contains('.')).map(|remote| remote.address())
}

impl Kind {
    fn at(host: &str) -> Option<Self> {
        let has = |names: &[&str]| names.iter().any(|name| host.contains(name));
        match host {
            "bitbucket.org" => Some(Self::Bitbucket),
            _ if host.ends_with("dev.azure.com") || host.ends_with(".visualstudio.com") => Some(Self::Azure),
            _ if has(&["github"]) || host.ends_with(".ghe.com") => Some(Self::GitHub),
            _ if has(&["gitlab"]) => Some(Self::GitLab),
            _ if has(&["gitea", "forgejo", "codeberg"]) => Some(Self::Gitea),
            _ => None,
        }
    }
}

/// Of those whose pull requests can be fetched.
pub(crate) fn fetchable_kind(host: &str) -> Option<ForgeKind> {
    match Kind::at(host)? {
        Kind::GitHub => Some(ForgeKind::GitHub),
        Kind::GitLab => Some(ForgeKind::GitLab),
        Kind::Gitea => Some(ForgeKind::Gitea),
        _ => None,
    }
}

impl Forge {
    /// `None` for a host whose URL layout we cannot know, or that no browser would find.
    pub(crate) fn at(remote: &Remote) -> Option<Self> {
        let address = remote.address();
        let (host, path) = address.split_once('/')?;
        let kind = Kind::at(host).filter(|_| remote.web_scheme.is_some() || host.contains('.'))?;
        let (host, project) = match path.split('/').collect::<Vec<_>>()[..] {
            ["v3", owner, project, name] if kind == Kind::Azure => {
                ("dev.azure.com", format!("{owner}/{project}/_git/{name}"))
            }
            _ => (host, path.to_owned()),
        };
        Some(Self { kind, site: format!("{}://{host}", remote.scheme()), project })
    }

    /// As the user named it to `forge fetch`.
    pub(crate) fn of_site(site: ForgeSite) -> Self {
        let kind = match site.kind {
            ForgeKind::GitHub => Kind::GitHub,
            ForgeKind::GitLab => Kind::GitLab,
            ForgeKind::Gitea => Kind::Gitea,
        };
        Self { kind, site: site.url, project: site.project }
    }

    pub(crate) fn commit_url(&self, commit: Oid) -> String {
        let route = match self.kind {
            Kind::GitLab => "-/commit",
            Kind::Bitbucket => "commits",
            _ => "commit",
        };
        format!("{}/{}/{route}/{commit}", self.site, self.project)
    }

    /// `None` if the message is another forge's, as after a project has moved.
    pub(crate) fn pull_request_url(&self, landed: &Landed) -> Option<String> {
        let route = match self.kind {
            Kind::GitLab => "-/merge_requests",
            Kind::Gitea => "pulls",
            Kind::Bitbucket => "pull-requests",
            Kind::Azure => "pullrequest",
            Kind::GitHub | Kind::Gerrit => "pull",
        };
        let project = landed.project.as_ref().unwrap_or(&self.project);
        landed
            .kinds
            .contains(&self.kind)
            .then(|| format!("{}/{project}/{route}/{}", self.site, landed.number))
    }
}

/// The pull request that a merge or a squashed commit says it landed.
pub(crate) struct Landed {
    pub number: u32,
    /// Where the message itself gives it.
    pub url: Option<String>,
    /// The forges that word it so.
    kinds: &'static [Kind],
    /// Where the message names it.
    project: Option<String>,
}

impl Landed {
    pub(crate) fn by(message: &Message) -> Option<Self> {
        let in_trailer = Self::in_trailer(message);
        match Self::in_text(message) {
            Some(own) => Some(
                in_trailer
                    .filter(|linked| linked.number == own.number && linked.url.is_some())
                    .unwrap_or(own),
            ),
            None => in_trailer,
        }
    }

    fn in_text(Message { subject, body, .. }: &Message) -> Option<Self> {
        const HUBS: &[Kind] = &[Kind::GitHub, Kind::Gitea];
        let of = |text: &str, kinds, project: &str| {
            let number = text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
            let project = Some(project.to_owned()).filter(|own| own.contains('/') && is_plain(own));
            Some(Self { number, url: None, kinds, project })
        };
        let openings: [(_, &[Kind]); 5] = [
            ("Merge pull request #", &[Kind::GitHub, Kind::Gitea, Kind::Bitbucket]),
            ("Auto merge of #", HUBS),
            ("Rollup merge of #", HUBS),
            ("Merged PR ", &[Kind::Azure]),
            ("Pull request #", &[Kind::Bitbucket]),
        ];
        let closings: [(_, &[Kind]); 3] =
            [("(#", HUBS), ("(!", &[Kind::GitLab]), ("(pull request #", &[Kind::Bitbucket])];
        let is_number = |text: &&str| text.parse::<u32>().is_ok();
        let opening =
            || openings.iter().find_map(|(start, kinds)| of(subject.strip_prefix(start)?, kinds, ""));
        let closing = || {
            let rest = subject.strip_suffix(')')?;
            closings.iter().find_map(|(start, kinds)| {
                of(rest.rsplit_once(start).map(|(_, own)| own).filter(is_number)?, kinds, "")
            })
        };
        let by_gitlab = || {
            let (project, rest) = body.rsplit_once("See merge request ")?.1.split_once('!')?;
            of(rest, &[Kind::GitLab], project)
        };
        let by_gitea =
            || of(subject.strip_prefix("Merge pull request '")?.rsplit_once("' (#")?.1, &[Kind::Gitea], "");
        // As bors's `Merge #12`, or a script's `Merge owner/name#12: title`. A batch of several names no one of them.
        let by_robot = || {
            let (project, rest) = subject.strip_prefix("Merge ")?.split_once('#')?;
            of(rest.split(": ").next().filter(is_number).filter(|_| !project.contains(' '))?, HUBS, project)
        };
        by_gitlab().or_else(opening).or_else(by_gitea).or_else(closing).or_else(by_robot)
    }

    fn in_trailer(message: &Message) -> Option<Self> {
        const KEYS: [&str; 4] = ["pr-url", "pull-request", "pr", "reviewed-on"];
        message.trailers.iter().filter(|own| KEYS.contains(&&*own.key.to_lowercase())).find_map(|trailer| {
            let value = trailer.value.trim_end_matches('/');
            let is_url =
                ["https://", "http://"].iter().any(|scheme| value.starts_with(scheme)) && is_plain(value);
            let is_gerrit = trailer.key.eq_ignore_ascii_case("reviewed-on") && !value.contains("/pulls/");
            Some(Self {
                number: value.rsplit(['/', '#']).next()?.parse().ok()?,
                url: is_url.then(|| value.to_owned()),
                kinds: if is_gerrit { &[Kind::Gerrit] } else { &[Kind::GitHub, Kind::Gitea] },
                project: None,
            })
        })
    }

    /// What a merge's message calls it.
    pub(crate) fn title_in(Message { subject, body, trailers }: &Message) -> Option<&str> {
        let by_gitea = || Some(subject.strip_prefix("Merge pull request '")?.rsplit_once("' (#")?.0);
        let by_azure = || Some(subject.strip_prefix("Merged PR ")?.split_once(": ")?.1);
        let first_line = body.lines().next().filter(|line| !line.starts_with("See merge request"));
        let by_bors = || {
            // Alone in the body, its line `12: Title` reads as a trailer.
            let number = subject.strip_prefix("Merge #")?;
            let as_trailer = trailers.iter().find(|own| own.key == number).map(|own| &*own.value);
            let title = as_trailer.or_else(|| first_line?.strip_prefix(number)?.strip_prefix(": "))?;
            title.split(" r=").next()
        };
        by_gitea()
            .or_else(by_azure)
            .or_else(by_bors)
            .or(subject.rsplit_once(" (#").map(|(title, _)| title))
            .or(first_line)
    }
}

/// Its number on a forge that can be fetched from. Gerrit and Azure DevOps count on their own.
pub(crate) fn pull_request_number(message: &Message) -> Option<u32> {
    Landed::by(message).filter(|own| !matches!(own.kinds, [Kind::Gerrit | Kind::Azure])).map(|own| own.number)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn link(remote: &str, message: &str) -> String {
        let landed = Landed::by(&Message::parse(message)).unwrap();
        let forge = Remote::parse(remote).and_then(|remote| Forge::at(&remote));
        landed.url.clone().or_else(|| forge?.pull_request_url(&landed)).unwrap_or_default()
    }

    #[test]
    fn links_carry_no_credentials_and_lead_only_where_a_browser_can_go() {
        for (remote, expected) in [
            ("git@github.com:o/r.git", "https://github.com/o/r/pull/7"),
            ("git@github.com-work:o/r", "https://github.com/o/r/pull/7"),
            ("https://user:p@s/s@github.com/o/r/", "https://github.com/o/r/pull/7"),
            ("https://github.com/o/r.git?token=abc", "https://github.com/o/r/pull/7"),
            ("ssh://git@gitea.example.com:2222/o/r.git", "https://gitea.example.com/o/r/pulls/7"),
            ("http://gitea:3000/o/r", "http://gitea:3000/o/r/pulls/7"),
            ("git@github-work:o/r", ""),
            ("https://github:pa/ss?word@example.com/o/r", ""),
            ("https://example.com/o/r", ""),
            ("/srv/github/r.git", ""),
            ("file:///srv/github/r.git", ""),
        ] {
            assert_eq!(link(remote, "Fix (#7)"), expected, "{remote}");
        }
    }

    #[test]
    fn a_link_needs_a_message_in_that_forges_words() {
        let (hub, lab, azure) =
            ("git@github.com:o/r", "git@gitlab.com:g/r", "git@ssh.dev.azure.com:v3/o/p/r");
        for (remote, message, expected) in [
            (
                lab,
                "Merge branch 'b'\n\nSee merge request up/r!8",
                "https://gitlab.com/up/r/-/merge_requests/8",
            ),
            (azure, "Merged PR 31: Clear the key", "https://dev.azure.com/o/p/_git/r/pullrequest/31"),
            (
                "https://me@bitbucket.org/o/r",
                "Merged in b (pull request #9)",
                "https://bitbucket.org/o/r/pull-requests/9",
            ),
            (hub, "Fix\n\nReviewed-on: https://review.example/c/r/+/5", "https://review.example/c/r/+/5"),
            (hub, "Fix\n\nReviewed-on: https://x.example/a)[b](command:c/5", ""),
            (hub, "Merged PR 31: Clear the key", ""),
            (lab, "Fix (#7)", ""),
        ] {
            assert_eq!(link(remote, message), expected, "{message}");
        }
    }

    #[test]
    fn each_forge_names_its_pull_requests() {
        for (message, number, title) in [
            ("Merge pull request #12 from o/b\n\nTitle", Some(12), Some("Title")),
            ("Fix the cache (#3) (#45)", Some(45), Some("Fix the cache (#3)")),
            ("Merge branch 'b' into 'main'\n\nTitle\n\nSee merge request g/r!8", Some(8), Some("Title")),
            ("Merge pull request 'Title (#2)' (#6) from b into main", Some(6), Some("Title (#2)")),
            ("Merge #14\n\n14: Title r=a a=b", Some(14), Some("Title")),
            ("Merge #14 #15", None, None),
            ("Fix\n\nPR-URL: https://github.com/o/r/pull/77", Some(77), None),
            ("Merge o/r#31: Clear the key", Some(31), None),
            ("Fix\n\nReviewed-on: https://example.com/o/r/pulls/5", Some(5), None),
            ("Fix\n\nReviewed-on: https://example.com/c/r/+/5", None, None),
            ("Fix #12 in the cache", None, None),
        ] {
            let message = Message::parse(message);
            assert_eq!(
                (pull_request_number(&message), Landed::title_in(&message)),
                (number, title),
                "{}",
                message.subject
            );
        }
    }
}
