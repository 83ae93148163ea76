//! Where a repository's forge is. Only the user's flags and git's own settings say so, never a file of the project.

use crate::base::forge::{Forge, Remote, fetchable_kind};
use crate::base::{Error, ForgeKind, ForgeSite, Result};
use crate::index::Repo;

/// What the user typed. The rest is remembered from an earlier fetch, or read from the remote's URL.
#[derive(Debug, Default)]
pub struct ForgeChoice {
    pub kind: Option<ForgeKind>,
    pub url: Option<String>,
    pub project: Option<String>,
}

/// Returns it with a scheme, and without the slash at its end.
fn checked_url(typed: &str) -> Result<String> {
    let typed = typed.trim();
    let (scheme, rest) = typed.split_once("://").unwrap_or(("https", typed));
    if rest.contains(['@', '?']) {
        return Err(Error::with_hint(
            "--url must not hold a user, a password or a query, since it is remembered",
            "put the token in POSTIL_FORGE_TOKEN",
        ));
    }
    let (scheme, rest) = (scheme.to_lowercase(), rest.trim_end_matches('/'));
    let is_plain = !rest.is_empty() && rest.chars().all(|c| c.is_alphanumeric() || "-._~/:[]".contains(c));
    if !is_plain || !matches!(&*scheme, "http" | "https") {
        return Err(Error::with_hint(
            format!("`{typed}` is not a forge's address"),
            "give one such as https://git.example.com",
        ));
    }
    let root =
        ["/api/v1", "/api/v3", "/api/v4"].iter().find_map(|api| rest.strip_suffix(api)).unwrap_or(rest);
    Ok(format!("{scheme}://{}", if root == "api.github.com" { "github.com" } else { root }))
}

fn site_from(choice: &ForgeChoice, known: Option<&ForgeSite>, remote: Option<&Remote>) -> Result<ForgeSite> {
    let address = remote.map(Remote::address);
    let (host, path) = address.as_deref().and_then(|address| address.split_once('/')).unzip();
    let scheme = remote.map_or("https", Remote::scheme);
    let url = choice.url.as_deref().map(checked_url).transpose()?;
    let url = url.or(known.map(|site| site.url.clone())).or(host.map(|host| format!("{scheme}://{host}")));
    let url = url.ok_or_else(|| {
        Error::with_hint("this repository has no remote on a forge", "add one, or give --url and --project")
    })?;
    let place = url.split_once("://").map_or("", |(_, place)| place);
    let (forge_host, folder) = place.split_once('/').unwrap_or((place, ""));
    // People paste the project's own page.
    let project_page =
        path.and_then(|path| url.strip_suffix(".git").unwrap_or(&url).strip_suffix(path)?.strip_suffix('/'));
    let below_folder = path.map(|path| path.strip_prefix(&format!("{folder}/")).unwrap_or(path));
    let project = choice.project.as_deref().or(known.map(|site| &*site.project)).or(below_folder);
    let project = project
        .map(|project| project.trim_matches('/'))
        .ok_or_else(|| Error::with_hint("no remote names the project", "give it as --project OWNER/NAME"))?;
    let is_name = |part: &str| {
        !matches!(part, "" | "." | "..") && part.chars().all(|c| c.is_alphanumeric() || "-._~".contains(c))
    };
    if !project.contains('/') || !project.split('/').all(is_name) {
        return Err(Error::with_hint(
            format!("`{project}` is not a project's name"),
            "give it as --project OWNER/NAME",
        ));
    }
    let kind =
        choice.kind.or(known.map(|site| site.kind)).or(fetchable_kind(forge_host)).ok_or_else(|| {
            Error::with_hint(
                format!("cannot tell what kind of forge {forge_host} is"),
                "add --kind github, --kind gitlab or --kind gitea; it is remembered",
            )
        })?;
    Ok(ForgeSite { kind, url: project_page.unwrap_or(&url).to_owned(), project: project.to_owned() })
}

pub(super) fn chosen_site(repo: &Repo, choice: &ForgeChoice, known: Option<&ForgeSite>) -> Result<ForgeSite> {
    let remote = repo.remotes().min_by_key(|remote| Forge::at(remote).is_none());
    site_from(choice, known, remote.as_ref())
}

/// Where links lead: to the site that pull requests were fetched from, or else by the remote.
pub(crate) fn forge_of(repo: &Repo) -> Option<Forge> {
    let fetched = repo.pulls().and_then(|pulls| pulls.state::<ForgeSite>("site").ok()?);
    fetched.map(Forge::of_site).or_else(|| repo.remotes().find_map(|remote| Forge::at(&remote)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_site_comes_from_the_remote_and_the_flags() {
        for (remote, url, expected) in [
            ("git@github.com:o/r.git", None, "GitHub https://github.com o/r"),
            (
                "https://me:pw@gitlab.example.com/g/sub/r.git",
                None,
                "GitLab https://gitlab.example.com g/sub/r",
            ),
            ("http://gitea.lan:3000/o/r", None, "Gitea http://gitea.lan:3000 o/r"),
            ("https://gitea.lan/git/o/r", Some("gitea.lan/git/"), "Gitea https://gitea.lan/git o/r"),
            (
                "git@work:o/r",
                Some("https://github.example.com/api/v3"),
                "GitHub https://github.example.com o/r",
            ),
            ("git@work:o/r", Some("https://codeberg.org/o/r"), "Gitea https://codeberg.org o/r"),
            ("git@work:o/r", None, "cannot tell what kind of forge work is"),
            ("/srv/r.git", None, "this repository has no remote on a forge"),
            ("git@github.com:o/../r", None, "`o/../r` is not a project's name"),
            ("git@work:o/r", Some("file:///etc"), "`file:///etc` is not a forge's address"),
        ] {
            let choice = ForgeChoice { url: url.map(str::to_owned), ..ForgeChoice::default() };
            let told = site_from(&choice, None, Remote::parse(remote).as_ref()).map_or_else(
                |error| error.to_string(),
                |site| format!("{:?} {} {}", site.kind, site.url, site.project),
            );
            assert_eq!(told, expected);
        }
    }
}
