//! How this program came to the machine, which decides how long its path lasts and who may replace it.

use std::path::{Path, PathBuf};

use postil_engine::{Error, Result, files, real_path};

#[derive(PartialEq, Eq)]
pub(crate) enum Origin {
    /// An archive, or cargo.
    Plain,
    Npm,
    /// With the environment that it was installed into.
    Wheel(PathBuf),
}

pub(crate) struct Package {
    /// With no links in it.
    pub program: PathBuf,
    pub origin: Origin,
}

impl Package {
    pub(crate) fn running() -> Result<Self> {
        let program = std::env::current_exe()
            .map_err(|error| Error::request(format!("cannot find this program's own path: {error}")))?;
        let program = real_path(&program);
        // `pip install --user` on Windows has one more folder in between.
        let prefix =
            program.ancestors().skip(2).take(2).find(|own| own.join("share/postil/from-wheel").is_file());
        let origin = match prefix {
            Some(prefix) => Origin::Wheel(prefix.to_owned()),
            None if program.iter().any(|part| part == "node_modules") => Origin::Npm,
            None => Origin::Plain,
        };
        Ok(Self { program, origin })
    }

    /// Whether it lies in a cache, as of `npx` or `uvx`, or in a folder that is named after its version.
    pub(crate) fn is_passing(&self) -> bool {
        let is_cache = |name: &str| {
            matches!(name, "_npx" | ".pnpm") || name.starts_with("bunx-") || name.starts_with("dlx-")
        };
        match &self.origin {
            Origin::Plain => false,
            Origin::Npm => self.program.iter().filter_map(|part| part.to_str()).any(is_cache),
            Origin::Wheel(prefix) => {
                prefix.ancestors().skip(1).take(2).any(|own| own.join("CACHEDIR.TAG").is_file())
            }
        }
    }

    /// The VS Code extension that came with it.
    pub(crate) fn extension(&self) -> Option<PathBuf> {
        let file = match &self.origin {
            Origin::Wheel(prefix) => prefix.join("share/postil/postil.vsix"),
            _ => self.program.with_file_name("postil.vsix"),
        };
        file.is_file().then_some(file)
    }
}

/// Puts a copy of a program where another may be running.
pub(crate) fn copy_program(from: &Path, to: &Path) -> Result<()> {
    let failed = |error: std::io::Error| {
        Error::request(format!("cannot copy {} to {}: {error}", from.display(), to.display()))
    };
    let bytes = std::fs::read(from).map_err(failed)?;
    if std::fs::read(to).is_ok_and(|known| known == bytes) {
        return Ok(());
    }
    // Windows lets a running program be renamed, but not replaced.
    if cfg!(windows) && to.exists() {
        std::fs::rename(to, to.with_extension("old")).map_err(failed)?;
    }
    files::replace(to, &bytes)?;
    Ok(files::make_executable(to)?)
}
