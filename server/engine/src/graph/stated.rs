//! Edges that notes state: which code a document specifies, implements, drives or documents.

use postil_syntax::{Facts, Role};

use super::evidence::Evidence;
use super::{Edge, EdgeKind, Graph, Node};
use crate::base::text;
use crate::notes::{Note, State, relation_of};

const KINDS: [EdgeKind; 4] =
    [EdgeKind::Specifies, EdgeKind::Implements, EdgeKind::Drives, EdgeKind::Documents];

/// A node for each linked file that the index does not read, such as an image.
pub(super) fn add_nodes(nodes: &mut Vec<Node>, links: &[Note]) {
    for anchor in links
        .iter()
        .flat_map(|link| &link.anchors)
        .filter(|anchor| anchor.state != State::Lost && !anchor.location.is_folder)
    {
        if nodes.iter().all(|node| node.path != anchor.location.path) {
            nodes.push(Node {
                role: Role::Document,
                ..Node::new(anchor.location.path.clone(), None, Facts::default())
            });
        }
    }
}

impl Graph {
    pub(super) fn add_stated_edges(&mut self, links: &[Note]) {
        for link in links {
            let mut ends = link
                .anchors
                .iter()
                .map(|anchor| self.nodes.binary_search_by(|node| node.path.cmp(&anchor.location.path)).ok());
            let kind = KINDS.into_iter().find(|kind| relation_of(&link.tags) == Some(kind.as_str()));
            let Some((from, kind)) = ends.next().flatten().zip(kind) else { continue };
            for to in ends.flatten() {
                // It says more than the mere mention that may have made the same edge.
                self.edges.retain(|edge| (edge.from, edge.to, edge.kind) != (from, to, kind));
                let evidence =
                    Evidence::Stated(format!("{} ({})", text::line(&link.title, 160), link.label()));
                self.edges.push(Edge { from, to, kind, count: 1, strength: 2.0, evidence });
            }
        }
    }
}
