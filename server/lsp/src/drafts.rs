//! Notes written in a scratch file, for editors that have no input box. Each save adds or updates the one note.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use postil_engine::{Result, Revision, files, text};
use tower_lsp::lsp_types::{MessageType, Range};

use crate::refresh;
use crate::session::Session;

const GUIDE: &str = "<!-- Postil:";
const KEEP_SCRATCH: Duration = Duration::from_secs(7 * 86_400);

pub(crate) struct Draft {
    scratch: PathBuf,
    /// The file that it is about.
    file: PathBuf,
    note: postil_engine::Draft,
    id: Option<String>,
}

pub(crate) async fn begin(
    session: &Session,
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
            session.show(&scratch, Some(Range::default()));
            session.drafts.lock().await.push(Draft { scratch, file, note, id: None });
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
        let (note, id) = (draft.note.clone(), draft.id.clone());
        let save = move |repo: &mut postil_engine::Repo| {
            let saved = match id {
                Some(id) => {
                    repo.notes().revise(&id, &Revision { text: Some(note.text), ..Revision::default() })?
                }
                None => repo.notes().add(&note)?.note,
            };
            Ok((saved.id, repo.root().to_owned()))
        };
        match session.demand(draft.file.clone(), save).await {
            Ok((id, root)) => {
                if draft.id.replace(id.clone()).is_none() {
                    session.tell(MessageType::INFO, &format!("added note {id}")).await;
                }
                refresh::changed(session, &root);
            }
            Err(error) => {
                session
                    .tell(
                        MessageType::ERROR,
                        &format!(
                            "the note was not added, and its text stays in {}: {}",
                            draft.scratch.display(),
                            error.explain()
                        ),
                    )
                    .await
            }
        }
    }
}
