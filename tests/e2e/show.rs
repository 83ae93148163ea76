use serde_json::json;

use crate::support::{Project, Run, assert_has, assert_lacks, each};

#[test]
fn diffs_are_cut_filtered_and_match_git() {
    let p = Project::with_cart();
    p.edit("cart.py", "item.count", "item.quantity");
    let long: String = (0..200).map(|n| format!("line {n}\n")).collect();
    let second = p.commit("Second", &[("docs/long.txt", &long)]);

    let shown = p.json(&["show", "HEAD", "HEAD~1"]);
    assert_eq!(each(&shown["commits"], "subject"), ["Second", "Add the cart"]);
    assert_eq!(shown["commits"][0]["diff"].as_str().unwrap().lines().count(), 120);
    assert_eq!(each(&shown["commits"][0]["files"], "added"), ["1", "200"]);
    assert_has(&p.text(&["show", &second[..7], "--lines", "5"]), &["more (--lines"]);

    let one_file = &p.json(&["show", "HEAD", "--path", "cart.py"])["commits"][0];
    let from_git = p.git(&["show", "--format=", "HEAD", "--", "cart.py"]);
    assert_eq!(one_file["diff"].as_str().unwrap().trim(), &from_git[from_git.find("--- a/").unwrap()..]);
    assert_lacks(&p.text(&["show", "HEAD", "--path", "docs"]), &["cart.py"]);
    assert_has(&p.error(&["show", "nonesuch"]), &["no commit is named `nonesuch`"]);
}

#[test]
fn trailers_are_read_as_git_reads_them() {
    const LINES: &[&str] = &[
        "",
        "",
        "Why: because",
        "Key-1 : spaced",
        "  folded on",
        "plain prose",
        "Two words: no",
        "Signed-off-by: A <a@example.com>",
        "(cherry picked from commit abc)",
        "https://example.com",
        "Empty:",
        "---",
        "# comment",
        "Tested:\tyes  ",
    ];
    let rng = &mut fastrand::Rng::with_seed(7);
    let mut message = || {
        (0..rng.usize(1..8))
            .fold("Subject: line\n".to_owned(), |text, _| text + LINES[rng.usize(..LINES.len())] + "\n")
    };
    let messages: Vec<String> = (0..200).map(|_| message()).collect();
    let p = Project::with_cart();
    p.import(messages.iter().map(|message| message.clone().into_bytes()));
    let shas = p.git(&["rev-list", "--reverse", "-200", "HEAD"]);
    let shown = p.json(&[&["show", "--lines=0"], &shas.lines().collect::<Vec<_>>()[..]].concat());

    let mut with_trailers = 0;
    for (message, commit) in messages.iter().zip(shown["commits"].as_array().unwrap()) {
        let parsed = Run::of(
            p.command("git").args(["interpret-trailers", "--parse", "--no-divider"]),
            message.as_bytes(),
        )
        .ok();
        let expected: Vec<_> = parsed
            .lines()
            .map(|line| line.split_once(':').unwrap())
            .map(|(key, value)| json!({"key": key, "value": value.trim()}))
            .collect();
        assert_eq!(commit["trailers"], json!(expected), "{message:?}");
        with_trailers += usize::from(!expected.is_empty());
    }
    assert!(with_trailers > 20);
}
