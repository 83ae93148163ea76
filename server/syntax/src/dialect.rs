//! What the lexer must know of a language: its comments, its strings and which marks are only style.

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Family {
    Python,
    JavaScript,
    Rust,
    Shell,
    Yaml,
    /// Other code.
    Plain,
    /// Running text, where every mark counts and nothing opens a string.
    Prose,
}

pub(crate) struct Dialect {
    pub family: Family,
    pub line_comments: &'static [&'static str],
    pub block_comment: Option<(&'static str, &'static str)>,
    /// Quotes whose strings may span lines, longest first.
    pub long_quotes: &'static [&'static str],
    /// `'a'` and `"a"` mean the same.
    pub quotes_are_style: bool,
    /// What makes them differ all the same, by acting only within double quotes.
    pub interpolation: &'static [&'static str],
    pub semicolons_are_style: bool,
    /// Strings written side by side are one string.
    pub joins_strings: bool,
}

impl Dialect {
    pub(crate) fn indentation_matters(&self) -> bool {
        matches!(self.family, Family::Python | Family::Yaml)
    }
}

pub(crate) const PROSE: Dialect = Dialect {
    family: Family::Prose,
    line_comments: &[],
    block_comment: None,
    long_quotes: &[],
    quotes_are_style: true,
    interpolation: &[],
    semicolons_are_style: false,
    joins_strings: false,
};
pub(crate) const MARKUP: Dialect = Dialect { block_comment: Some(("<!--", "-->")), ..PROSE };

const SLASHES: Dialect = Dialect {
    family: Family::Plain,
    line_comments: &["//"],
    block_comment: Some(("/*", "*/")),
    quotes_are_style: false,
    ..PROSE
};
pub(crate) const C: Dialect = Dialect { joins_strings: true, ..SLASHES };
pub(crate) const JAVA: Dialect = Dialect { long_quotes: &["\"\"\""], ..SLASHES };
pub(crate) const KOTLIN: Dialect = Dialect { semicolons_are_style: true, ..JAVA };
pub(crate) const DART: Dialect = Dialect { long_quotes: &["\"\"\"", "'''"], quotes_are_style: true, ..C };
pub(crate) const GO: Dialect = Dialect { long_quotes: &["`"], semicolons_are_style: true, ..SLASHES };
pub(crate) const JAVASCRIPT: Dialect = Dialect { family: Family::JavaScript, quotes_are_style: true, ..GO };
pub(crate) const RUST: Dialect = Dialect { family: Family::Rust, long_quotes: &["\""], ..SLASHES };
pub(crate) const PHP: Dialect =
    Dialect { line_comments: &["//", "# "], quotes_are_style: true, interpolation: &["$", "\\n"], ..SLASHES };
pub(crate) const CSS: Dialect = Dialect { line_comments: &[], quotes_are_style: true, ..SLASHES };
pub(crate) const SQL: Dialect = Dialect { line_comments: &["--"], ..SLASHES };

pub(crate) const HASHES: Dialect = Dialect { family: Family::Plain, line_comments: &["#"], ..PROSE };
pub(crate) const TOML: Dialect = Dialect { long_quotes: &["\"\"\"", "'''"], ..HASHES };
pub(crate) const PYTHON: Dialect =
    Dialect { family: Family::Python, semicolons_are_style: true, joins_strings: true, ..TOML };
pub(crate) const RUBY: Dialect =
    Dialect { interpolation: &["#{", "\\n"], semicolons_are_style: true, ..HASHES };
pub(crate) const SHELL: Dialect =
    Dialect { family: Family::Shell, quotes_are_style: false, semicolons_are_style: true, ..HASHES };
pub(crate) const YAML: Dialect = Dialect { family: Family::Yaml, ..HASHES };
