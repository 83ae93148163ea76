//! Finds the commands in a line with the bash grammar, wherever they stand: in lists, loops, subshells and `sh -c`.

use tree_sitter::{Node, Parser};

use super::Simple;

/// How deep `sh -c` may stand within `sh -c`.
const MAX_SHELLS: usize = 4;

/// What is still to be done. A stack of these takes the place of recursion, which a long list would overflow.
enum Step<'t> {
    Visit(Node<'t>),
    /// A subshell has ended, and its `cd`s with it.
    Return(Vec<String>),
    /// Of the command that was found last.
    Redirect(Node<'t>),
    /// The next command reads what the last one prints.
    Pipe,
}

#[derive(Default)]
struct Reader<'a> {
    line: &'a str,
    found: Vec<Simple>,
    folders: Vec<String>,
    variables: Vec<(String, String)>,
    piped: Option<String>,
    /// Where the last command's text begins.
    start: usize,
}

pub fn commands(line: &str) -> Vec<Simple> {
    within(line, Vec::new(), MAX_SHELLS)
}

fn within(line: &str, folders: Vec<String>, shells: usize) -> Vec<Simple> {
    let mut parser = Parser::new();
    let tree =
        parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok().and_then(|()| parser.parse(line, None));
    let mut reader = Reader { line, folders, ..Reader::default() };
    let mut steps: Vec<Step> = tree.iter().map(|tree| Step::Visit(tree.root_node())).collect();
    while let Some(step) = steps.pop() {
        match step {
            Step::Visit(node) => steps.extend(reader.visit(node).into_iter().rev()),
            Step::Return(folders) => reader.folders = folders,
            Step::Redirect(node) => steps.extend(reader.redirect(node).into_iter().rev()),
            Step::Pipe => reader.piped = reader.found.last().and_then(Simple::printed),
        }
    }
    let with_inner = |command: Simple| {
        let script = script_of(&command).filter(|_| shells > 0);
        let inner = script.map(|script| within(&script, command.folders.clone(), shells - 1));
        [command].into_iter().chain(inner.into_iter().flatten())
    };
    reader.found.into_iter().flat_map(with_inner).collect()
}

/// The line that a shell is given to run.
fn script_of(command: &Simple) -> Option<String> {
    let is_flag = |word: &String| word.starts_with('-') && !word.starts_with("--") && word.contains('c');
    match command.program() {
        "eval" => Some(command.words[1..].join(" ")),
        "sh" | "bash" | "zsh" | "dash" => match command.words.iter().position(is_flag) {
            Some(at) => command.words.get(at + 1).cloned(),
            None => command.input.clone(),
        },
        _ => None,
    }
}

fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).collect()
}

fn is_redirect(node: &Node) -> bool {
    node.kind().ends_with("_redirect")
}

impl Reader<'_> {
    fn text(&self, node: Node) -> &str {
        self.line.get(node.byte_range()).unwrap_or_default()
    }

    /// Without quotes, and with the variables that this line has set.
    fn word(&self, node: Node) -> String {
        let text = self.text(node);
        let word = shlex::split(text).map_or_else(|| text.to_owned(), |parts| parts.join(" "));
        if text.starts_with('\'') {
            return word;
        }
        self.variables.iter().rev().fold(word, |word, (name, value)| {
            match word.strip_prefix(&format!("${name}")) {
                Some(rest) if !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_') => {
                    format!("{value}{rest}")
                }
                _ => word.replace(&format!("${{{name}}}"), value),
            }
        })
    }

    fn visit<'t>(&mut self, node: Node<'t>) -> Vec<Step<'t>> {
        let (redirects, parts): (Vec<Node>, Vec<Node>) = children(node).into_iter().partition(is_redirect);
        let mut steps: Vec<Step> = parts.iter().copied().map(Step::Visit).collect();
        match node.kind() {
            "command" => {
                let words =
                    parts.iter().filter(|part| !matches!(part.kind(), "variable_assignment" | "comment"));
                self.add(node, words.map(|part| self.word(*part)).collect());
                // Its redirects come before any command that is substituted into it.
                return redirects.into_iter().map(Step::Redirect).chain(steps).collect();
            }
            "redirected_statement" if parts.is_empty() => self.add(node, Vec::new()),
            "variable_assignment" => {
                let [name, value] = ["name", "value"].map(|field| node.child_by_field_name(field));
                self.variables
                    .extend(name.zip(value).map(|(name, value)| (self.word(name), self.word(value))));
            }
            // The first word stands for them all.
            "for_statement" => {
                let [name, value] = ["variable", "value"].map(|field| node.child_by_field_name(field));
                self.variables
                    .extend(name.zip(value).map(|(name, value)| (self.word(name), self.word(value))));
            }
            "subshell" | "command_substitution" | "process_substitution" => {
                steps.push(Step::Return(self.folders.clone()))
            }
            "pipeline" => {
                let skipped = usize::from(!self.text(node).starts_with('|'));
                steps = steps.into_iter().flat_map(|step| [Step::Pipe, step]).skip(skipped).collect();
            }
            _ => {}
        }
        steps.extend(redirects.into_iter().map(Step::Redirect));
        steps
    }

    fn add(&mut self, node: Node, words: Vec<String>) {
        let is_fed = words.first().is_some_and(|first| first == "xargs");
        let mut words = without_runners(&words).to_vec();
        // What `ls` or `find` names is what `xargs` acts on.
        if let Some(lister) =
            self.found.last().filter(|last| is_fed && matches!(last.program(), "ls" | "find"))
        {
            let named = lister.words[1..]
                .iter()
                .skip_while(|word| word.starts_with('-'))
                .take_while(|word| !word.starts_with('-'));
            words.extend(named.filter(|word| *word != ".").cloned());
        }
        let mut command =
            Simple { words, folders: self.folders.clone(), input: self.piped.take(), ..Simple::default() };
        if let ("cd" | "pushd", folder) = (command.program(), command.operands(&[]).first()) {
            self.folders.push(folder.copied().unwrap_or("~").to_owned());
        } else if command.program() == "popd" {
            self.folders.pop();
        } else if let Some((_, rest)) = command.git_words() {
            let options = command.words[..command.words.len() - rest.len()].windows(2);
            command.folders.extend(options.filter(|pair| pair[0] == "-C").map(|pair| pair[1].clone()));
        }
        self.found.push(command);
        self.start = node.start_byte();
        self.end_at(node.end_byte());
    }

    /// Says where the last command's text ends, and from what follows, whether its exit status counts.
    fn end_at(&mut self, end: usize) {
        let (Some(command), Some(rest)) = (self.found.last_mut(), self.line.get(end..)) else { return };
        let rest = rest.trim_start_matches([' ', '\t']);
        let is_last = rest.lines().all(|line| {
            let line = line.trim_start_matches([';', ' ', '\t']);
            line.is_empty() || line.starts_with('#')
        });
        command.is_masked = !(is_last || rest.starts_with("&&") || rest.starts_with(')'));
        self.line.get(self.start..end).unwrap_or_default().clone_into(&mut command.text);
    }

    fn redirect<'t>(&mut self, node: Node<'t>) -> Vec<Step<'t>> {
        let (parts, mut steps) = (children(node), Vec::new());
        let (mut input, mut output, mut arguments) = (None, None, Vec::new());
        match node.kind() {
            "file_redirect" => {
                let sign = self.text(node).trim_start_matches(|c: char| c.is_ascii_digit() || c == '&');
                let mut words =
                    parts.iter().filter(|part| part.kind() != "file_descriptor").map(|part| self.word(*part));
                let is_output = sign.starts_with('>') && !sign.starts_with(">&");
                output = words.next().filter(|_| is_output).map(|file| (file, sign.starts_with(">>")));
                // The grammar gives a redirect the arguments that follow it.
                arguments.extend(words);
                self.end_at(node.end_byte());
            }
            "herestring_redirect" => input = parts.last().map(|part| self.word(*part) + "\n"),
            // The rest of a here-document's first line lies within its node.
            _ => {
                for part in parts {
                    match part.kind() {
                        "heredoc_body" => input = Some(self.body_of(part)),
                        "file_redirect" => steps.push(Step::Redirect(part)),
                        _ => steps.push(Step::Visit(part)),
                    }
                }
            }
        }
        if let Some(command) = self.found.last_mut() {
            command.input = input.or(command.input.take());
            command.outputs.extend(output);
            command.words.extend(arguments);
        }
        steps
    }

    /// The grammar leaves the first line's indentation out.
    fn body_of(&self, body: Node) -> String {
        let start =
            self.line.get(..body.start_byte()).map_or(0, |before| before.trim_end_matches([' ', '\t']).len());
        self.line.get(start..body.end_byte()).unwrap_or_default().to_owned()
    }
}

fn without_runners(mut words: &[String]) -> &[String] {
    while let Some(first) = words.first() {
        let skipped =
            match (first.rsplit('/').next().unwrap_or_default(), words.get(1).map_or("", String::as_str)) {
                ("uv" | "poetry" | "pipenv" | "hatch" | "pdm", "run")
                | ("bundle" | "pnpm" | "npm" | "yarn", "exec")
                | ("timeout", _)
                | ("-u" | "-n" | "-I", _) => 2,
                (python, _) if python.starts_with("python") => {
                    words.iter().take(5).position(|word| word == "-m").map_or(0, |at| at + 1)
                }
                (
                    "npx" | "bunx" | "uvx" | "env" | "time" | "nice" | "nohup" | "sudo" | "command" | "exec"
                    | "xargs",
                    _,
                ) => 1,
                _ => usize::from(
                    first.starts_with('-')
                        || first.split_once('=').is_some_and(|(name, _)| !name.contains('/')),
                ),
            };
        if skipped == 0 {
            break;
        }
        words = words.get(skipped..).unwrap_or_default();
    }
    words
}
