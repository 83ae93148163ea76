//! What the process's environment means for the engine.

use std::path::PathBuf;

use etcetera::BaseStrategy;
use postil_agents::{InstallEnv, Os};
use postil_engine::{Engine, Error, ForgeReader, ForgeSite, Options, Result, SettingsSources};
use postil_forge::Credentials;

use crate::package::{Origin, Package};
use crate::programs;

fn variables() -> Vec<(String, String)> {
    std::env::vars_os()
        .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()))
        .collect()
}

/// `POSTIL_HOME`, made absolute.
fn chosen_data_folder() -> Option<PathBuf> {
    std::path::absolute(std::env::var_os("POSTIL_HOME")?).ok()
}

/// While `git commit -a` runs a hook, what it will commit is staged in a file of its own.
pub(crate) fn git_index() -> Option<PathBuf> {
    std::path::absolute(std::env::var_os("GIT_INDEX_FILE")?).ok()
}

fn connect_forge(site: &ForgeSite, is_background: bool) -> Result<Box<dyn ForgeReader>> {
    let from_gh = |host: &str| {
        let mut gh = programs::command("gh");
        // With these set, gh hands them out for whatever host it is asked about.
        for name in ["GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"] {
            gh.env_remove(name);
        }
        programs::output(gh.args(["auth", "token", "--hostname", host])).ok()
    };
    let credentials = Credentials { variable: &|name| std::env::var(name).ok(), from_gh: &from_gh };
    postil_forge::connect(site, &credentials, is_background)
}

pub(crate) fn engine() -> Result<Engine> {
    if let Some(git_dir) = std::env::var_os("GIT_DIR") {
        postil_engine::choose_repository(&git_dir, std::env::var_os("GIT_WORK_TREE").as_deref())?;
    }
    let data_folder = match chosen_data_folder() {
        Some(folder) => folder,
        None => {
            let platform = etcetera::base_strategy::choose_native_strategy();
            let platform = platform.map_err(|_| {
                Error::with_hint("there is no home folder to keep data in", "set POSTIL_HOME")
            })?;
            platform.data_dir().join("postil")
        }
    };
    let environment = variables().into_iter().filter(|(name, _)| name.starts_with("POSTIL_")).collect();
    let settings = SettingsSources { user_file: data_folder.join("config.toml"), environment };
    let unpacker = vec![std::env::current_exe().unwrap_or_default().into(), "unpack".into()];
    Ok(Engine::new(Options {
        data_folder,
        settings,
        user_home: std::env::home_dir(),
        unpacker,
        connect: postil_llm::connect,
        connect_forge,
    }))
}

/// This program's path, through the link on PATH if there is one, since that outlasts an upgrade.
/// For a program that lies in a cache, it is where `install` puts a copy.
fn stable_binary(engine: &Engine) -> Result<PathBuf> {
    let (package, name) = (Package::running()?, format!("postil{}", std::env::consts::EXE_SUFFIX));
    if package.is_passing() {
        return Ok(engine.data().path().join("bin").join(name));
    }
    // Some version managers put a folder on PATH that goes with its shell.
    if package.origin == Origin::Npm {
        return Ok(package.program);
    }
    let path = std::env::var_os("PATH").unwrap_or_default();
    let on_path = std::env::split_paths(&path).map(|folder| folder.join(&name));
    let as_typed = std::env::args_os().next().and_then(|typed| std::path::absolute(typed).ok());
    Ok(on_path
        .chain(as_typed)
        .find(|path| path.is_absolute() && postil_engine::real_path(path) == package.program)
        .unwrap_or(package.program.clone()))
}

/// For the user's own settings.
pub(crate) fn site(engine: &Engine) -> Result<InstallEnv> {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let variable = |name: &&str| {
        let value = PathBuf::from(std::env::var_os(name)?);
        Some((
            (*name).to_owned(),
            if matches!(*name, "PATH" | "NVIM_APPNAME") { value } else { std::path::absolute(value).ok()? },
        ))
    };
    Ok(InstallEnv {
        os: Os::CURRENT,
        home: std::env::home_dir().ok_or_else(|| Error::request("there is no home folder"))?,
        project: None,
        git_hooks: None,
        git_folders: None,
        binary: stable_binary(engine)?,
        data_folder: (is_set("POSTIL_HOME") || is_set("XDG_DATA_HOME"))
            .then(|| engine.data().path().to_owned()),
        environment: InstallEnv::VARIABLES.iter().filter_map(variable).collect(),
    })
}
