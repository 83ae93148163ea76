//! Development servers that were left running in a project.

use std::path::Path;
use std::time::{Duration, Instant};

use serde::Serialize;
use sysinfo::{
    Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, Signal, System, UpdateKind,
};

/// A program, then the words that it must be given.
const KNOWN: &str = "vite, next dev, next-server, nuxt dev, astro dev, webpack serve, webpack-dev-server, react-scripts start, ng serve, \
    nodemon, http-server, live-server, storybook dev, npm dev, npm start, pnpm dev, yarn dev, bun dev, uvicorn, gunicorn, flask run, \
    fastapi dev, manage.py runserver, http.server, mkdocs serve, streamlit run, rails server, rails s, jekyll serve, hugo server, \
    cargo-watch, trunk serve, air, php -S, artisan serve";
const INTERPRETERS: [&str; 7] = ["node", "python", "ruby", "php", "bun", "deno", "env"];
const TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Serialize)]
pub(super) struct Server {
    pub pid: u32,
    pub command: String,
    pub stopped: bool,
}

/// By what is run, never by what is merely named, as in `vim vite.config.ts`.
fn is_server(words: &[String]) -> bool {
    let name = |word: &str| {
        word.rsplit(['/', '\\'])
            .next()
            .unwrap_or(word)
            .trim_end_matches(".js")
            .trim_end_matches(".exe")
            .to_owned()
    };
    let is_interpreter = words
        .first()
        .is_some_and(|first| INTERPRETERS.iter().any(|known| name(first).to_lowercase().starts_with(known)));
    let script = words
        .iter()
        .skip(1)
        .position(|word| !word.starts_with('-'))
        .filter(|_| is_interpreter)
        .map(|at| at + 1);
    [Some(0), script].into_iter().flatten().filter_map(|at| words[at..].split_first()).any(
        |(program, rest)| {
            let is_one_off = rest.iter().any(|word| matches!(word.as_str(), "build" | "install" | "test"));
            !is_one_off
                && KNOWN.split(", ").map(|known| known.split(' ')).any(|mut known| {
                    known.next() == Some(&name(program))
                        && known.all(|word| rest.iter().any(|own| own == word))
                })
        },
    )
}

fn words(process: &Process) -> Vec<String> {
    match process.cmd() {
        // Node programs rewrite their arguments as one title.
        [title, rest @ ..] if rest.iter().all(|word| word.is_empty()) => {
            title.to_string_lossy().split_whitespace().map(str::to_owned).collect()
        }
        all => all.iter().map(|word| word.to_string_lossy().into_owned()).collect(),
    }
}

/// Only this user's, with a known command and a working folder in the project.
pub(super) fn find(root: &Path, stops: bool) -> Vec<Server> {
    let Ok(mut system) = System::new() else { return Vec::new() };
    let facts = ProcessRefreshKind::nothing()
        .without_tasks()
        .with_cmd(UpdateKind::Always)
        .with_cwd(UpdateKind::Always)
        .with_user(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, facts);
    let ours: Vec<&Process> =
        std::iter::successors(system.process(Pid::from_u32(std::process::id())), |process| {
            system.process(process.parent()?)
        })
        .take(100)
        .collect();
    let Some(user) = ours.first().and_then(|own| own.user_id()) else { return Vec::new() };
    // A worktree or another repository below the root is another project.
    let is_inside = |folder: &Path| {
        folder.ancestors().find(|folder| *folder == root || folder.join(".git").exists()) == Some(root)
    };
    let found = system.processes().values().filter(|process| {
        process.user_id() == Some(user)
            && process.cwd().is_some_and(is_inside)
            && is_server(&words(process))
            && ours.iter().all(|own| own.pid() != process.pid())
    });
    let mut servers = Vec::new();
    for process in found {
        if stops {
            process.kill_with(Signal::Term).unwrap_or_else(|| process.kill());
        }
        servers.push(Server {
            pid: process.pid().as_u32(),
            command: postil_engine::redact(&words(process).join(" ")),
            stopped: false,
        });
    }
    let deadline = Instant::now() + TIMEOUT;
    while stops && servers.iter().any(|server| !server.stopped) && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(50));
        system.refresh_processes_specifics(
            ProcessesToUpdate::All,
            true,
            ProcessRefreshKind::nothing().without_tasks(),
        );
        servers.iter_mut().for_each(|server| {
            server.stopped = system
                .process(Pid::from_u32(server.pid))
                .is_none_or(|process| process.status() == ProcessStatus::Zombie)
        });
    }
    servers.sort_by_key(|server| server.pid);
    servers
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_server_is_known_by_what_runs() {
        let is_server =
            |line: &str| super::is_server(&line.split(' ').map(str::to_owned).collect::<Vec<_>>());
        assert!(
            [
                "node /a/.bin/vite --port 3",
                "python3 -m http.server",
                "npm run dev",
                "python manage.py runserver",
                "php -S localhost:80"
            ]
            .into_iter()
            .all(is_server)
        );
        assert!(
            ![
                "vim vite",
                "grep -r uvicorn",
                "node vite build",
                "npm install dev",
                "python manage.py migrate",
                "python a.py flask run"
            ]
            .into_iter()
            .any(is_server)
        );
    }
}
