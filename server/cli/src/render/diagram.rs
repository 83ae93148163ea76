//! The graph as Mermaid, as DOT and as a page.

use std::collections::{BTreeMap, BTreeSet};

use postil_engine::{EdgeKind, GraphView, RepoPath, Role, text};

/// More arrows than this for each box make a knot.
const ARROWS_PER_BOX: usize = 3;

struct Diagram {
    boxes: Vec<String>,
    /// From, to, kind and count.
    arrows: Vec<(usize, usize, EdgeKind, u32)>,
    remarks: Vec<String>,
}

impl Diagram {
    /// A folder's files become their folders at the greatest depth that fits; a file's neighbours stay files.
    fn of(graph: &GraphView, limit: usize) -> Self {
        let is_asked = |path: &RepoPath| graph.target.as_ref().is_none_or(|target| path.is_within(target));
        let is_one_file = graph.nodes.iter().any(|node| Some(&node.path) == graph.target.as_ref());
        let label = |path: &RepoPath, depth: usize| match path
            .to_string()
            .match_indices('/')
            .nth(depth.saturating_sub(1))
        {
            Some((end, _)) => path.to_string()[..=end].to_owned(),
            None => path.to_string(),
        };
        let sources = || graph.nodes.iter().filter(|node| node.role == Role::Source && is_asked(&node.path));
        let size =
            |depth: usize| sources().map(|node| label(&node.path, depth)).collect::<BTreeSet<_>>().len();
        let fitting = (1..16).rfind(|&depth| is_one_file || size(depth) <= limit).unwrap_or(0);
        let depth = if size(fitting) * 4 >= limit { fitting } else { fitting + 1 };

        // Nodes come with the most important first, and edges with the strongest.
        let neighbours =
            graph.edges.iter().flat_map(|edge| [&edge.from, &edge.to]).filter(|_| graph.target.is_some());
        let asked = graph.nodes.iter().map(|node| &node.path).filter(|path| is_asked(path));
        let (mut boxes, mut places) = (Vec::new(), BTreeMap::new());
        for name in asked.chain(neighbours).map(|path| label(path, depth)) {
            places.entry(name.clone()).or_insert_with(|| (boxes.len(), boxes.push(name)).0);
        }
        let mut remarks: Vec<String> =
            graph.cycles.iter().map(|cycle| format!("import cycle: {}", text::some(cycle, 8))).collect();
        if boxes.len() > limit {
            remarks.push(format!("{} more left out; --limit shows them", boxes.len() - limit));
        }
        boxes.truncate(limit);

        // One arrow for each pair, of the kind that says most.
        let order = [EdgeKind::Tests, EdgeKind::Inherits, EdgeKind::Imports, EdgeKind::References];
        let worth = |kind: EdgeKind| order.iter().position(|own| *own == kind).unwrap_or(order.len());
        let mut pairs: BTreeMap<(usize, usize, bool), (EdgeKind, u32)> = BTreeMap::new();
        for edge in graph.edges.iter().filter(|edge| edge.kind != EdgeKind::Drives) {
            let [from, to] = [&edge.from, &edge.to]
                .map(|path| places.get(&label(path, depth)).copied().filter(|&at| at < limit));
            if let Some((from, to)) = from.zip(to).filter(|(from, to)| from != to) {
                let (kind, count) =
                    pairs.entry((from, to, edge.kind.is_directed())).or_insert((edge.kind, 0));
                (*kind, *count) =
                    (std::cmp::min_by_key(*kind, edge.kind, |kind| worth(*kind)), *count + edge.count);
            }
        }
        let mut arrows: Vec<_> =
            pairs.into_iter().map(|((from, to, _), (kind, count))| (from, to, kind, count)).collect();
        arrows.sort_by_key(|&(.., count)| std::cmp::Reverse(count));
        if arrows.len() > limit * ARROWS_PER_BOX {
            remarks.push(format!("the {} strongest of {} edges", limit * ARROWS_PER_BOX, arrows.len()));
        }
        arrows.truncate(limit * ARROWS_PER_BOX);
        Self { boxes, arrows, remarks }
    }
}

pub(crate) fn mermaid(graph: &GraphView, limit: usize) -> String {
    let Diagram { boxes, arrows, remarks } = Diagram::of(graph, limit);
    let escaped = |name: &str| -> String {
        let escape = |c: char| {
            if c.is_alphanumeric() || "/._- ".contains(c) { c.to_string() } else { format!("#{};", c as u32) }
        };
        text::line(name, 200).chars().map(escape).collect()
    };
    let boxes = boxes.iter().enumerate().map(|(at, name)| format!("    n{at}[\"{}\"]\n", escaped(name)));
    let arrows = arrows.iter().map(|(from, to, kind, _)| {
        format!("    n{from} {}|{}| n{to}\n", if kind.is_directed() { "-->" } else { "-.-" }, kind.as_str())
    });
    let remarks =
        remarks.iter().map(|remark| format!("    %% {}\n", text::line(remark, 600).replace(['{', '}'], "")));
    format!("flowchart LR\n{}", boxes.chain(arrows).chain(remarks).collect::<String>())
}

pub(crate) fn dot(graph: &GraphView, limit: usize) -> String {
    let Diagram { boxes, arrows, remarks } = Diagram::of(graph, limit);
    let quoted = |at: usize| {
        format!(
            "\"{}\"",
            text::inert(&boxes[at]).replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n")
        )
    };
    let arrows = arrows.iter().map(|&(from, to, kind, _)| {
        format!(
            "    {} -> {} [label=\"{}\"{}];\n",
            quoted(from),
            quoted(to),
            kind.as_str(),
            if kind.is_directed() { "" } else { ", dir=none, style=dashed" }
        )
    });
    let remarks = remarks.iter().map(|remark| format!("    // {}\n", text::line(remark, 600)));
    let lines: String =
        (0..boxes.len()).map(|at| format!("    {};\n", quoted(at))).chain(arrows).chain(remarks).collect();
    format!("digraph {{\n    rankdir=LR;\n    node [shape=box];\n{lines}}}\n")
}

pub(crate) fn page(graph: &GraphView) -> String {
    let script = [
        include_str!("../page/data.js"),
        include_str!("../page/treemap.js"),
        include_str!("../page/details.js"),
        include_str!("../page/main.js"),
    ];
    // The data goes in last, so that a marker in it is only text.
    include_str!("../page/page.html")
        .replacen("/*STYLE*/", include_str!("../page/page.css"), 1)
        .replacen("/*SCRIPT*/", &script.concat(), 1)
        .replacen("/*DATA*/", &serde_json::json!(graph).to_string().replace('<', "\\u003c"), 1)
}
