use super::*;

fn facts(name: &str, text: &str) -> Facts {
    Source::new(name.as_bytes(), text.into()).facts()
}

#[test]
fn imports_are_read_in_each_language_but_not_from_comments_or_strings() {
    #[rustfmt::skip]
    let cases = [
        ("a.rs", "mod b;\nmod c { }\n// use no::x;\npub use crate::{d, e::{f as g, self}};", "crate.d crate.e.f crate.e.self self.b"),
        ("a.py", "import os.path, b as c\nfrom . import d\nfrom ..e import (f,  # no\n  g as h)\n\"\"\"\nimport no\n\"\"\"\n", "..e.f ..e.g .d b os.path"),
        ("a.ts", "import a from './a'\nimport './b'\nexport * from \"c\"\nconst d = require('./d'), e = Array.from('no')", "./a ./b ./d c"),
        ("a.go", "package a\nimport \"fmt\"\nimport (\n\tb \"x.io/b\"\n\t// \"no\"\n)\n", "fmt x.io/b"),
        ("A.java", "import a.B;\nimport static c.D.e;\nimport f.*;", "a.B c.D.e f.*"),
        ("a.kt", "import a.B as C\n", "a.B"),
        ("a.cs", "using A.B;\nusing C = D.E;\nclass F { void G() {\nusing (var h = I()) {} } }", "A.B D.E"),
        ("a.c", "#include <a/b.h>\n# include \"c.h\"\n/* #include \"no.h\" */", "a/b.h c.h"),
        ("a.rb", "require 'a/b'\nrequire_relative '../c'\n", "./../c a/b"),
        ("a.php", "<?php\nuse A\\B\\{C, D};\nrequire_once __DIR__ . '/e.php';", "A.B.C A.B.D e.php"),
        ("a.swift", "@testable import A\n", "A"),
        ("a.dart", "import 'package:a/b.dart';\npart 'c.dart';", "c.dart package:a/b.dart"),
        ("a.sh", "source \"$(dirname \"$0\")/a.sh\"\n. ./b.sh\n# source no.sh\n", "./b.sh a.sh"),
        ("a.ex", "defmodule A.No do\n@doc \"\"\"\nalias No.Way\n\"\"\"\nalias B.{C, D}\nuse E\nF.G.h(C.i())\nend", "B.C B.D E F.G"),
        ("a.scala", "import a.B\nimport c.{D, E => F}\nimport g._\n", "a.B c.D c.E g._"),
        ("a.lua", "local a = require('a.b')\nrequire \"c\"\n--[[\nrequire 'no'\n]]", "a.b c"),
        ("a.zig", "const a = @import(\"a.zig\");\n// @import(\"no.zig\")", "a.zig"),
        ("a.tf", "module \"a\" {\n  source = \"./a\"\n}\nmodule \"b\" {\n  source = \"no/b\"\n}\n", "./a"),
        ("a.md", "See `src/a.py`, b.rs and https://x.io/no.js. Done.", "b.rs src/a.py"),
    ];
    for (name, text, expected) in cases {
        assert_eq!(facts(name, text).imports.join(" "), expected, "{name}");
    }
}

#[test]
fn supertypes_leave_out_type_arguments_and_bodies() {
    for (name, text) in [
        ("a.py", "class A(m.Base[No]):\n    x: No = 1\n"),
        ("a.ts", "class A<T extends No> extends Base<No> { x: No }"),
        ("a.rs", "impl<T: No> m::Base<No> for A<T> {}\nimpl No {}"),
        ("a.kt", "class A(val x: No) : Base() {\n val y: No = 1\n}\n"),
        ("a.go", "package a\ntype A struct {\n\t*m.Base\n\tx No\n}\n"),
        ("a.rb", "class A < Base\n  No\nend\n"),
    ] {
        assert_eq!(facts(name, text).supertypes, ["Base"], "{name}");
    }
}

#[test]
fn effects_and_state_come_from_code_alone() {
    let python = "import sqlite3\nSEEN = {}\nLIMIT = 3\nn = 0\ndef open(p):\n    global n\n    LIMIT = 4\n    SEEN[p] = requests.get(p)  # subprocess\n";
    let found = facts("a.py", python);
    assert_eq!(
        (found.effects, found.state),
        (vec![SideEffect::Network, SideEffect::Database], vec!["SEEN".into(), "n".into()])
    );
    let found =
        facts("a.c", "int hits, same;\nint other;\nvoid f() { hits++; int other = 1; fopen(\"fork()\"); }");
    assert_eq!((found.effects, found.state), (vec![SideEffect::File], vec!["hits".into()]));
}
