use super::*;

/// `expected` has a word for each non-blank new line: the fate's first letter, then the old lines from 1.
#[track_caller]
fn check_with(name: &str, old: &str, new: &str, donor: &str, expected: &str) {
    let source = |text: &str| Arc::new(Source::new(name.as_bytes(), text.into()));
    let new = source(new);
    let mut comparison = Comparison::new(source(old), Arc::clone(&new));
    let describe = |line| {
        let origin = comparison.origin(&new.span(line), &|| vec![Donor::new(source(donor), None)]);
        let lines: Vec<String> = origin.spans.iter().map(|span| (span.line + 1).to_string()).collect();
        format!("{}{}", &format!("{:?}", origin.fate)[..1], lines.join("+"))
    };
    let found: Vec<String> =
        (0..new.line_count()).filter(|&line| new.has_tokens(line)).map(describe).collect();
    assert_eq!(found.join(" "), expected);
}

#[track_caller]
fn check(name: &str, old: &str, new: &str, expected: &str) {
    check_with(name, old, new, "", expected);
}

#[test]
fn wrapping_and_joining_are_formatting() {
    let (flat, wrapped) =
        ("total = add(first, 'second')\n", "total = add(\n    first,\n    \"second\",\n)\n");
    check("a.py", flat, wrapped, "F1 F1 F1 F1");
    check("a.py", wrapped, flat, "F1+2+3+4");
}

#[test]
fn an_edit_amid_reformatting_is_told_apart() {
    let old = "self.a = 'x'\nself.limit = 10\nself.b = 'y'\n";
    check(
        "a.py",
        old,
        "self.a = \"x\"\nself.fresh_thing = make()\nself.limit = 20\nself.b = \"y\"\n",
        "F1 W E2 F3",
    );
}

#[test]
fn losing_the_end_of_a_line_is_an_edit() {
    check("a.py", "total = subtotal + shipping\n", "total = subtotal\n", "E1");
}

#[test]
fn a_comma_gained_from_the_next_item_is_formatting() {
    check("a.json", "[\n  \"alpha\"\n]\n", "[\n  \"alpha\",\n  \"beta\"\n]\n", "U1 F2 W U3");
}

#[test]
fn a_comment_beside_code_is_not_the_code() {
    check("a.py", "run(job)\n", "run(job)  # type: ignore\n", "C1");
    check(
        "a.py",
        "# retry the call because the\n# server drops it\n",
        "# retry the call because\n# the server drops it\n",
        "F1 F1+2",
    );
}

#[test]
fn an_unrelated_replacement_is_new_code() {
    check("a.py", "a = 1\nlog.debug(request)\nb = 2\n", "a = 1\nreturn cached\nb = 2\n", "U1 W U3");
}

#[test]
fn moved_code_is_followed_even_where_it_was_edited() {
    let donor = "def backoff(attempt):\n    delay = base * 2 ** attempt\n    delay = min(delay, 30)\n    return delay + random_jitter(delay)\n";
    check_with("a.py", "", &donor.replace("30", "60"), donor, "M1 M2 E3 M4");
}

#[test]
fn a_common_line_removed_elsewhere_is_no_move() {
    check_with(
        "a.py",
        "",
        "def fresh():\n    return None\n",
        "def gone(x):\n    x.close()\n    return None\n",
        "W W",
    );
}

#[test]
fn sorted_imports_keep_their_history() {
    let rest = "from collections import OrderedDict\nfrom functools import wraps\n";
    check("a.py", &format!("import zipfile\n{rest}"), &format!("{rest}import zipfile\n"), "U2 U3 M1");
}

#[test]
fn indentation_counts_only_between_standing_blocks() {
    check(
        "a.py",
        "for x in xs:\n    add(x)\n    flush()\n",
        "for x in xs:\n    add(x)\nflush()\n",
        "U1 U2 E3",
    );
    check("a.py", "add(x)\n", "with lock:\n    add(x)\n", "W F1");
    check("a.py", "if x:\n  add(x)\n", "if x:\n    add(x)\n", "U1 F2");
}

#[test]
fn an_inserted_function_does_not_take_its_neighbours_decorator() {
    let old = "@cached\ndef a():\n    pass\n\n@cached\ndef c():\n    pass\n";
    check(
        "a.py",
        old,
        &old.replace("def c", "def b():\n    return 1\n\n@cached\ndef c"),
        "U1 U2 U3 W W W U5 U6 U7",
    );
}

#[test]
fn one_import_dealt_into_two_is_formatting() {
    check("a.py", "from pkg import b, a\n", "from pkg import a\nfrom pkg import b\n", "F1 F1");
    check("a.py", "from pkg import b, a\n", "from pkg import a\n", "E1");
}

#[test]
fn sorting_the_names_of_an_import_is_formatting() {
    check(
        "a.rs",
        "use grep::{sink, Searcher, Line};\n",
        "use grep::{\n    Line, Searcher,\n    sink};\n",
        "F1 F1 F1",
    );
    let kept = "from .models import Response, Request, Session\n";
    check(
        "a.py",
        &format!("from .utils import b, a\n{kept}"),
        &format!("{kept}from .utils import (\n    a,\n    b,\n)\n"),
        "U2 M1 F1 F1",
    );
    check("a.rs", "use grep::{sink, Line};\n", "use grep::{Line, Other};\n", "E1");
    check("a.rs", "copy(source, target);\n", "copy(target, source);\n", "E1");
}

#[test]
fn a_scrap_of_a_wrapped_line_is_known_by_its_place() {
    let typed = "def send(\n    self,\n    connection_key: Any,\n    endpoint: Endpoint,\n):\n";
    check("a.py", "def send(\n    self, connection_key, endpoint\n):\n", typed, "U1 F2 E2 E2 U3");
    let sorted = "module.exports = {\n  check,\n  file,\n  once,\n  sink,\n}\n";
    check("a.js", "module.exports = { sink, once, check }\n", sorted, "F1 F1 W F1 F1 F1");
}

#[test]
fn braces_around_one_statement_are_formatting() {
    check("a.c", "if (n)\n\tstop(n);\nrest();\n", "if (n) {\n\tstop(n);\n}\nrest();\n", "F1 U2 F1 U3");
}

#[test]
fn a_value_that_changes_as_it_is_wrapped_is_an_edit() {
    check("a.py", "wait = 30\n", "wait = (\n    60\n)\n", "E1 W");
}

#[test]
fn an_import_does_not_descend_from_another_files() {
    let rest = "import com.shop.cart.Basket;\nimport com.shop.cart.Checkout;\n";
    let with = |name: &str| format!("{rest}import com.shop.cart.{name};\n");
    check_with("A.java", "", &with("Price"), &with("Visitor"), "M1 M2 W");
}

#[test]
fn other_files_are_read_for_a_new_line_but_not_for_one_edited_in_place() {
    let reads = |new: &str| {
        let [old, new] =
            ["limit = compute(account, 10)\n", new].map(|text| Arc::new(Source::new(b"a.py", text.into())));
        let (mut comparison, span, count) =
            (Comparison::new(old, Arc::clone(&new)).sparing_donors(), new.span(0), std::cell::Cell::new(0));
        let donors = &|| {
            count.update(|count| count + 1);
            Vec::new()
        };
        let origin = comparison.origin(&span, donors);
        comparison.forebear(&span, &origin, donors);
        count.get()
    };
    assert_eq!(["limit = compute(account, 20)\n", "start(server)\n"].map(reads), [0, 1]);
}

#[test]
fn a_line_that_left_for_another_file_is_not_the_call_that_took_its_place() {
    // Backwards, as a note's line is followed.
    let line = "if request.retries > MAX_RETRIES: raise TooManyAttempts(request)\n";
    check_with("a.py", "limit(request)\n", line, line, "M1");
}

#[test]
fn the_names_of_a_minified_line_are_not_looked_up() {
    let reads = |count: usize| {
        let list = |item: &dyn Fn(usize) -> String| {
            let items: Vec<String> = (0..count).map(item).collect();
            Arc::new(Source::new(
                b"a.js",
                format!("registerEverything(registry, {})\n", items.join(", ")).into(),
            ))
        };
        let (old, new) = (list(&|at| format!("{at}")), list(&|at| format!("v{at}")));
        let origin = Origin { fate: LineFate::Edited, donor: None, spans: vec![old.span(0)] };
        let has_read = std::cell::Cell::new(false);
        Comparison::new(old, Arc::clone(&new)).edit(&new.span(0), &origin, &|| {
            has_read.set(true);
            Vec::new()
        });
        has_read.get()
    };
    assert_eq!([2, 100].map(reads), [true, false]);
}
