//! The text of a PDF or Word file, from a child process: a file that breaks the parser costs only itself.

use std::io::{Read, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use postil_git::RepoPath;
use postil_memory::files;
use postil_syntax::{Language, Source, notebook};

use super::engine::Engine;
use crate::base::text;

pub(crate) const MAX_PACKED_BYTES: usize = 32 << 20;
const MAX_TEXT_BYTES: u64 = 2 << 20;
const TIMEOUT: Duration = Duration::from_secs(30);

impl Engine {
    /// A file as it is searched. A packed one that cannot be read is empty.
    pub(crate) fn readable(&self, path: &RepoPath, bytes: Vec<u8>) -> Source {
        let name = path.file_name();
        if Language::of(name).is_packed() {
            return Source::new(name, self.unpacked(bytes).unwrap_or_default().into());
        }
        let text = files::decode(&bytes).into_bytes();
        let cells = notebook::is_notebook(name).then(|| notebook::text_of(&text)).flatten();
        cells.unwrap_or_else(|| Source::new(name, text))
    }

    /// Or why there is none.
    pub(crate) fn unpacked(&self, bytes: Vec<u8>) -> Result<String, String> {
        let cached =
            self.data().path().join(format!("index/texts/{:032x}.txt", xxhash_rust::xxh3::xxh3_128(&bytes)));
        if let Ok(text) = std::fs::read_to_string(&cached) {
            return Ok(text);
        }
        let (program, words) =
            self.options().unpacker.split_first().ok_or("no program is there to read it")?;
        #[expect(clippy::disallowed_methods, reason = "it inherits none of our streams")]
        let mut command = Command::new(program);
        command.args(words).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().map_err(|error| format!("its reader cannot be started: {error}"))?;
        let ((sender, receiver), streams) = (mpsc::channel(), child.stdin.take().zip(child.stdout.take()));
        std::thread::spawn(move || {
            let ((mut stdin, mut stdout), mut output) = (streams?, Vec::new());
            stdin.write_all(&bytes).ok()?;
            drop(stdin);
            stdout.by_ref().take(MAX_TEXT_BYTES).read_to_end(&mut output).ok()?;
            std::io::copy(&mut stdout, &mut std::io::sink()).ok()?;
            sender.send(String::from_utf8_lossy(&output).into_owned()).ok()
        });
        let output = receiver.recv_timeout(TIMEOUT).inspect_err(|_| drop(child.kill()));
        match (output, child.wait().ok().and_then(|status| status.code())) {
            (Ok(output), Some(0)) => {
                let text = text::inert(&output).into_owned();
                // It only saves time.
                let _ = files::replace(&cached, text.as_bytes());
                Ok(text)
            }
            (Ok(cause), Some(1)) => Err(text::line(&cause, 200)),
            _ => Err("it is too damaged or too complex to read".into()),
        }
    }
}
