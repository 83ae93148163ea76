//! What a change did to the definitions that other code relies on.

use rustc_hash::FxHashSet;

use crate::signature::{KeptCalls, Signature};
use crate::{Source, Symbol, SymbolKind, changed_lines};

/// Of two definitions' code, for one to be the other under a new name.
const LEAST_SIMILARITY: f32 = 0.5;
/// Added to it for a function that stands in the other's place and has its parameters.
const SAME_PARAMETERS: f32 = 0.3;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Break {
    Removed,
    /// To this symbol of the new version.
    Renamed(Symbol),
    /// A function takes or returns something else.
    Signature,
}

/// The symbols of `old` whose users may have to change. The members of a type that is gone are left out.
pub fn breaks<'a>(old: &'a Source, new: &Source) -> Vec<(&'a Symbol, Break)> {
    if !old.language().is_code() {
        return Vec::new();
    }
    let hunks = changed_lines(old, new);
    let names =
        |source: &Source| source.outer_symbols().map(|own| own.name.clone()).collect::<FxHashSet<_>>();
    let (had, has) = (names(old), names(new));
    let mut found: Vec<(&Symbol, Break)> = Vec::new();
    for symbol in old.outer_symbols() {
        let is_touched = hunks.iter().any(|(went, _)| {
            went.start < symbol.lines.end && symbol.lines.start < went.end.max(went.start + 1)
        });
        let has_lost_owner = symbol.owner().is_some_and(|owner| had.contains(owner) && !has.contains(owner));
        // Every CommonJS file has one of its own.
        if !is_touched
            || symbol.name.ends_with("module.exports")
            || has_lost_owner
            || found.iter().any(|(known, _)| (&known.name, known.kind) == (&symbol.name, symbol.kind))
        {
            continue;
        }
        // A field may have the name of a method.
        let is_kept =
            |own: &Symbol| own.name == symbol.name && (own.kind == symbol.kind || !was_there(old, own));
        if has.contains(&symbol.name) && new.outer_symbols().any(is_kept) {
            let mut overloads = new.outer_symbols().filter(|own| own.name == symbol.name);
            if symbol.kind == SymbolKind::Function
                && overloads.all(|own| Signature::of(new, own) != Signature::of(old, symbol))
            {
                found.push((symbol, Break::Signature));
            }
        // A syntax error elsewhere can hide a definition whose line is still there.
        } else if hunks.iter().any(|(went, _)| went.contains(&symbol.line)) {
            let shape = old.shape(symbol);
            let heirs = new
                .outer_symbols()
                .filter(|own| {
                    (own.kind, own.owner()) == (symbol.kind, symbol.owner()) && !was_there(old, own)
                })
                .map(|own| {
                    let is_in_place = hunks
                        .iter()
                        .any(|(went, came)| went.contains(&symbol.line) && came.contains(&own.line));
                    let takes_the_same =
                        is_in_place && Signature::of(new, own).takes_the_same(&Signature::of(old, symbol));
                    (
                        new.shape(own).similarity(&shape)
                            + if takes_the_same { SAME_PARAMETERS } else { 0.0 },
                        own,
                    )
                });
            let heir = heirs
                .filter(|(similarity, _)| *similarity >= LEAST_SIMILARITY)
                .max_by(|a, b| a.0.total_cmp(&b.0));
            found.push((symbol, heir.map_or(Break::Removed, |(_, own)| Break::Renamed(own.clone()))));
        }
    }
    found
}

/// The calls of `symbol`, a function of `old`, that are still good in `new`, by each definition of it there.
pub fn kept_calls(old: &Source, symbol: &Symbol, new: &Source) -> Vec<KeptCalls> {
    let (before, namesakes) =
        (Signature::of(old, symbol), new.outer_symbols().filter(|own| own.name == symbol.name));
    namesakes.filter_map(|own| Signature::of(new, own).kept_calls(&before)).collect()
}

fn was_there(old: &Source, symbol: &Symbol) -> bool {
    old.outer_symbols().any(|own| own.name == symbol.name && own.kind == symbol.kind)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn told(name: &str, old: &str, new: &str) -> String {
        let [old, new] = [old, new].map(|text| Source::new(name.as_bytes(), text.into()));
        let line = |(symbol, kind): (&Symbol, Break)| match kind {
            Break::Renamed(heir) => format!("{} to {}", symbol.name, heir.name),
            other => format!("{} {other:?}", symbol.name),
        };
        breaks(&old, &new).into_iter().map(line).collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn calls_outlive_optional_parameters_but_not_required_ones() {
        for (name, before, kept, broken) in [
            ("a.py", "def f(a, b):\n  pass", "a, b=1, *rest, c: int = 2, **more", "a, b, *, c"),
            ("a.rb", "def f(a, b)\n  1\nend", "a, b, c = 1, d: 2, &block", "a, b, c:"),
            ("a.ts", "function f(a, b) {}", "a, b, c?: number, ...rest", "a, b, c: () => void"),
            ("a.php", "<?php\nfunction f($a, $b) {}", "$a, $b, ?int $c = null", "$a, $b, ?int $c"),
            ("a.go", "func (c *C) f(a int) {}", "a int, more ...Option", "a int, b *B"),
            ("a.py", "def f(a, b=1):\n  pass", "a, b=1, c=2", "a, b=2"),
            ("a.py", "def f(a, b=1):\n  pass", "a, b=1, c=2", "a, c=2, b=1"),
        ] {
            let (head, rest) = before.split_once("f(").unwrap();
            let with = |parameters| format!("{head}f({parameters}{}", &rest[rest.find(')').unwrap()..]);
            assert!(keeps(name, before, &with(kept)), "{name}: {kept}");
            assert!(!keeps(name, before, &with(broken)), "{name}: {broken}");
        }
        assert!(!keeps("a.py", "def f(a: int):\n  pass", "def f(a: int, b: int):\n  pass"));
        assert!(keeps("a.rs", "fn f(a: u8) {}", "pub fn f(a: u8) {}"));
        assert!(keeps("a.ts", "function f(a) {}", "function f(a): void {}"));
        assert!(!keeps("a.rs", "fn f(a: u8) {}", "fn f(a: u8) -> Result<()> {}"));
        assert!(!keeps("a.ts", "function f(a) {}", "async function f(a) {}"));
        assert!(!keeps("A.java", "class A {\npublic void f() {}\n}", "class A {\nprivate void f() {}\n}"));
    }

    fn kept(name: &str, old: &str, new: &str) -> Vec<KeptCalls> {
        let [old, new] = [old, new].map(|text| Source::new(name.as_bytes(), text.into()));
        kept_calls(&old, old.outer_symbols().find(|own| own.short_name() == "f").unwrap(), &new)
    }

    fn keeps(name: &str, old: &str, new: &str) -> bool {
        kept(name, old, new).iter().any(KeptCalls::are_all)
    }

    #[test]
    fn a_parameter_may_be_renamed_where_no_call_can_name_it() {
        for (name, text, is_kept) in [
            ("a.rs", "fn f(old: u8) {}", true),
            ("a.go", "func f(old int) {}", true),
            ("a.ts", "function f(old: number) {}", true),
            ("A.java", "class A {\nvoid f(int old) {}\n}", true),
            ("a.kt", "fun f(old: Int) {}", false),
            ("a.kt", "fun f(a: old) {}", false),
            ("a.rs", "fn f(a: old) {}", false),
            ("a.py", "def f(old):\n  pass", false),
            ("a.rb", "def f(old:)\n  1\nend", false),
        ] {
            assert_eq!(keeps(name, text, &text.replace("old", "fresh")), is_kept, "{text}");
        }
    }

    #[test]
    fn a_call_that_stops_before_the_changed_parameter_is_kept() {
        let old = "class A:\n  def f(self, a, b=1, c=2):\n    pass";
        let kept = kept("a.py", old, &old.replace("b=1", "limit=1")).remove(0);
        let calls = ["x.f(g(1, 2))", "x.f(1, c=3)", "x.f(1, 2)", "x.f(1, b=2)", "x.f(*rest)", "x.f(1,"];
        assert_eq!(
            calls.map(|call| kept.include(b"b.py", call, "f")),
            [true, true, false, false, false, false]
        );
    }

    #[test]
    fn only_what_users_can_notice_is_a_break() {
        let old = "class Cart:\n    def total(self, tax):\n        return sum(self.items) * tax\n";
        let after = |from: &str, to: &str| told("a.py", old, &old.replace(from, to));
        assert_eq!(after("total", "amount"), "Cart.total to Cart.amount");
        let rewritten = after(
            "total(self, tax):\n        return sum(self.items) * tax",
            "amount(self, tax):\n        return self.net + tax",
        );
        assert_eq!(rewritten, "Cart.total to Cart.amount");
        assert_eq!(told("a.js", "const a = require('a')\n", "const b = require('b')\n"), "");
        assert_eq!(after("Cart", "Basket"), "Cart to Basket");
        assert_eq!(after("tax)", "tax, *, exact)"), "Cart.total Signature");
        assert_eq!(after("(self, tax)", "(\n        self,\n        tax,\n    )"), "");
        assert_eq!(after("tax):", "tax: dict[str, int]) -> int:"), "");
        assert_eq!(after("* tax", "* (1 + tax)"), "");
        assert_eq!(told("a.py", old, "class Cart:\n    pass\n"), "Cart.total Removed");
        assert_eq!(
            told(
                "a.go",
                "func (c *C) Sum(a int) int { return a }",
                "func (c *C) Sum(a int) error { return a }"
            ),
            "C.Sum Signature"
        );
    }
}
