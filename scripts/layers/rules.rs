//! The rules that imports must keep.

use std::collections::{BTreeMap, BTreeSet};

use crate::imports::{Import, ItemPath, Source};

/// Layers that may use less than all that is below them, each with the paths that it may use.
const NARROW: [(&str, &[&str]); 5] = [
    ("sessions", &["store", "gate", "model", "sys", "report"]),
    ("git", &["model::CommitId", "model::BadCommitId", "sys", "report"]),
    ("mux", &["sys", "report"]),
    ("gate", &["model", "report"]),
    ("model", &["report"]),
];

/// What the crate opens to its tests. It is above every layer, and nothing may use it.
const INTERNALS: &str = "internals";

/// For each module, the siblings that it uses, each with one place where it does.
type Graph = BTreeMap<ItemPath, BTreeMap<ItemPath, String>>;

/// A sentence for each broken rule. The layers are the modules of `lib.rs`, from the top down.
pub fn violations(sources: &[Source]) -> Vec<String> {
    let root = sources.iter().find(|source| source.module.is_empty()).expect("lib.rs was read");
    let mut layers = root.children.clone();
    layers.sort_by_key(|layer| layer != INTERNALS);
    let modules: BTreeSet<_> = sources.iter().map(|source| &source.module[..]).collect();

    let (mut violations, mut graph) = (Vec::new(), Graph::new());
    for Source { file, module, imports, .. } in sources {
        for Import { line, target } in imports.iter().filter(|it| !it.target.starts_with(module)) {
            let place = format!("src/{file}:{line} uses {}", target.join("::"));
            // Where the two paths part, the import leads from one sibling to another.
            let shared = module.iter().zip(target).take_while(|(one, other)| one == other).count();
            let Some(sibling) = target.get(..=shared).filter(|it| modules.contains(it)) else {
                violations.push(format!("{place} from a module that contains it"));
                continue;
            };
            if shared == 0 {
                let fault = layer_fault(&layers, &module[0], target);
                violations.extend(fault.map(|fault| format!("{place}, {fault}")));
            } else {
                graph.entry(module[..=shared].into()).or_default().insert(sibling.into(), place);
            }
        }
    }
    let mut checked = BTreeSet::new();
    let circles = graph.keys().filter_map(|it| find_circle(&graph, &mut vec![it], &mut checked));
    violations.extend(circles);
    violations
}

fn layer_fault(layers: &[String], from: &str, target: &[String]) -> Option<String> {
    let depth = |name: &str| layers.iter().position(|layer| layer == name);
    if depth(&target[0]) < depth(from) {
        return Some(format!("but {} is a layer above {from}", target[0]));
    }
    let (_, allowed) = NARROW.iter().find(|(layer, _)| *layer == from)?;
    let is_allowed =
        |path: &&str| target.starts_with(&Vec::from_iter(path.split("::").map(Into::into)));
    (!allowed.iter().any(is_allowed))
        .then(|| format!("but {from} may use only {}", allowed.join(", ")))
}

/// Searches depth first from the last module of `trail`, and skips modules that were `checked`.
fn find_circle<'a>(
    graph: &'a Graph,
    trail: &mut Vec<&'a ItemPath>,
    checked: &mut BTreeSet<&'a ItemPath>,
) -> Option<String> {
    let (&last, before) = trail.split_last()?;
    if let Some(start) = before.iter().position(|module| *module == last) {
        let places = trail[start..].windows(2).map(|pair| &*graph[pair[0]][pair[1]]);
        return Some(format!("imports form a circle:\n  {}", Vec::from_iter(places).join("\n  ")));
    }
    let uses = graph.get(last).filter(|_| checked.insert(last))?;
    uses.keys().find_map(|next| {
        trail.push(next);
        let circle = find_circle(graph, trail, checked);
        trail.pop();
        circle
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The violations of a small crate in which `file` has `text`.
    fn planted(file: &str, text: &str) -> Vec<String> {
        let files = [
            ("lib.rs", "mod ops; mod sessions; mod store; mod git; mod model;"),
            ("ops/mod.rs", "use crate::store::Writer;"),
            ("sessions/mod.rs", "use crate::store::Project;"),
            ("store/mod.rs", "mod reader; mod remote; mod writer; pub use self::writer::Writer;"),
            ("store/reader.rs", "pub(super) fn read() {} mod tests { use super::*; }"),
            ("store/remote/mod.rs", "mod push;"),
            ("store/remote/push.rs", "use crate::store::writer::Writer;"),
            ("store/writer.rs", "use super::reader::read;"),
            ("git/mod.rs", "use crate::model::CommitId;"),
            ("model/mod.rs", ""),
        ];
        let source = |(name, usual)| Source::parse(name, if name == file { text } else { usual });
        violations(&files.map(source))
    }

    #[test]
    fn imports_that_go_down_pass() {
        assert_eq!(planted("", ""), [""; 0]);
    }

    #[test]
    fn an_import_that_goes_up_fails_however_it_is_written() {
        for text in [
            "use crate::ops::send;",
            "use crate::{git::Git, ops::{self, send as post}};",
            "use super::super::ops::*;",
            "fn f() { crate::ops::send(); }",
            "fn f() { println!(\"{}\", vec![crate::ops::send()]); }",
            "mod tests { use super::super::super::ops::send; }",
        ] {
            let found = planted("store/writer.rs", text);
            assert!(found[0].contains("ops is a layer above store"), "{text}: {found:?}");
        }
    }

    #[test]
    fn a_narrow_layer_fails_on_what_is_below_it_but_not_for_it() {
        assert!(planted("sessions/mod.rs", "use crate::git::Git;")[0].contains("may use only"));
        assert!(planted("git/mod.rs", "use crate::model::TaskId;")[0].contains("may use only"));
    }

    #[test]
    fn a_circle_fails_even_through_a_folder() {
        let found = planted("store/reader.rs", "use super::remote::push;");
        assert_eq!(found.len(), 1);
        assert_eq!(found[0].lines().count(), 4, "{found:?}");
    }

    #[test]
    fn a_module_cannot_use_what_its_parent_defines_or_passes_on() {
        assert!(planted("store/reader.rs", "use super::Writer;")[0].contains("that contains it"));
    }
}
