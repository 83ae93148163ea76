//! Code that stands inside another kind of file: a component's scripts, or a notebook's cells.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::dialect::MARKUP;
use crate::lexer::{self, Tokens};
use crate::{Source, notebook};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Embedding {
    /// `<script>` elements, and the fenced part at the top of an Astro file.
    Scripts,
    Cells,
}

impl Embedding {
    /// The code alone, each line where the file has it.
    pub(crate) fn code_of(self, text: &[u8]) -> Source {
        match self {
            Self::Scripts => {
                let has_jsx = [b"lang=\"tsx\"", b"lang=\"jsx\""]
                    .iter()
                    .any(|mark| memchr::memmem::find(text, *mark).is_some());
                let mut code = blank(text);
                scripts(text).for_each(|bytes| code[bytes.clone()].copy_from_slice(&text[bytes]));
                Source::new(if has_jsx { b"script.tsx" } else { b"script.ts" }, code)
            }
            Self::Cells => notebook::code_of(text).unwrap_or_else(|| Source::new(b"cells.py", Vec::new())),
        }
    }
}

/// A component's scripts are lexed as code, so that their formatting is known for what it is, and the rest as markup.
pub(crate) fn component_tokens(text: &[u8], code: &Source) -> Tokens {
    let mut markup = text.to_vec();
    scripts(text).for_each(|bytes| markup[bytes.clone()].copy_from_slice(&blank(&text[bytes])));
    let (mut all, more) = (lexer::lex(&markup, &MARKUP), lexer::lex(code.bytes(), code.language().dialect));
    for (list, more) in [(&mut all.code, more.code), (&mut all.comments, more.comments)] {
        list.extend(more);
        list.sort_by_key(|token| token.start);
    }
    all
}

fn blank(text: &[u8]) -> Vec<u8> {
    text.iter().map(|&byte| if byte == b'\n' { byte } else { b' ' }).collect()
}

fn scripts(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    static PARTS: LazyLock<Regex> = LazyLock::new(|| {
        let (fenced, comment) = (r"\A\s*---\r?\n(.*?\n)---", "<!--.*?-->");
        let script = r#"<script(?:\s(?:"[^"]*"|'[^']*'|[^>"'])*)?>(.*?)</script\s*>"#;
        Regex::new(&format!("(?s-u){fenced}|{comment}|{script}")).expect("the pattern is valid")
    });
    PARTS.captures_iter(text).filter_map(|found| Some(found.get(1).or(found.get(2))?.range()))
}

#[cfg(test)]
mod tests {
    use crate::{Pattern, Source, notebook};

    const CART: &str = "<template>\n  <p>Don't call save(x)</p>\n</template>\n<!-- <script>function no() {}</script> -->\n\
        <script setup lang=\"ts\" generic=\"T extends A<B>\">\nimport Row from './Row.vue'\nfunction total(a) {\n  save(a)\n}\n</script>\n";

    fn names(source: &Source) -> Vec<(&str, u32)> {
        source.outline().symbols.iter().map(|symbol| (symbol.name.as_str(), symbol.line + 1)).collect()
    }

    fn matching_lines(source: &Source, pattern: &str) -> Vec<u32> {
        let found = Pattern::structural(pattern).unwrap().matches_on(source, &(0..source.line_count()));
        found.iter().map(|bytes| source.lines_of(bytes).start + 1).collect()
    }

    #[test]
    fn a_component_has_the_symbols_imports_and_calls_of_its_scripts() {
        for name in ["Cart.vue", "Cart.svelte", "Cart.astro"] {
            let source = Source::new(name.as_bytes(), CART.into());
            assert_eq!(names(&source), [("total", 7)], "{name}");
            assert_eq!(source.facts().imports, ["./Row.vue"], "{name}");
            assert_eq!(matching_lines(&source, "save($A)"), [8], "{name}");
        }
        let page =
            Source::new(b"a.astro", "---\r\nconst title = 1\r\n---\r\n<h1>const no = 2</h1>\r\n".into());
        assert_eq!(names(&page), [("title", 2)]);
    }

    #[test]
    fn a_reformatted_script_is_the_same_and_a_changed_template_is_not() {
        let of = |text: &str| {
            let source = Source::new(b"Cart.vue", text.into());
            source.fingerprint(&source.whole())
        };
        assert_eq!(
            of(CART),
            of(&CART
                .replace("save(a)", "save(\n    a,\n  ); // why")
                .replace("'./Row.vue'", "\"./Row.vue\";"))
        );
        assert_ne!(of(CART), of(&CART.replace("Don't", "Do")));
    }

    #[test]
    fn a_notebook_has_the_symbols_of_its_cells_at_the_lines_of_its_file() {
        let text =
            notebook::with_cell("", None, "import helpers\ndef load(path):\n    return eval(path)", None);
        let line = text.lines().position(|line| line.contains("def load")).unwrap() as u32 + 1;
        let source = Source::new(b"a.ipynb", text.into());
        assert_eq!(names(&source), [("load", line)]);
        assert_eq!(source.lines_of(&source.outline().symbols[0].bytes), line - 1..line + 1);
        assert_eq!(source.facts().imports, ["helpers"]);
        assert_eq!(matching_lines(&source, "eval($A)"), [line + 1]);
    }
}
