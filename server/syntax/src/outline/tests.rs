use super::*;

/// `expected` lists each symbol as `name:first-last`, with lines from 1.
#[track_caller]
fn check(file_name: &str, text: &str, expected: &str) {
    let source = Source::new(file_name.as_bytes(), text.into());
    let describe = |s: &Symbol| format!("{}:{}-{}", s.name, s.lines.start + 1, s.lines.end);
    assert_eq!(source.outline().symbols.iter().map(describe).collect::<Vec<_>>().join(" "), expected);
}

#[test]
fn rust() {
    let text = "#[derive(Debug)]\nstruct A<T>(T);\nimpl<T> Clone for A<T> {\n    fn clone(&self) {\n        const X: u8 = 1;\n    }\n}\nconst B: u8 = 2;\nmod c;\n";
    check("a.rs", text, "A:1-2 A.clone:4-6 B:8-8");
    let in_macros = "cfg_io! {\n    struct A;\n}\nimpl A {\n    cfg_rt! {\n        fn b() {\n            quote! { fn c() {} }\n        }\n    }\n}\nlist! { a => b }\n";
    check("a.rs", in_macros, "A:2-2 A.b:6-8");
}

#[test]
fn python() {
    let text = "LIMIT = 3\nclass A:\n    @property\n    def b(self):\n        self.x = y = 1\n        def c(): pass\na.b = 1\n";
    check("a.py", text, "LIMIT:1-1 A:2-6 A.b:3-6 A.b.c:6-6");
}

#[test]
fn typescript_and_javascript() {
    let text = "export const f = (a: number) => {\n  const x = 1\n}\nclass A {\n  g = () => 1\n  #h() {}\n}\ntype T = 1\nenum E {}\nconst { p } = q\nit('x', () => { const y = 2 })\n";
    check("a.ts", text, "f:1-3 A:4-7 A.g:5-5 A.#h:6-6 T:8-8 E:9-9");
    check("a.tsx", "export function App() {\n  return <p>hi</p>\n}\n", "App:1-3");
    check("a.js", "A.prototype.run = function () {}\nexports.go = () => 1\n", "A.run:1-1 go:2-2");
}

#[test]
fn go() {
    let text = "package p\ntype S[T any] struct{}\nfunc (s *S[T]) Run() {\n\tvar x = 1\n}\nconst (\n\tA = 1\n\tB = 2\n)\n";
    check("a.go", text, "S:2-2 S.Run:3-5 A:7-7 B:8-8");
}

#[test]
fn java_and_c_sharp() {
    check(
        "A.java",
        "class A {\n  int n = 1;\n  @Override\n  void b() {}\n  enum E {}\n}\nrecord R() {}\n",
        "A:1-6 A.n:2-2 A.b:3-4 A.E:5-5 R:7-7",
    );
    check(
        "A.cs",
        "namespace N {\nclass A {\n  int n;\n  int P { get; }\n  void B() {}\n}\n}\n",
        "A:2-6 A.n:3-3 A.P:4-4 A.B:5-5",
    );
}

#[test]
fn c_and_cpp() {
    let text = "#define N 1\nstatic char *f(void);\nint g(int);\nstatic char *\nf(void) { int x; }\nstruct s { int a; };\nstruct s v;\n";
    check("a.c", text, "N:1-1 g:3-3 f:4-5 s:6-6 v:7-7");
    let text = "namespace n {\nclass A { void b(); };\ntemplate <class T>\nint &B<T>::c() {}\n}\n";
    check("a.cpp", text, "A:2-2 A.b:2-2 B.c:3-4");
}

#[test]
fn ruby_and_php() {
    check(
        "a.rb",
        "module M\n  class A\n    N = 1\n    def self.b?\n      x = 1\n    end\n  end\nend\n",
        "M:1-8 M.A:2-7 M.A.N:3-3 M.A.b?:4-6",
    );
    check(
        "a.php",
        "<?php\nclass A {\n  const N = 1;\n  function b() {}\n}\nfunction c() {}\n",
        "A:2-5 A.N:3-3 A.b:4-4 c:6-6",
    );
}

#[test]
fn kotlin_swift_and_dart() {
    check(
        "a.kt",
        "class A {\n  val n = 1\n  fun b() {\n    val x = 2\n  }\n}\nobject O\n",
        "A:1-6 A.n:2-2 A.b:3-5 O:7-7",
    );
    check(
        "a.swift",
        "struct A {\n  let n = 1\n  init() {}\n}\nextension A {\n  func b() -> Int { 1 }\n}\n",
        "A:1-4 A.n:2-2 A.init:3-3 A:5-7 A.b:6-6",
    );
    check(
        "a.dart",
        "class A {\n  int get n => 1;\n  void b() {\n  }\n}\nvoid main() {}\n",
        "A:1-5 A.n:2-2 A.b:3-4 main:6-6",
    );
}

#[test]
fn elixir_and_scala() {
    let text = "defmodule A.B do\n  def c(x) when x > 0 do\n    d(x)\n  end\n  defp d?, do: 1\nend\n";
    check("a.ex", text, "A.B:1-6 A.B.c:2-4 A.B.d?:5-5");
    let text =
        "object A {\n  val n = 1\n  def b(x: Int) = {\n    val y = x\n  }\n}\ntrait C:\n  def d: Int\n";
    check("a.scala", text, "A:1-6 A.n:2-2 A.b:3-5 C:7-8 C.d:8-8");
}

#[test]
fn lua_zig_and_hcl() {
    let text = "local function a() end\nfunction M:b()\nend\nM.c = function() end\nlocal t = { d = function() end, n = 1 }\n";
    check("a.lua", text, "a:1-1 M.b:2-3 M.c:4-4 d:5-5");
    let text = "const std = @import(\"std\");\nconst n = 1;\npub const A = struct {\n  fn b() void {\n    const x = 1;\n  }\n};\ntest \"it adds\" {}\n";
    check("a.zig", text, "n:2-2 A:3-7 A.b:4-6 test_it_adds:8-8");
    let text =
        "variable \"a\" {}\nresource \"b\" \"c\" {\n  dynamic \"no\" {}\n  n = 1\n}\nlocals {\n  d = 1\n}\n";
    check("a.tf", text, "var.a:1-1 b.c:2-5 local.d:7-7");
}

#[test]
fn bash_and_sql() {
    check("deploy", "#!/usr/bin/env bash\nrun() {\n  :\n}\n", "run:2-4");
    check("a.sql", "CREATE TABLE app.users (\n  id int\n);\nCREATE VIEW v AS SELECT 1;\n", "users:1-3 v:4-4");
}

#[test]
fn documents() {
    check("a.md", "# A\n```\n# no\n```\n## B\ntext\n# C\n", "A:1-6 B:5-6 C:7-7");
    check("a.rst", "Top\n===\n\nSub\n---\ntext\n", "Top:1-6 Sub:4-6");
}

#[test]
fn broken_source_keeps_what_was_understood() {
    check("a.py", "def a():\n    pass\n\n)))\n\ndef b():\n    pass\n", "a:1-2 b:6-7");
    let text = "void a(void) {\n#if X\n  if (x) {\n#else\n  if (y) {\n#endif\n  }\n}\nvoid b(void) {\n}\n";
    let source = Source::new(b"a.c", text.into());
    assert!(
        matches!(source.outline().find("b"), Lookup::Found(symbol) if symbol.name == "b" && symbol.lines == (8..10))
    );
}

#[test]
fn lookup_takes_short_names_only_when_they_are_clear() {
    let source = Source::new(
        b"a.py",
        "class A:\n    def x(s): 1\n    def y(s): 1\nclass B:\n    def x(s): 1\n".into(),
    );
    assert!(matches!(source.outline().find("y"), Lookup::Found(symbol) if symbol.name == "A.y"));
    assert!(matches!(source.outline().find("B::x"), Lookup::Found(symbol) if symbol.line == 4));
    assert!(["B:x", "B.x/1"].iter().all(|name| source.outline().named(name).len() == 1));
    assert!(matches!(source.outline().find("x"), Lookup::Ambiguous(both) if both.len() == 2));
    assert!(matches!(source.outline().find("z"), Lookup::Missing));
}

#[test]
fn symbols_nested_past_the_limit_are_left_out_and_later_ones_are_not() {
    let text = format!("{}{}function last() {{}}\n", "function f() {\n".repeat(500), "}\n".repeat(500));
    let source = crate::Source::new(b"a.js", text.into_bytes());
    let symbols = &source.outline().symbols;
    assert_eq!((symbols.len(), &*symbols[super::MAX_SCOPES].name), (super::MAX_SCOPES + 1, "last"));
}

#[test]
fn a_file_that_is_mostly_one_enormous_line_has_no_symbols() {
    let count = |comment: usize, lines: usize| {
        let text = format!("function f() {{}} // {}\n{}", "x".repeat(comment), "\n".repeat(lines));
        crate::Source::new(b"a.js", text.into_bytes()).outline().symbols.len()
    };
    assert_eq!([count(1000, 0), count(300_000, 0), count(300_000, 400_000)], [1, 0, 1]);
}
