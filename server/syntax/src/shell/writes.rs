//! What the usual programs do to files, as far as their arguments show it.

use super::Simple;

/// What a command puts into a file.
#[derive(Debug, PartialEq, Eq)]
pub enum Writing {
    Whole(String),
    Appended(String),
    Replaced {
        old: String,
        new: String,
        everywhere: bool,
    },
    /// This text, if a pattern matches and wherever it does.
    Somewhere(String),
}

impl Simple {
    /// The files and folders that it writes, moves or removes.
    pub fn written_files(&self) -> Vec<&str> {
        let values = |flags: &'static [&str]| self.values_of(flags);
        let mut files = match self.program() {
            "sed" | "perl" => self.edited_in_place().1,
            "tee" | "touch" | "mkdir" | "rmdir" | "unlink" | "shred" => {
                self.operands(&["-m", "-d", "-r", "-t"])
            }
            "truncate" => self.operands(&["-s"]),
            "patch" => self.operands(&["-i", "-d"]).into_iter().take(1).collect(),
            "cp" | "ln" | "install" | "rsync" | "mv" => self.copied().1.into_iter().collect(),
            "dd" => self.words.iter().filter_map(|word| word.strip_prefix("of=")).collect(),
            "curl" | "sort" => values(&["-o", "--output"]),
            "wget" => values(&["-O"]),
            "find" if self.words.iter().any(|word| word == "-delete") => {
                self.words[1..].iter().map(String::as_str).take_while(|word| !word.starts_with('-')).collect()
            }
            _ => match self.git_words() {
                Some(("mv", rest)) => rest.last().map(String::as_str).into_iter().collect(),
                Some(("checkout" | "restore", rest)) => {
                    rest.iter().skip_while(|word| *word != "--").skip(1).map(String::as_str).collect()
                }
                _ => Vec::new(),
            },
        };
        files.splice(0..0, self.taken_away());
        files.extend(self.outputs.iter().map(|(file, _)| file.as_str()));
        files
    }

    /// What it moves or removes, with all that is inside.
    pub fn taken_away(&self) -> Vec<&str> {
        match (self.program(), self.git_words()) {
            ("rm", _) => self.operands(&[]),
            ("mv", _) => self.copied().0,
            (_, Some((subcommand @ ("rm" | "mv"), rest))) => {
                let mut paths: Vec<&str> =
                    rest.iter().map(String::as_str).filter(|word| !word.starts_with('-')).collect();
                paths.truncate(paths.len().saturating_sub(usize::from(subcommand == "mv")));
                paths
            }
            _ => Vec::new(),
        }
    }

    /// For a program that copies or moves: what, and where to.
    pub fn copied(&self) -> (Vec<&str>, Option<&str>) {
        if !matches!(self.program(), "cp" | "ln" | "install" | "rsync" | "mv") {
            return (Vec::new(), None);
        }
        let mut sources = self.operands(&["-t", "-m"]);
        let target = self.values_of(&["-t"]).pop().or_else(|| sources.pop());
        (sources, target)
    }

    fn values_of(&self, flags: &[&str]) -> Vec<&str> {
        self.words
            .windows(2)
            .filter(|pair| flags.contains(&pair[0].as_str()))
            .map(|pair| pair[1].as_str())
            .collect()
    }

    /// For `sed -i` and `perl -i`: the scripts, and the files.
    fn edited_in_place(&self) -> (Vec<&str>, Vec<&str>) {
        let (mut scripts, mut files, mut is_in_place, mut has_script) =
            (Vec::new(), Vec::new(), false, false);
        let mut words = self.words.iter().skip(1).map(String::as_str);
        while let Some(word) = words.next() {
            let Some(flags) = word.strip_prefix('-') else {
                // macOS wants an empty suffix after `-i`.
                files.extend(Some(word).filter(|word| !word.is_empty()));
                continue;
            };
            let is_short = !flags.starts_with(['-', 'M', 'm', 'I']);
            is_in_place |= flags.starts_with("-in-place") || (is_short && flags.contains('i'));
            if matches!(flags, "-expression" | "-file" | "f")
                || (is_short && flags.ends_with('e') && !flags.contains('.'))
            {
                scripts.extend(words.next());
                has_script = true;
            } else if let Some(script) = flags.strip_prefix("-expression=") {
                scripts.push(script);
                has_script = true;
            }
        }
        if !has_script && !files.is_empty() {
            scripts.push(files.remove(0));
        }
        if is_in_place { (scripts, files) } else { Default::default() }
    }

    /// What it prints, if the line spells that out.
    pub(super) fn printed(&self) -> Option<String> {
        let unescaped = |text: &str| text.replace("\\n", "\n").replace("\\t", "\t");
        let arguments = self.words.get(1..)?;
        match self.program() {
            "echo" => {
                let flags = arguments
                    .iter()
                    .take_while(|word| matches!(word.as_str(), "-e" | "-n" | "-ne" | "-en"))
                    .count();
                let text = arguments[flags..].join(" ") + "\n";
                Some(if arguments[..flags].iter().any(|flag| flag.contains('e')) {
                    unescaped(&text)
                } else {
                    text
                })
            }
            "printf" => {
                let (format, values) = arguments.split_first()?;
                let format = unescaped(format);
                let filled = |values: &[String]| {
                    values.iter().fold(format.clone(), |text, value| text.replacen("%s", value, 1))
                };
                let rounds = values.chunks(format.matches("%s").count().max(1));
                Some(if values.is_empty() { format.clone() } else { rounds.map(filled).collect() })
            }
            "cat" if self.operands(&[]).is_empty() => self.input.clone(),
            "tee" => self.input.clone(),
            _ => None,
        }
    }

    /// The files whose new text the line spells out, in whole or part.
    pub fn writings(&self) -> Vec<(&str, Writing)> {
        let mut outputs: Vec<(&str, bool)> =
            self.outputs.iter().map(|(file, appends)| (file.as_str(), *appends)).collect();
        if self.program() == "tee" {
            let appends = self.words.iter().any(|word| word == "-a" || word == "--append");
            outputs.extend(self.operands(&[]).into_iter().map(|file| (file, appends)));
        }
        let printed = outputs.into_iter().filter_map(|(file, appends)| {
            Some((
                file,
                if appends { Writing::Appended(self.printed()?) } else { Writing::Whole(self.printed()?) },
            ))
        });
        let (scripts, files) = if matches!(self.program(), "sed" | "perl") {
            self.edited_in_place()
        } else {
            Default::default()
        };
        let is_basic = self.program() == "sed"
            && !self.words.iter().any(|word| matches!(word.as_str(), "-E" | "-r" | "-Ei" | "-ri"));
        let edited = files.into_iter().flat_map(|file| {
            scripts
                .iter()
                .flat_map(move |script| sed_writings(script, is_basic))
                .map(move |writing| (file, writing))
        });
        printed.chain(edited).collect()
    }
}

/// Of a script's substitutions and added lines. In a basic pattern, brackets and `+` stand for themselves.
fn sed_writings(mut script: &str, is_basic: bool) -> Vec<Writing> {
    let mut found = Vec::new();
    loop {
        let whole = script.trim_start_matches([';', ' ', '\n']);
        let mut rest = whole.trim_start_matches(|c: char| c.is_ascii_digit() || ",$ ".contains(c));
        if let Some(address) = rest.strip_prefix('/') {
            rest = up_to(address, '/').1.trim_start();
        }
        let mut letters = rest.chars();
        match (letters.next(), letters.clone().next()) {
            (Some('a' | 'i' | 'c'), _) => {
                found.push(Writing::Somewhere(unescape(
                    letters.as_str().trim_start_matches(['\\', '\n', ' ']),
                )));
                return found;
            }
            (Some('s'), Some(delimiter)) => {
                let (old, after) = up_to(&rest[1 + delimiter.len_utf8()..], delimiter);
                let (new, after) = up_to(after, delimiter);
                let (flags, next) = after.split_once(';').unwrap_or((after, ""));
                let signs = if is_basic { "\\.*[^$" } else { "\\.*[^$()+?{|" };
                let is_literal = rest.len() == whole.len()
                    && !old.is_empty()
                    && !old.contains(|c| signs.contains(c))
                    && !new.contains(['&', '$']);
                found.push(match is_literal {
                    true => Writing::Replaced {
                        old: old.to_owned(),
                        new: unescape(new),
                        everywhere: flags.contains('g'),
                    },
                    false => Writing::Somewhere(unescape(new)),
                });
                script = next;
            }
            _ => match rest.split_once(';') {
                Some((_, next)) => script = next,
                None => return found,
            },
        }
    }
}

/// The text before the first delimiter that has no backslash, and the text after it.
fn up_to(text: &str, delimiter: char) -> (&str, &str) {
    let end = text.match_indices(delimiter).find(|(at, _)| !text[..*at].ends_with('\\'));
    end.map_or((text, ""), |(at, found)| (&text[..at], &text[at + found.len()..]))
}

fn unescape(text: &str) -> String {
    text.replace("\\n", "\n").replace('\\', "")
}
