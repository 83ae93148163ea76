//! `update`.

use std::path::Path;
use std::process::Stdio;

use postil_engine::{Error, Release, Result, redact};
use serde_json::json;

use crate::app::App;
use crate::package::{Origin, Package, copy_program};
use crate::programs;
use crate::terminal::plain;

pub(crate) fn run(app: &App, is_check: bool, is_dry_run: bool) -> Result<()> {
    let Package { program: binary, origin } = Package::running()?;
    if !is_check && origin != Origin::Plain {
        let way = if origin == Origin::Npm { "with npm" } else { "from a wheel" };
        return Err(Error::with_hint(
            format!("Postil was installed {way}"),
            "install the newer package in the same way",
        ));
    }
    let source = app.engine.user_settings()?.update.source;
    if source.is_empty() {
        return Err(Error::with_hint(
            "there is no source to update from",
            "run `postil config set update.source GIT_URL`",
        ));
    }
    let source = as_url(source);
    let (newest, tag) = Release::newest_at(&source)?;
    let is_newer = Some(newest) > Release::parse(Release::OURS);
    let words = match (is_newer, is_check, is_dry_run) {
        (false, ..) => format!("Postil {} is up to date.", Release::OURS),
        (_, true, _) => {
            format!("Postil {newest} is out; this is {}. `postil update` installs it.", Release::OURS)
        }
        (.., true) => {
            format!("Would build {tag} of {} with cargo, and replace {}.", redact(&source), binary.display())
        }
        _ => replace(&binary, &source, &tag)
            .map(|()| format!("Updated Postil from {} to {newest}.", Release::OURS))?,
    };
    let report = json!({"current": Release::OURS, "latest": newest.to_string(), "tag": tag, "available": is_newer, "updated": is_newer && !is_check && !is_dry_run});
    app.emit(&report, |_| plain(words) + "\n")
}

/// Cargo takes neither a path nor `host:path`, as git does.
fn as_url(source: String) -> String {
    match source.split_once(':') {
        _ if source.contains("://") => source,
        _ if Path::new(&source).is_absolute() => format!("file://{source}"),
        Some((host, path)) => format!("ssh://{host}/{path}"),
        None => source,
    }
}

/// The old program stays until the new one has been built and has run.
fn replace(binary: &Path, source: &str, tag: &str) -> Result<()> {
    let failed = |cause: String| Error::with_hint(cause, "the installed version was kept");
    // Beside it, so that a folder we cannot write to shows before the build and not after.
    let root = tempfile::tempdir_in(binary.parent().unwrap_or(binary));
    let root = root.map_err(|error| failed(format!("cannot write beside {}: {error}", binary.display())))?;
    let (built, mut cargo) =
        (root.path().join(format!("bin/postil{}", std::env::consts::EXE_SUFFIX)), programs::command("cargo"));
    cargo
        .args(["install", "--locked", "--git", source, "--tag", tag, "--root"])
        .arg(root.path())
        .arg("postil");
    cargo.env("CARGO_NET_GIT_FETCH_WITH_CLI", "true").current_dir(root.path());
    programs::output(cargo.stderr(Stdio::inherit())).map_err(failed)?;
    programs::output(programs::command(&built).arg("--version")).map_err(failed)?;
    copy_program(&built, binary)?;
    programs::output(programs::command(binary).arg("refresh")).map(drop).map_err(Error::request)
}
