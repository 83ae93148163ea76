use postil_engine::{
    ChangeKind, Check, Commit, Context, Coverage, Oid, Partner, Prompt, SessionView, ShownCommit, Why, text,
};

use super::{capped, discussions, name, notes};

const MAX_COMMITS: usize = 6;

pub(super) fn heading(commit: &Commit) -> String {
    let pull_request =
        commit.pull_request.as_ref().map(|pr| format!(" PR #{}", pr.number)).unwrap_or_default();
    let agent = commit.agent.as_ref().map(|agent| format!(" with {}", name(agent))).unwrap_or_default();
    format!(
        "{} {} {}{agent}{pull_request}: {}\n",
        commit.sha.short(),
        commit.day(),
        name(&commit.author.name),
        text::quoted(commit.title(), 120)
    )
}

fn with_reason(commit: &Commit) -> String {
    let reason = commit.reason.iter().map(|reason| format!("  {}\n", text::quoted(reason, 300)));
    let trailers = commit
        .explaining_trailers()
        .take(5)
        .map(|trailer| format!("  {}: {}\n", trailer.key, text::quoted(&trailer.value, 200)));
    let asked = commit.main_prompt().map(|prompt| format!("  Asked: {}\n", text::quoted(prompt, 300)));
    let checks = commit.verified_by();
    let passed =
        (!checks.is_empty()).then(|| format!("  Passed: {}\n", text::quoted(&text::some(&checks, 3), 150)));
    let dropped = (!commit.dropped.is_empty())
        .then(|| format!("  Dropped: {}\n", name(text::some(&commit.dropped, 4))));
    [heading(commit)]
        .into_iter()
        .chain(reason)
        .chain(trailers)
        .chain([discussions::pull_reason(commit)])
        .chain(asked)
        .chain(passed)
        .chain(dropped)
        .collect()
}

fn told(prompts: &[Prompt], checks: &[Check], lists: &[(&str, String)]) -> String {
    let check = |check: &Check| {
        let output = if check.output.is_empty() {
            String::new()
        } else {
            format!(" {}", text::quoted(&check.output, 300))
        };
        format!(
            "{}: {}{output}\n",
            if check.passed { "Passed" } else { "Failed" },
            text::quoted(&check.command, 200)
        )
    };
    let lists = lists
        .iter()
        .filter(|(_, list)| !list.is_empty())
        .map(|(title, list)| format!("{title}: {}\n", name(list)));
    capped(prompts.iter().map(|prompt| format!("Asked: {}\n", text::quoted(&prompt.text, 1000))), 20)
        + &capped(checks.iter().map(check), 20)
        + &lists.collect::<String>()
}

pub(crate) fn session(session: &SessionView) -> String {
    let commits: Vec<String> = session.commits.iter().map(|sha| sha.short()).collect();
    let lists = [("Edited", &session.edited), ("Dropped", &session.dropped), ("Commits", &commits)]
        .map(|(title, list)| (title, text::some(list, 8)));
    format!(
        "session {} {} {}\n{}",
        name(&session.id),
        session.started.strftime("%Y-%m-%d"),
        name(&session.client),
        told(&session.prompts, &session.checks, &lists)
    )
}

pub(crate) fn partial(coverage: &Coverage) -> String {
    coverage.partial_reason.map(|reason| format!("Partial: {reason}.\n")).unwrap_or_default()
}

pub(crate) fn why(why: &Why) -> String {
    let mut out = format!(
        "{}{}\n",
        name(&why.target),
        why.code.as_ref().map(|code| format!(" {}", text::quoted_code(code, 120))).unwrap_or_default()
    );
    let (own_notes, other_notes) = why.notes_by_bearing();
    let lines: Vec<u32> = why.overloads.iter().filter_map(|own| own.line).collect();
    if !lines.is_empty() {
        out += &format!("Covers its definitions at lines {}.\n", text::some(&lines, 12));
    }
    out.extend(why.comment.iter().map(|comment| format!("Comment: {}\n", text::quoted(comment, 300))));
    out += &notes::brief(own_notes);
    if why.uncommitted {
        out += "Has uncommitted changes.\n";
    }
    let in_full = |commit: &Commit| {
        let role = match commit.change.as_ref().map(|change| change.kind) {
            _ if why.introduced_by == Some(commit.sha) => "Introduced by ",
            _ if why.extracted_by == Some(commit.sha) => "Extracted by ",
            Some(ChangeKind::Appeared) => "Trail ends at ",
            _ if why.explained_by == Some(commit.sha) => "Decided by ",
            _ => "",
        };
        let sides = commit
            .change
            .iter()
            .filter(|change| change.before.is_some())
            .flat_map(|change| [('-', &change.before), ('+', &change.after)]);
        let change: String = sides
            .filter_map(|(sign, line)| Some(format!("  {sign} {}\n", text::quoted_code(line.as_ref()?, 140))))
            .collect();
        format!("{role}{}{change}", with_reason(commit))
    };
    let is_major = |commit: &&Commit| {
        commit.change.as_ref().is_none_or(|change| change.kind.is_decision())
            || why.extracted_by == Some(commit.sha)
    };
    let (major, upkeep): (Vec<&Commit>, Vec<&Commit>) =
        why.commits.iter().filter(|commit| Some(commit.sha) != why.explained_by).partition(is_major);
    out.extend(why.lead().map(in_full));
    out += &capped(why.threads().into_iter().map(|thread| discussions::thread(thread, 3, 300)), 2);
    out += &discussions::records(&why.documents);
    if let Some((oldest, later)) = major.split_last() {
        out += &capped(later.iter().copied().map(in_full), MAX_COMMITS - 2);
        out += &in_full(oldest);
    }
    let folded = |sha: Oid, what: &str, subject: &str| {
        format!("{} ({what}) {}\n", sha.short(), text::quoted(subject, 60))
    };
    let upkeep = upkeep.iter().map(|commit| {
        folded(commit.sha, commit.change.as_ref().map_or("", |change| change.kind.as_str()), &commit.subject)
    });
    out += &capped(upkeep, MAX_COMMITS);
    out.extend(why.reverted.iter().map(|tried| text::untagged(&tried.message) + "\n"));
    let link = why
        .lead()
        .and_then(|lead| lead.pull_request.as_ref().and_then(|pr| pr.url.as_ref()).or(lead.url.as_ref()));
    out.extend(link.map(|url| format!("Link: {url}\n")));
    out += &capped(
        why.skipped.iter().map(|skip| format!("Skipped {}", folded(skip.sha, skip.reason, &skip.subject))),
        3,
    );
    out + &notes::brief(other_notes) + &partial(&why.coverage)
}

pub(crate) fn context(context: &Context) -> String {
    let files = |title: &str, partners: &[Partner]| {
        let listed: Vec<String> = partners
            .iter()
            .map(|partner| format!("{} ({}/{})", name(partner.name()), partner.together, partner.of))
            .collect();
        if listed.is_empty() { String::new() } else { format!("{title}: {}\n", listed.join(", ")) }
    };
    let history = &context.history;
    let of_what = if context.target.line.is_some() { " to its file" } else { "" };
    let fixes = if history.fix_heavy {
        format!("; fix-heavy: {} of the last {} were fixes", history.fixes, history.recent)
    } else {
        String::new()
    };
    [
        format!("{}: {}{of_what}{fixes}\n", name(&context.target), text::count(history.commits, "commit")),
        notes::brief(&context.notes),
        capped(context.corrections.iter().map(|own| own.told() + "\n"), 3),
        discussions::records(&context.documents),
        context.reasons.iter().map(with_reason).collect(),
        files("Changes with", &context.co_changes.changes_with),
        files("Tests", &context.co_changes.tests),
        super::project::callers(&context.callers),
        super::project::links(&context.links, context.target.is_folder, &context.co_changes.tests),
        partial(&context.coverage),
    ]
    .concat()
}

pub(crate) fn shown(shown: &ShownCommit) -> String {
    let commit = &shown.commit;
    let mut out = heading(commit) + &text::block_quoted(&text::clip(&commit.body, 3000));
    out += &capped(
        commit
            .trailers
            .iter()
            .map(|trailer| format!("{}: {}\n", trailer.key, text::quoted(&trailer.value, 300))),
        12,
    );
    out += &discussions::pull_reason(commit);
    out += &told(
        &commit.prompts,
        &commit.checks,
        &[("Dropped", text::some(&commit.dropped, 8)), ("Session", commit.sessions.join(", "))],
    );
    out.extend(commit.url.as_ref().map(|url| format!("{url}\n")));
    out += &capped(
        shown
            .files
            .iter()
            .map(|file| format!("{} {} +{} -{}\n", file.status, name(&file.path), file.added, file.removed)),
        30,
    );
    // Every line of a diff starts with its own mark, and code must reach the model as it is.
    out += &text::inert(&shown.diff).replace("</system", "‹/system").replace("<system-", "‹system-");
    if shown.omitted_lines > 0 {
        out += &format!("… {} more lines; raise `lines` or give `path`\n", shown.omitted_lines);
    }
    out
}
