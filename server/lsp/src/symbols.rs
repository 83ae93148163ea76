//! Notes as workspace symbols.

use std::collections::BTreeSet;
use std::path::PathBuf;

use postil_engine::{Filter, Repo, State, Status, text};
use tower_lsp::lsp_types::{Location, Position, Range, SymbolInformation, SymbolKind, Url};

use crate::session::Session;

const MAX_SYMBOLS: usize = 200;

pub(crate) async fn notes(session: &Session, query: &str) -> Vec<SymbolInformation> {
    let open: Vec<PathBuf> = session.marks().values().map(|marks| marks.root.clone()).collect();
    let (mut roots, mut found) = (BTreeSet::new(), Vec::new());
    for folder in session.engine.workspace().into_iter().chain(open).collect::<BTreeSet<_>>() {
        let list = |repo: &mut Repo| {
            Ok((
                repo.root().to_owned(),
                repo.notes().list(&Filter { statuses: vec![Status::Active], ..Filter::default() })?,
            ))
        };
        let Some((root, notes)) =
            session.ask(folder, list).await.filter(|(root, _)| roots.insert(root.clone()))
        else {
            continue;
        };
        for note in notes.into_iter().filter(|note| note.place != postil_engine::Place::Notebook) {
            let name = format!("{}: {}", note.kind, text::line(&note.title, 100));
            // A note with no place in a file is found in its own.
            let place = note
                .anchors
                .iter()
                .find(|anchor| anchor.state != State::Lost && !anchor.location.is_folder)
                .map(|anchor| &anchor.location);
            let start = Position::new(place.and_then(|place| place.line).map_or(0, |line| line - 1), 0);
            let uri = Url::from_file_path(place.map_or(note.file.clone(), |place| place.path.on_disk(&root)));
            if let (Ok(uri), true) =
                (uri, query.to_lowercase().split_whitespace().all(|word| name.to_lowercase().contains(word)))
            {
                #[expect(deprecated, reason = "the field has to be given")]
                found.push(SymbolInformation {
                    name,
                    kind: SymbolKind::STRING,
                    tags: None,
                    deprecated: None,
                    location: Location::new(uri, Range::new(start, start)),
                    container_name: place.and_then(|place| place.symbol.clone()),
                });
            }
        }
    }
    found.truncate(MAX_SYMBOLS);
    found
}
