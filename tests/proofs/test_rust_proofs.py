"""Rust: what is cleared, what is proven broken, and what must be neither."""

import pytest
from support.soundness import Program, verdict

MANIFEST = {"Cargo.toml": '[package]\nname = "demo"\n'}


def judged(old, new, user, **others):
    """What we make of `src/a.rs` changing, with `user` as a sibling module."""
    files = {"lib": "pub mod a;\nmod user;\nmod b;\n", "user": user, "b": ""} | others
    shared = MANIFEST | {
        f"src/{name.replace('__', '/')}.rs": f"{text}\n" for name, text in files.items()
    }
    return verdict(
        Program("", "", shared | {"src/a.rs": f"{old}\n"}, shared | {"src/a.rs": f"{new}\n"})
    )


CALL = "fn run() { crate::a::double(1); }"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("pub fn double(_n: i32) {}", "pub fn double(n: i32) { n; }"),
        ("pub fn double((a, b): (u8, u8)) {}", "pub fn double((x, _): (u8, u8)) {}"),
        ("#[inline]\npub fn double(a: i32) {}", "#[inline]\npub fn double(mut b: i32) {}"),
        ("pub fn double(n: i32) {}", "pub const fn double(n: i32) {}"),
        ("pub(crate) fn double(n: i32) {}", "pub fn double(n: i32) {}"),
        ("pub fn double(\n  n: i32,\n) {}", "pub fn double(\r\n  n: i32,\r\n) {}\r"),
    ],
)
def test_what_callers_cannot_see_fits(old, new):
    assert judged(old, new, CALL) == "fits"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("pub fn double(a: i32) {}", "pub fn double(b: i64) {}"),
        ("pub fn double<T>(a: T) {}", "pub fn double<T: Copy>(b: T) {}"),
        ("pub fn double<T>(a: T) {}", "pub fn double<T>(b: T) where T: Copy {}"),
        ("pub fn double(a: &u8) {}", "pub fn double(b: &'static u8) {}"),
        ("pub fn double(a: i32) {}", "pub unsafe fn double(b: i32) {}"),
        ("pub fn double(a: i32) {}", "pub async fn double(b: i32) {}"),
        ("pub fn double(a: i32) {}", 'pub extern "C" fn double(b: i32) {}'),
        ("#[handler]\npub fn double(a: i32) {}", "#[handler]\npub fn double(b: i32) {}"),
        (
            "#[cfg_attr(x, y)]\npub fn double(a: i32) {}",
            "#[cfg_attr(x, y)]\npub fn double(b: i32) {}",
        ),
        (
            "#[unsafe(no_mangle)]\npub fn double(a: i32) {}",
            "#[unsafe(no_mangle)]\npub fn double(b: i32) {}",
        ),
        ("pub fn double(a: i32) {}", "#[cfg(unix)]\npub fn double(b: i32) {}"),
        ("pub fn double(#[cfg(x)] a: i32) {}", "pub fn double(#[cfg(x)] b: i32) {}"),
        ("pub fn double(a: kind!()) {}", "pub fn double(b: kind!()) {}"),
        ("use x::Num;\npub fn double(a: Num) {}", "use y::Num;\npub fn double(b: Num) {}"),
        ("pub fn double(a: i32) {}", "pub fn double(b: i32 {{"),
    ],
)
def test_a_renamed_parameter_hides_no_other_change(old, new):
    assert judged(old, new, CALL) == "unproven"


def test_line_ends_alone_change_no_symbol_but_spaces_in_a_literal_do(check):
    case = '--- both: src/lib.rs\npub mod a;\n--- base: src/a.rs\npub const A: &str = "a b";\n--- head: src/a.rs\n'
    assert not check(
        case + 'pub const A: &str = "a b";\r', only="api"
    ).api_changes.const_value_changes
    assert check(case + 'pub const A: &str = "a  b";', only="api").api_changes.const_value_changes


@pytest.mark.parametrize(
    ("members", "affected"),
    [
        (
            "fn apply(&self, text: &str) {}\nfn text(&self) {}\nfn more(&self) {}",
            [("more", "method", "added")],
        ),
        (
            "fn apply(&self, text: u8) {}\nfn text(&self) {}",
            [("Doc", "impl", "modified"), ("apply", "method", "modified")],
        ),
        ("fn text(&self) {}", [("Doc", "impl", "modified"), ("apply", "method", "removed")]),
        (
            "fn apply(&self, text: &str) {}\nfn text(&self) {}\n}\nimpl Copy for Doc {",
            [("Doc", "impl", "added")],
        ),
    ],
)
def test_a_change_in_an_impl_is_laid_to_the_right_symbol(check, members, affected):
    block = "src/lib.rs\nstruct Doc;\nimpl Doc {{\n{}\n}}\n"
    old = block.format("fn apply(&self, text: &str) {}\nfn text(&self) {}")
    [file] = check(
        f"--- base: {old}--- head: {block.format(members)}", only="impact"
    ).impact.changes
    assert [(s.name, s.kind, s.change_type) for s in file.affected_symbols] == affected


PRIVATE = ("mod child;\nfn work() {}", "mod child;\nfn work(n: u8) {}")
METHOD = tuple(
    f"mod child;\npub struct Job;\nimpl Job {{ fn work(&self{p}) {{}} }}" for p in ("", ", n: u8")
)
ANY_RECEIVER = "fn run() { make().work(); }"


@pytest.mark.parametrize(
    ("change", "child", "sibling", "expected"),
    [
        (PRIVATE, "", "fn work() {}\nfn run() { work() }", "fits"),
        (PRIVATE, "fn run() { super::work() }", "", "broken"),
        (PRIVATE, "use super::*;\nfn run() { work() }", "", "broken"),
        (METHOD, "", ANY_RECEIVER, "fits"),
        (METHOD, "fn work() {}\nfn run() { work() }", "", "fits"),
        (METHOD, "fn run(job: super::Job) { job.work() }", "", "broken"),
        (METHOD, ANY_RECEIVER, "", "unproven"),
    ],
)
def test_a_private_item_concerns_only_its_subtree(change, child, sibling, expected):
    assert judged(*change, sibling, a__child=child) == expected


@pytest.mark.parametrize("declaration", ['#[path = "user.rs"]\nmod inner;', 'include!("user.rs");'])
def test_a_file_from_elsewhere_may_belong_to_the_subtree(declaration):
    old, new = (f"{declaration}\nfn work({p}) {{}}" for p in ("", "n: u8"))
    assert judged(old, new, "use super::*;\nfn run() { work() }", lib="mod a;") != "fits"


def test_widening_is_not_cleared_where_two_globs_may_now_clash():
    user = "use crate::a::*;\nuse crate::b::*;\nfn run() { work() }"
    assert judged("fn work() {}", "pub fn work() {}", user, b="pub fn work() {}") == "unproven"


@pytest.mark.parametrize(
    ("user", "b", "expected"),
    [
        ("use crate::b::work;", "pub fn work() {}", "fits"),
        ("use crate::b::*;", "pub fn work() {}", "fits"),
        ("use serde::work;", "", "fits"),
        ("use std::process::abort as work;", "", "fits"),
        ("use crate::b::work;", "pub use crate::a::work;", "broken"),
        ("use crate::b::*;", "pub use crate::a::*;", "broken"),
        ("use crate::b::other as work;", "pub use crate::a::work as other;", "broken"),
        (
            "#[cfg(x)]\nuse crate::b::work;\n#[cfg(not(x))]\nuse crate::a::work;",
            "pub fn work() {}",
            "unproven",
        ),
        ("use crate::a::*;\nuse crate::b::*;", "pub fn work() {}", "unproven"),
        ("use crate::b::work;", "forward!(a);", "unproven"),
    ],
)
def test_imports_are_followed_to_the_item_that_they_mean(user, b, expected):
    assert (
        judged("pub fn work() {}", "pub fn work(n: u8) {}", f"{user}\nfn run() {{ work() }}", b=b)
        == expected
    )


PATH = 'lib = { path = "../lib" }'


@pytest.mark.parametrize(
    ("manifest", "others", "expected"),
    [
        ('[dependencies]\nserde = "1"', {}, "fits"),
        (f"[dependencies]\n{PATH}", {}, "unproven"),
        (f"[dev_dependencies]\n{PATH}", {}, "unproven"),
        (f"[target.'cfg(unix)'.build-dependencies]\n{PATH}", {}, "unproven"),
        (
            '[dependencies]\nmid = { path = "../mid" }',
            {"mid/Cargo.toml": f'[package]\nname = "mid"\n[dependencies]\n{PATH}'},
            "unproven",
        ),
        ('[dependencies]\nlib = "1"\n[patch.crates-io]\n' + PATH, {}, "unproven"),
        ('[dependencies]\nlib = "1"', {".cargo/config.toml": 'paths = ["lib"]'}, "unproven"),
        ("[dependencies", {}, "unproven"),
        ("", {"app/src/main.rs": f'include!("../../lib/src/lib.rs");\n{ANY_RECEIVER}'}, "unproven"),
    ],
)
def test_a_package_that_cannot_reach_the_change_has_no_callers(manifest, others, expected):
    shared = {
        "lib/Cargo.toml": '[package]\nname = "lib"\n',
        "app/Cargo.toml": f'[package]\nname = "app"\n{manifest}\n',
        "app/src/main.rs": ANY_RECEIVER,
    } | others
    sides = (
        shared | {"lib/src/lib.rs": text.replace("fn work", "pub fn work")[11:] + "\n"}
        for text in METHOD
    )
    assert verdict(Program("", "", *sides)) == expected


FIELD = ("pub struct Row { pub a: u8 }", "pub struct Row { pub a: u8, pub b: u8 }")
VARIANT = ("pub enum Row { A, B }", "pub enum Row { A, B, C }")


@pytest.mark.parametrize(
    ("change", "body", "expected"),
    [
        (FIELD, "fn f(row: &Row) -> u8 { row.a }", "fits"),
        (FIELD, "fn f(row: Row) -> Row { Row { a: 1, ..row } }", "fits"),
        (FIELD, "fn f() -> Row { Row { a: 1 } }", "broken"),
        (FIELD, "impl Row { fn f() -> Self { Self { a: 1 } } }", "broken"),
        (FIELD, "fn f(Row { a }: Row) {}", "broken"),
        (FIELD, "type Line = Row;\nfn f() -> Line { Line { a: 1 } }", "unproven"),
        (FIELD, "fn f() { custom!(Row { a: 1 }); }", "unproven"),
        (FIELD, "macro_rules! make { () => { Row { a: 1 } } }", "unproven"),
        (
            (FIELD[0], "pub struct Row { pub a: u8, b: u8 }"),
            "fn f(r: Row) -> Row { Row { a: 1, ..r } }",
            "broken",
        ),
        (
            (FIELD[0], "pub struct Row { pub a: u8, #[cfg(x)] pub b: u8 }"),
            "fn f() -> Row { Row { a: 1 } }",
            "unproven",
        ),
        (VARIANT, "fn f(r: Row) { match r { Row::A => {}, other => {} } }", "fits"),
        (VARIANT, "fn f(r: Row) { match r { Row::A => {}, Row::B => {} } }", "broken"),
        (VARIANT, "impl Row { fn f(self) { match self { Self::A | Self::B => {} } } }", "broken"),
        (
            VARIANT,
            "fn f(r: Option<Row>) { match r { Some(Row::A) | Some(Row::B) | None => {} } }",
            "unproven",
        ),
        (VARIANT, "use Row::*;\nfn f(r: Row) { match r { A => {}, B => {} } }", "unproven"),
        (VARIANT[::-1], "fn f() -> Row { Row::C }", "broken"),
        (VARIANT[::-1], "use Row::*;\nfn f(r: Row) { match r { C => {}, _ => {} } }", "unproven"),
    ],
)
def test_whoever_builds_or_matches_a_type_must_name_its_parts(change, body, expected):
    assert judged(*change, f"use crate::a::Row;\n{body}") == expected


RUN = "pub fn run(&self, a: u8) {}"
RUNS_IT = "fn go(x: &crate::a::Foo) { x.run(1); }"


@pytest.mark.parametrize(
    ("block", "others"),
    [
        ("use crate::b::Foo as Bar;\nimpl Bar {\n@\n}", "pub struct Foo;"),
        ("type Bar = crate::b::Foo;\nimpl Bar {\n@\n}", "pub struct Foo;"),
        ("use crate::b::Bar;\nimpl Bar {\n@\n}", "pub struct Foo;\npub type Bar = Foo;"),
        ("use crate::b::Foo;\nimpl /* {\n*/ Foo {\n@\n}", "pub struct Foo;"),
    ],
)
def test_an_impl_under_another_name_belongs_to_the_type(block, others):
    old, new = (block.replace("@", m) for m in (RUN, RUN.replace("u8", "u8, b: u8")))
    assert judged(old, new, RUNS_IT.replace("a::", "b::"), b=others) == "broken"


@pytest.mark.parametrize(
    ("rest", "expected"),
    [
        ("macro_rules! m { ($t:ty) => { impl $t {\n@\n} } }\nm!(Foo);", "unproven"),
        ("// @", "broken"),
    ],
)
def test_a_method_that_moves_into_a_macro_is_not_proven_gone(rest, expected):
    old = f"pub struct Foo;\nimpl Foo {{\n    {RUN}\n}}"
    assert judged(old, "pub struct Foo;\n" + rest.replace("@", RUN), RUNS_IT) == expected
