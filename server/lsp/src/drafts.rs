//! Notes written in a scratch file, for editors that have no input box. Each save adds or updates the one note.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use postil_engine::{Result, Revision, files, text};
use tower_lsp::lsp_types::MessageType;

use crate::refresh;
use crate::session::Session;

const GUIDE: &str = "<!-- Postil:";
const KEEP_SCRATCH: Duration = Duration::from_secs(7 * 86_400);

pub(crate) struct Draft {
    scratch: PathBuf,
    /// The file that it is about.
    file: PathBuf,
    note: postil_engine::Draft,
    /// The note's id and text, once it has been saved.
    saved: Option<(String, String)>,
}

pub(crate) async fn begin(
    session: &Arc<Session>,
    file: PathBuf,
    note: postil_engine::Draft,
    folder: &Path,
) -> Result<()> {
    let place = text::line(&note.at[0].to_string_lossy(), 200).replace("-->", "");
    let template = format!("\n\n{GUIDE} write the note on {place} above, and save. -->\n");
    sweep(folder);
    for number in 1.. {
        let scratch = folder.join(format!("note-{number}.md"));
        if files::create(&scratch, template.as_bytes())? {
            session.show(&scratch, Some(0));
            session.drafts.lock().await.push(Draft { scratch, file, note, saved: None });
            break;
        }
    }
    Ok(())
}

pub(crate) fn sweep(folder: &Path) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry
            .metadata()
            .and_then(|meta| meta.modified())
            .is_ok_and(|time| time.elapsed().is_ok_and(|age| age > KEEP_SCRATCH))
        {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}

/// Takes in what was saved since the last call. Not every editor reports saving a Markdown file.
pub(crate) async fn collect(session: &Arc<Session>) {
    for draft in session.drafts.lock().await.iter_mut() {
        let saved = files::read_text(&draft.scratch).ok().flatten().unwrap_or_default();
        let text = match saved.split_once(GUIDE) {
            Some((above, rest)) => {
                format!("{above}{}", rest.split_once("-->").map_or("", |(_, below)| below))
            }
            None => saved,
        };
        if text.trim().is_empty() || text.trim() == draft.note.text {
            continue;
        }
        draft.note.text = text.trim().to_owned();
        let (note, earlier) = (draft.note.clone(), draft.saved.clone());
        let save = move |repo: &mut postil_engine::Repo| {
            let saved = match earlier {
                Some((id, seen)) => repo.notes().revise(
                    &id,
                    &Revision { text: Some(note.text), seen: Some(seen), ..Revision::default() },
                )?,
                None => repo.notes().add(&note)?.note,
            };
            Ok((saved, repo.root().to_owned(), repo.take_warnings()))
        };
        match session.demand(draft.file.clone(), save).await {
            Ok((note, root, warnings)) => {
                if draft.saved.replace((note.id.clone(), note.text)).is_none() {
                    session.tell(MessageType::INFO, &format!("added note {}", note.id)).await;
                }
                for warning in warnings.iter().filter(|warning| warning.contains(&note.id)) {
                    session.tell(MessageType::WARNING, warning).await;
                }
                refresh::changed(session, &root);
            }
            Err(error) => {
                session
                    .tell(
                        MessageType::ERROR,
                        &format!(
                            "the note was not saved, and its text stays in {}: {}",
                            draft.scratch.display(),
                            error.explain()
                        ),
                    )
                    .await
            }
        }
    }
}
