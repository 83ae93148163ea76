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
    /// Indentation makes blocks, in a language whose statements the lexer cannot tell apart.
    pub has_offside_rule: bool,
}

impl Dialect {
    pub(crate) fn indentation_matters(&self) -> bool {
        self.has_offside_rule || matches!(self.family, Family::Python | Family::Yaml)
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
    has_offside_rule: false,
};

pub(crate) const MARKUP: Dialect = Dialect { block_comment: Some(("<!--", "-->")), ..PROSE };
pub(crate) const HASHES: Dialect = Dialect { family: Family::Plain, line_comments: &["#"], ..PROSE };
pub(crate) const SLASHES: Dialect = Dialect {
    family: Family::Plain,
    line_comments: &["//"],
    block_comment: Some(("/*", "*/")),
    quotes_are_style: false,
    ..PROSE
};
pub(crate) const SLASHES_AND_TEXT_BLOCKS: Dialect = Dialect { long_quotes: &["\"\"\""], ..SLASHES };
pub(crate) const SLASHES_WITHOUT_SEMICOLONS: Dialect =
    Dialect { semicolons_are_style: true, ..SLASHES_AND_TEXT_BLOCKS };
