use crate::support::Project;

/// On the branch `work`: two commits with a prompt each, the second overwriting part of the first.
fn worked_on() -> Project {
    let p = Project::with_cart();
    p.git(&["checkout", "-qb", "work"]);
    let agent = p.agent("one");
    agent.prompt("Count units");
    agent.edit("cart.py", "item.count", "item.units");
    agent.shell("git commit -qam First");
    agent.prompt("Call it quantity");
    agent.edit("cart.py", "item.units", "item.quantity");
    agent.write("tax.py", "RATE = 0.2\n");
    agent.shell("git add -A && git commit -qm Second");
    p.git(&["checkout", "-q", "main"]);
    p.commit("Meanwhile", &[("other.py", "OTHER = 1\n")]);
    p.git(&["checkout", "-q", "work"]);
    p
}

fn told(project: &Project, revisions: &[&str]) -> Vec<String> {
    revisions.iter().map(|revision| project.prompts(revision).join(" + ")).collect()
}

#[test]
fn fault_06_records_follow_amend_rebase_and_cherry_pick() {
    let p = worked_on();
    p.write("tax.py", "RATE = 0.21\n");
    p.git(&["commit", "-qa", "--amend", "-m", "Reworded"]);
    p.git(&["rebase", "-q", "main"]);
    assert_eq!(told(&p, &["HEAD~2", "HEAD~1", "HEAD"]), ["", "Count units", "Call it quantity"]);
    p.git(&["checkout", "-qb", "release", "main~1"]);
    p.git(&["cherry-pick", "work~1"]);
    assert_eq!(told(&p, &["HEAD"]), ["Count units"]);
    p.git(&["revert", "--no-edit", "HEAD"]);
    assert_eq!(told(&p, &["HEAD"]), [""]);
}

#[test]
fn of_a_commit_and_its_copy_search_puts_this_branchs_first() {
    let p = worked_on();
    p.git(&["checkout", "-qb", "release", "main"]);
    p.git(&["cherry-pick", "work~1"]);
    for (branch, revision) in [("release", "HEAD"), ("work", "HEAD~1")] {
        p.git(&["checkout", "-q", branch]);
        let hits = &p.json(&["search", "--kind=commit", "count units"])["hits"];
        assert_eq!(hits[0]["sha"], p.git(&["rev-parse", revision]).trim());
    }
}

#[test]
fn fault_06_a_fixup_or_squash_combines_records_and_counts_the_change_once() {
    for way in ["fixup", "reset", "merge"] {
        let p = worked_on();
        match way {
            "fixup" => {
                drop(p.with("GIT_SEQUENCE_EDITOR", "sed -i 2s/pick/fixup/").git(&["rebase", "-qi", "main"]))
            }
            "reset" => drop((p.git(&["reset", "-q", "--soft", "HEAD~2"]), p.commit("Together", &[]))),
            _ => drop((
                p.git(&["checkout", "-q", "main"]),
                p.git(&["merge", "-q", "--squash", "work"]),
                p.commit("Together", &[]),
            )),
        }
        assert_eq!(told(&p, &["HEAD"]), ["Count units + Call it quantity"], "{way}");
        assert_eq!(p.json(&["context", "cart.py"])["history"]["commits"], 2, "{way}");
    }
}

#[test]
fn fault_06_a_squash_on_the_server_is_followed_after_the_branch_is_gone() {
    let p = worked_on();
    let server = p
        .cloned("server", &["-b", "main"])
        .with("GIT_AUTHOR_NAME", "Forge")
        .with("GIT_AUTHOR_EMAIL", "forge@example.com");
    server.git(&["merge", "-q", "--squash", "origin/work"]);
    server.commit("Improve the cart (#7)", &[]);
    p.git(&["checkout", "-q", "main"]);
    p.git(&["branch", "-qD", "work"]);
    p.git(&["reflog", "expire", "--expire=now", "--all"]);
    p.git(&["gc", "-q", "--prune=now"]);
    p.git(&["pull", "-q", server.root.to_str().unwrap(), "main"]);
    assert_eq!(told(&p, &["HEAD"]), ["Count units + Call it quantity"]);
    assert_eq!(
        p.json(&["search", "--kind=commit", "count units"])["hits"][0]["subject"],
        "Improve the cart (#7)"
    );
}

#[test]
fn fault_06_an_uncertain_match_stays_unbound() {
    let p = worked_on();
    p.git(&["checkout", "-q", "main"]);
    let stranger = p.with("GIT_AUTHOR_NAME", "Other").with("GIT_AUTHOR_EMAIL", "other@example.com");
    p.edit("cart.py", "item.count", "item.units");
    p.edit("cart.py", "parcel.grams", "parcel.mass");
    stranger.commit("Rework much", &[]);
    p.commit("Second", &[("tax.py", "LEVY = 7\n")]);
    assert_eq!(told(&p, &["HEAD~1", "HEAD"]), ["", ""]);
}

#[test]
fn a_commit_that_was_rewritten_before_postil_ever_saw_it_is_still_followed() {
    let p = Project::with_cart();
    p.agent("one").prompt("Count units");
    p.agent("one").edit("cart.py", "item.count", "item.units");
    p.commit("First", &[]);
    p.edit("cart.py", "item.units", "item.pieces");
    p.git(&["commit", "-qa", "--amend", "--no-edit"]);
    assert_eq!(told(&p, &["HEAD"]), ["Count units"]);
}

#[test]
fn each_part_of_a_split_commit_keeps_its_own_prompt_through_later_rewrites() {
    for lines in [1, 9] {
        let p = Project::new();
        p.commit("Start", &[("a.py", "import os\nUNSET = True\n"), ("b.py", "import re\nUNSET = True\n")]);
        let (agent, budget) = (
            p.agent("one"),
            (0..lines).map(|n| format!("BUDGET_{n} = budget_for({n})\n")).collect::<String>(),
        );
        agent.prompt("Use the budget in a");
        agent.write("a.py", &format!("import os\n{budget}"));
        agent.prompt("Use the quota in b");
        agent.write("b.py", "import re\nQUOTA = quota_for(2)\n");
        p.commit("Both", &[]);
        assert_eq!(p.prompts("HEAD").len(), 2);
        p.git(&["reset", "-q", "HEAD~"]);
        p.git(&["commit", "-qm", "Budget", "--date=2020-01-01T00:00:00Z", "a.py"]);
        p.git(&["commit", "-qm", "Quota", "--date=2020-01-02T00:00:00Z", "b.py"]);
        for _ in 0..2 {
            assert_eq!(p.prompts("HEAD~"), ["Use the budget in a"]);
            assert_eq!(p.prompts("HEAD"), ["Use the quota in b"]);
            p.git(&["rebase", "-q", "--force-rebase", "--signoff", "HEAD~2"]);
        }
    }
}
