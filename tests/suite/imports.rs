//! Imports point one way: no crate has a cycle among its top-level modules.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};

/// Each top-level module, with those that it names.
type Graph = BTreeMap<String, BTreeSet<String>>;

/// The first name of each path in `tokens`, which are what follows `crate::`.
fn heads(tokens: &[TokenTree]) -> Vec<String> {
    match tokens.first() {
        Some(TokenTree::Ident(name)) => vec![name.to_string()],
        Some(TokenTree::Group(list)) => {
            let list = Vec::from_iter(list.stream());
            list.split(|token| token.to_string() == ",").flat_map(heads).collect()
        }
        _ => Vec::new(),
    }
}

/// What is named at the crate's root, through `crate::` or through `super::` as often as the module is deep.
fn root_names(tokens: TokenStream, depth: usize, names: &mut BTreeSet<String>) {
    let (tokens, words): (Vec<_>, Vec<_>) = tokens
        .into_iter()
        .map(|token| {
            (token.clone(), if let TokenTree::Group(_) = token { String::new() } else { token.to_string() })
        })
        .unzip();
    let climb = ["super", ":", ":"].repeat(depth);
    for (at, token) in tokens.iter().enumerate() {
        if let TokenTree::Group(group) = token {
            root_names(group.stream(), depth + usize::from(at >= 2 && words[at - 2] == "mod"), names);
        }
        for path in [&["crate", ":", ":"][..], &climb] {
            if words[at..].iter().take(path.len()).eq(path) {
                names.extend(heads(&tokens[at + path.len()..]));
            }
        }
    }
}

/// The module behind each name that the root re-exports.
fn re_exports(root: &str) -> BTreeMap<String, String> {
    let statements = root.split(';').filter_map(|statement| statement.split_once("\npub use "));
    let paths = statements.filter_map(|(_, path)| path.trim_start_matches("crate::").split_once("::"));
    let names = |(module, rest): (&str, &str)| {
        let words = rest.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        Vec::from_iter(words.map(|name| (name.to_owned(), module.to_owned())))
    };
    paths.flat_map(names).collect()
}

/// `files` have paths relative to `src`.
fn graph(files: &[(PathBuf, String)]) -> Graph {
    let (roots, files): (Vec<_>, Vec<_>) = files.iter().partition(|(path, _)| path == Path::new("lib.rs"));
    let (homes, mut graph) = (re_exports(&roots[0].1), Graph::new());
    for (path, text) in files {
        let module = path.with_extension("").iter().next().unwrap().to_str().unwrap().to_owned();
        let (depth, mut names) =
            (path.iter().count() - usize::from(path.ends_with("mod.rs")), BTreeSet::new());
        root_names(text.parse().unwrap(), depth, &mut names);
        let named = names.into_iter().map(|name| homes.get(&name).cloned().unwrap_or(name));
        graph.entry(module.clone()).or_default().extend(named.filter(|other| *other != module));
    }
    graph
}

/// The modules that lie on a cycle or between two, with their imports.
fn cycles(mut graph: Graph) -> Graph {
    loop {
        let before = graph.clone();
        graph.values_mut().for_each(|imports| imports.retain(|other| before.contains_key(other)));
        graph.retain(|module, imports| {
            !imports.is_empty() && before.values().any(|others| others.contains(module))
        });
        if graph == before {
            return graph;
        }
    }
}

fn read_sources(source: &Path, folder: &Path, files: &mut Vec<(PathBuf, String)>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            read_sources(source, &path, files);
        } else {
            files.push((path.strip_prefix(source).unwrap().into(), fs::read_to_string(&path).unwrap()));
        }
    }
}

#[test]
fn no_crate_has_a_cycle() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folders = fs::read_dir(root).unwrap().map(|entry| entry.unwrap().path()).chain([root.into()]);
    let sources = Vec::from_iter(
        folders.map(|folder| folder.join("src")).filter(|source| source.join("lib.rs").exists()),
    );
    assert!(sources.len() >= 5, "{sources:?}");
    for source in sources {
        let mut files = Vec::new();
        read_sources(&source, &source, &mut files);
        assert_eq!(cycles(graph(&files)), Graph::new(), "in {source:?}");
    }
}

#[test]
fn a_cycle_is_found_however_it_is_spelt() {
    let found = |path: &str, back: &str| {
        let files = [
            ("lib.rs", "mod a;\npub use a::{First, Second};"),
            ("a.rs", "use crate::b::B;"),
            ("c.rs", "use crate::a;"),
            (path, back),
        ];
        Vec::from_iter(cycles(graph(&files.map(|(path, text)| (path.into(), text.into())))).into_keys())
    };
    for back in
        ["use crate::a::A;", "use crate::{d::{x, y}, a};", "fn f() { crate::Second::new() }", "use super::a;"]
    {
        assert_eq!(found("b/mod.rs", back), ["a", "b"], "{back}");
    }
    assert_eq!(found("b/inner.rs", "use super::super::c::C;"), ["a", "b", "c"]);
    for harmless in ["use super::a;", "// crate::a", "mod tests { use super::super::a; }"] {
        assert!(found("b/inner.rs", harmless).is_empty(), "{harmless}");
    }
}
