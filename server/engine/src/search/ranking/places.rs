//! Signals from the files that a query points at: by a stack frame, a path or a module's name.

use rustc_hash::FxHashMap;

use super::Ranked;
use crate::search::clues::Clues;

const MAX_PLACES: usize = 300;

/// Paths in parts, found by their last.
struct Endings<'a>(FxHashMap<&'a str, Vec<(usize, Vec<&'a str>)>>);

impl<'a> Endings<'a> {
    fn of(paths: impl Iterator<Item = (usize, &'a str)>) -> Self {
        let mut endings = Self(FxHashMap::default());
        for (at, path) in paths {
            let parts: Vec<&str> = path.rsplit('/').collect();
            endings.0.entry(parts[0]).or_default().push((at, parts));
        }
        endings
    }

    /// The files that end most as `written` does. One name in common is chance, if both have more to compare.
    fn closest(&self, written: &str) -> Vec<usize> {
        let wanted: Vec<&str> = written.rsplit('/').collect();
        let agreeing =
            |parts: &[&str]| parts.iter().zip(&wanted).take_while(|(a, b)| a.eq_ignore_ascii_case(b)).count();
        let named = || self.0.get(wanted[0]).into_iter().flatten();
        let best = named().map(|(_, parts)| agreeing(parts)).max().unwrap_or(0);
        let is_closest =
            |parts: &[&str]| agreeing(parts) == best && (best > 1 || parts.len().min(wanted.len()) == 1);
        named().filter(|(_, parts)| is_closest(parts)).map(|(at, _)| *at).collect()
    }
}

pub(super) fn add(clues: &Clues, files: &mut [Ranked]) {
    if clues.frames.is_empty() && clues.paths.is_empty() && clues.modules.is_empty() {
        return;
    }
    let paths: Vec<String> = files.iter().map(|file| file.document.path.to_string()).collect();
    let endings = |part: fn(&str) -> &str| Endings::of(paths.iter().map(|path| part(path)).enumerate());
    let whole = endings(|path| path);
    let frames = clues
        .frames
        .iter()
        .take(MAX_PLACES)
        .map(|path| whole.closest(path))
        .filter(|found| !found.is_empty());
    for (depth, found) in frames.enumerate() {
        for &at in &found {
            let (signals, share) = (&mut files[at].signals, 1.0 / found.len() as f32);
            signals.last_frame = signals.last_frame.max(share * 0.7_f32.powi(depth as i32));
        }
    }
    for found in clues.paths.iter().take(MAX_PLACES).map(|path| whole.closest(path)) {
        for &at in &found {
            files[at].signals.named_path = files[at].signals.named_path.max(1.0 / found.len() as f32);
        }
    }
    let modules = endings(|path| path.rsplit_once('.').map_or(path, |(module, _)| module));
    let folders = endings(postil_syntax::folder_of);
    for name in clues.modules.iter().take(MAX_PLACES) {
        // A dotted name may go on past its module, to something in it.
        let heads = || std::iter::successors(Some(name.as_str()), |name| Some(name.rsplit_once('/')?.0));
        let first_in = |endings: &Endings| {
            let mut found = heads().filter(|head| head.contains('/')).map(|head| endings.closest(head));
            found.find(|files| !files.is_empty()).unwrap_or_default()
        };
        let found = first_in(&modules);
        for &at in &found {
            files[at].signals.named_module = files[at].signals.named_module.max(1.0 / found.len() as f32);
        }
        for at in first_in(&folders) {
            files[at].signals.named_folder = 1.0;
        }
    }
}
