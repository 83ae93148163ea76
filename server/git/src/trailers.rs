//! Splits a commit message the way `git interpret-trailers --parse --no-divider` does.

/// Lines that git writes itself. With one of them present, a block needs to be only a quarter trailers.
const GIT_PREFIXES: [&str; 2] = ["Signed-off-by: ", "(cherry picked from commit "];

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Trailer {
    pub key: String,
    pub value: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Message {
    /// The first paragraph, on one line.
    pub subject: String,
    /// The rest, without its trailers.
    pub body: String,
    pub trailers: Vec<Trailer>,
}

impl Message {
    pub fn parse(text: &str) -> Self {
        let lines: Vec<&str> = text.lines().skip_while(|line| is_blank(line)).collect();
        let (title, rest) =
            lines.split_at(lines.iter().position(|line| is_blank(line)).unwrap_or(lines.len()));
        let end = end_of_message(rest);
        let start = trailer_block_start(&rest[..end]).unwrap_or(end);

        let mut body = rest[..start].to_vec();
        let mut trailers: Vec<Trailer> = Vec::new();
        let mut in_trailer = false;
        for &line in &rest[start..end] {
            if let Some(last) = trailers.last_mut().filter(|_| in_trailer && is_indented(line)) {
                last.value = format!("{} {}", last.value, line.trim()).trim().to_owned();
            } else if let Some((key, value)) = split_trailer(line) {
                trailers.push(Trailer { key: key.to_owned(), value: value.to_owned() });
                in_trailer = true;
            } else {
                body.push(line);
                in_trailer = false;
            }
        }
        body.extend(&rest[end..]);
        Self {
            subject: title.iter().map(|line| line.trim()).collect::<Vec<_>>().join(" "),
            body: body.join("\n").trim_start_matches('\n').trim_end().to_owned(),
            trailers,
        }
    }
}

fn is_blank(line: &str) -> bool {
    line.trim_ascii().is_empty()
}

fn is_indented(line: &str) -> bool {
    line.starts_with([' ', '\t'])
}

fn split_trailer(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once(':')?;
    let key = key.trim_ascii_end();
    let is_key = !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    is_key.then_some((key, value.trim()))
}

/// Leaves off closing comments, blank lines and the conflict list that old merges appended.
fn end_of_message(lines: &[&str]) -> usize {
    let (mut end, mut in_conflicts) = (0, false);
    for (index, line) in lines.iter().enumerate() {
        if *line == "Conflicts:" {
            in_conflicts = true;
        } else if !(is_blank(line) || line.starts_with('#') || (in_conflicts && line.starts_with('\t'))) {
            (end, in_conflicts) = (index + 1, false);
        }
    }
    end
}

fn trailer_block_start(lines: &[&str]) -> Option<usize> {
    let start = lines.iter().rposition(|line| is_blank(line))? + 1;
    let (mut trailers, mut others, mut has_git_prefix, mut in_trailer) = (0, 0, false, false);
    for line in &lines[start..] {
        let from_git = GIT_PREFIXES.iter().any(|prefix| line.starts_with(prefix));
        has_git_prefix |= from_git;
        if from_git || split_trailer(line).is_some() {
            trailers += 1;
            in_trailer = true;
        } else if !(in_trailer && is_indented(line)) {
            others += usize::from(!line.starts_with('#'));
            in_trailer = false;
        }
    }
    (trailers > 0 && (others == 0 || (has_git_prefix && trailers * 3 >= others))).then_some(start)
}
