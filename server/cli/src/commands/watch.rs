//! `watch`.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use postil_engine::{Caller, Error, Result, SyncMode, Watch, files, text};
use serde_json::json;

use crate::app::App;
use crate::terminal::{self, plain};

const INTERVAL: Duration = Duration::from_secs(2);

pub(crate) fn run(app: &App) -> Result<()> {
    app.engine.data().create()?;
    // The lock ends with its process, so nothing stale can be left in the file.
    let lock = files::open_lock(&app.engine.data().path().join("watch.lock"))?;
    lock.try_lock().map_err(|_| Error::request("another `postil watch` is running"))?;
    terminal::remark("Watching the registered repositories.\n");
    // With no watch while a repository cannot be opened, which is said once.
    let mut watched: HashMap<String, Option<(Watch, Option<u64>)>> = HashMap::new();
    loop {
        let known = app.engine.repositories(Caller::Person)?;
        watched.retain(|path, _| known.iter().any(|known| known.path == *path && !known.missing));
        for known in known.iter().filter(|known| !known.missing) {
            let is_new = !watched.contains_key(&known.path);
            let complain =
                |error: Error| terminal::warn(vec![format!("{}: {}", known.name, error.explain())]);
            let state = watched.entry(known.path.clone()).or_default();
            if state.is_none() {
                let repo = app.engine.open(Path::new(&known.path), Caller::Person);
                *state = repo
                    .map_err(|error| is_new.then(|| complain(error)))
                    .ok()
                    .map(|repo| (repo.watch(), None));
            }
            let Some((watch, seen)) = state else { continue };
            let stamp = Some(watch.stamp());
            if *seen != stamp {
                *seen = stamp;
                catch_up(app, Path::new(&known.path)).unwrap_or_else(complain);
            }
        }
        std::thread::sleep(INTERVAL);
    }
}

fn catch_up(app: &App, root: &Path) -> Result<()> {
    let mut repo = app.engine.open(root, Caller::Person)?;
    if repo.head_id().is_none() {
        return Ok(());
    }
    let (added, name) = (repo.sync_all(SyncMode::Full, &|_, _, _| {})?.added, repo.known().name);
    app.engine.index_when_idle(root.to_owned());
    match added {
        0 => Ok(()),
        _ if app.json => terminal::print(&format!("{}\n", json!({"repo": name, "added": added}))),
        _ => terminal::print(&format!("{}: indexed {}\n", plain(name), text::count(added, "commit"))),
    }
}
