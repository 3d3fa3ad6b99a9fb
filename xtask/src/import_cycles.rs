//! Finds import cycles between the files of a crate.
//!
//! A file imports another if one of its paths resolves to that file's module through `crate`, `super`, `self` or a
//! child module. Imports between a module and its ancestors do not count, and `#[cfg(test)]` modules are skipped.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Attribute, Expr, ExprLit, ItemMod, ItemUse, Lit, Macro, UseTree};

/// The segments of a path. A module is identified by its path from the crate root.
type Segments = Vec<String>;

/// Returns the contents of the file at a path, or `None` if there is no such file.
type FileReader<'a> = &'a dyn Fn(&Path) -> Option<String>;

struct SourceFile {
    name: String,
    /// Each path in the file, after the module that contains it.
    paths: Vec<(Segments, Segments)>,
}

/// Returns the sorted file names of each group of mutually importing files in the crate rooted at `root_file`.
pub fn find_cycles(root_file: &Path, read_file: FileReader<'_>) -> Result<Vec<Vec<String>>> {
    let files = parse_crate(root_file, read_file)?;
    let mut graph: DiGraphMap<&Segments, ()> = DiGraphMap::new();
    for (importer, file) in &files {
        for imported in file.paths.iter().filter_map(|(scope, path)| resolve_path(&files, scope, path)) {
            if !importer.starts_with(imported) && !imported.starts_with(importer) {
                graph.add_edge(importer, imported, ());
            }
        }
    }
    let components = tarjan_scc(&graph).into_iter().filter(|modules| modules.len() > 1);
    let mut cycles: Vec<Vec<String>> =
        components.map(|modules| modules.into_iter().map(|module| files[module].name.clone()).collect()).collect();
    cycles.iter_mut().for_each(|names| names.sort());
    cycles.sort();
    Ok(cycles)
}

/// Parses `root_file` and, transitively, the file of each `mod` declaration.
fn parse_crate(root_file: &Path, read_file: FileReader<'_>) -> Result<BTreeMap<Segments, SourceFile>> {
    let (mut files, mut worklist) = (BTreeMap::new(), vec![(Segments::new(), Some(root_file.to_owned()))]);
    while let Some((module, explicit_path)) = worklist.pop() {
        let stem = root_file.with_file_name(module.join("/"));
        let candidates = match explicit_path {
            Some(path) => vec![path],
            None => vec![stem.with_extension("rs"), stem.join("mod.rs")],
        };
        let (name, text) = (candidates.iter())
            .find_map(|path| Some((path.display().to_string(), read_file(path)?)))
            .with_context(|| format!("cannot read a module from any of {candidates:?}"))?;
        let (file, scope) = (Path::new(&name), module.clone());
        let mut collector = PathCollector { file, scope, paths: Vec::new(), file_modules: &mut worklist };
        collector.visit_file(&syn::parse_file(&text).with_context(|| format!("cannot parse {name}"))?);
        let paths = collector.paths;
        files.insert(module, SourceFile { name, paths });
    }
    Ok(files)
}

/// Returns the innermost file module that `path` names when it is written in the module `scope`. A path that starts
/// with an imported name or another crate resolves to the file of `scope`.
fn resolve_path<'a>(
    files: &'a BTreeMap<Segments, SourceFile>,
    scope: &[String],
    path: &[String],
) -> Option<&'a Segments> {
    let mut absolute: Segments = scope.to_vec();
    for segment in path {
        match segment.as_str() {
            "crate" => absolute.clear(),
            "super" => absolute.truncate(absolute.len().checked_sub(1)?),
            "self" => {}
            _ => absolute.push(segment.clone()),
        }
    }
    (0..=absolute.len()).rev().find_map(|length| Some(files.get_key_value(&absolute[..length])?.0))
}

/// Collects the paths and the `mod` declarations of one file.
struct PathCollector<'a> {
    file: &'a Path,
    /// The current module, which differs from that of the file inside an inline module.
    scope: Segments,
    paths: Vec<(Segments, Segments)>,
    /// Each module that is declared without a body, with its file if it has a `#[path]`.
    file_modules: &'a mut Vec<(Segments, Option<PathBuf>)>,
}

impl PathCollector<'_> {
    fn add_path(&mut self, path: Segments) {
        self.paths.push((self.scope.clone(), path));
    }

    /// Adds each path that `tree` imports, with `prefix` before it.
    fn add_use_tree(&mut self, prefix: &[String], tree: &UseTree) {
        let append = |ident: &syn::Ident| [prefix, &[ident.to_string()]].concat();
        match tree {
            UseTree::Path(path) => self.add_use_tree(&append(&path.ident), &path.tree),
            UseTree::Name(name) => self.add_path(append(&name.ident)),
            UseTree::Rename(rename) => self.add_path(append(&rename.ident)),
            UseTree::Glob(_) => self.add_path(prefix.to_vec()),
            UseTree::Group(group) => group.items.iter().for_each(|item| self.add_use_tree(prefix, item)),
        }
    }

    /// Adds the paths that start with `crate` or `super` in the `tokens` of a macro, which `syn` does not parse.
    fn add_macro_paths(&mut self, tokens: TokenStream) {
        let (mut path, mut colon_count) = (Segments::new(), 0);
        // The empty group ends a path at the end of `tokens`.
        let terminator = proc_macro2::Group::new(Delimiter::None, TokenStream::new());
        for token in tokens.into_iter().chain([terminator.into()]) {
            match &token {
                TokenTree::Punct(punct) if punct.as_char() == ':' => {
                    colon_count += 1;
                    continue;
                }
                TokenTree::Ident(_) if colon_count == 2 => {}
                _ if path.first().is_some_and(|first| first == "crate" || first == "super") => {
                    self.add_path(std::mem::take(&mut path));
                }
                _ => path.clear(),
            }
            colon_count = 0;
            match token {
                TokenTree::Ident(ident) => path.push(ident.to_string()),
                TokenTree::Group(group) if !group.stream().is_empty() => self.add_macro_paths(group.stream()),
                _ => {}
            }
        }
    }
}

fn is_cfg_test(attribute: &Attribute) -> bool {
    attribute.path().is_ident("cfg") && attribute.parse_args::<syn::Ident>().is_ok_and(|predicate| predicate == "test")
}

/// Returns the value of `attribute` if it is `#[path = "..."]`.
fn parse_path_attribute(attribute: &Attribute) -> Option<String> {
    let pair = attribute.meta.require_name_value().ok().filter(|pair| pair.path.is_ident("path"))?;
    if let Expr::Lit(ExprLit { lit: Lit::Str(path), .. }) = &pair.value { Some(path.value()) } else { None }
}

impl Visit<'_> for PathCollector<'_> {
    fn visit_item_mod(&mut self, item: &ItemMod) {
        if item.attrs.iter().any(is_cfg_test) {
            return;
        }
        self.scope.push(item.ident.to_string());
        match &item.content {
            Some((_, items)) => items.iter().for_each(|item| self.visit_item(item)),
            None => {
                let explicit_path = item.attrs.iter().find_map(parse_path_attribute);
                self.file_modules.push((self.scope.clone(), explicit_path.map(|path| self.file.with_file_name(path))));
            }
        }
        self.scope.pop();
    }

    fn visit_item_use(&mut self, item: &ItemUse) {
        self.add_use_tree(&[], &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.add_path(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, invocation: &Macro) {
        self.add_macro_paths(invocation.tokens.clone());
        visit::visit_macro(self, invocation);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Finds the cycles in a crate that consists of `files`, each a name under `src/` and its contents.
    fn find_cycles_in(files: &[(&str, &str)]) -> Result<Vec<Vec<String>>> {
        let read_file =
            |path: &Path| Some(files.iter().find(|(name, _)| path == Path::new("src").join(name))?.1.into());
        find_cycles(Path::new("src/lib.rs"), &read_file)
    }

    /// Whether `source`, as the module `a`, forms a cycle with a sibling `b` that imports it.
    fn has_cycle_with_sibling(source: &str) -> bool {
        let files = [("lib.rs", "mod a; mod b;"), ("a.rs", source), ("b.rs", "use crate::a::A;")];
        !find_cycles_in(&files).unwrap().is_empty()
    }

    #[test]
    fn every_form_of_path_is_an_import() {
        for source in [
            "use crate::b;",
            "use super::b::*;",
            "use super::{Root, b as renamed};",
            "use crate::{b::{self, B}};",
            "fn f() { use super::b::B; }",
            "fn f() { super::b::g() }",
            "struct A(Vec<crate::b::B>);",
            "mod inline { use super::super::b; }",
            "fn f() { assert!(crate::b::FLAG) }",
            "fn f() { vec![A { field: super::b::g(1) }]; }",
            "macro_rules! m { () => { $crate::b::g() } }",
        ] {
            assert!(has_cycle_with_sibling(source), "{source}");
        }
    }

    #[test]
    fn other_mentions_are_not_imports() {
        for source in [
            "/// [`crate::b`]\nconst TEXT: &str = \"crate::b\";",
            "use other::b;",
            "use super::ReExported;",
            "mod inline { use super::b; }",
            "fn f() { vec![other::b::g()]; }",
            "#[cfg(test)] mod tests { use crate::b; }",
            "#[cfg(test)] mod tests;",
        ] {
            assert!(!has_cycle_with_sibling(source), "{source}");
        }
    }

    #[test]
    fn imports_between_ancestors_and_descendants_are_ignored() {
        let files = [
            ("lib.rs", "mod a; use a::child::Child;"),
            ("a/mod.rs", "mod child; use self::child::Child; use crate::Root;"),
            ("a/child.rs", "use super::A; use crate::Root;"),
        ];
        assert_eq!(find_cycles_in(&files).unwrap(), Vec::<Vec<String>>::new());
    }

    #[test]
    fn a_cycle_lists_only_its_files() {
        let files = [
            ("lib.rs", "mod a; mod b; mod c; mod outside;"),
            ("a.rs", "mod child;"),
            ("a/child.rs", "use crate::b;"),
            ("b/mod.rs", "use crate::c;"),
            ("c.rs", "use crate::a::child::Child;"),
            ("outside.rs", "use crate::c;"),
        ];
        assert_eq!(find_cycles_in(&files).unwrap(), [["src/a/child.rs", "src/b/mod.rs", "src/c.rs"]]);
    }

    #[test]
    fn path_attribute_selects_the_file() {
        let files = [
            ("lib.rs", "mod a; #[path = \"other.rs\"] mod b;"),
            ("a.rs", "use crate::b;"),
            ("other.rs", "use crate::a;"),
        ];
        assert_eq!(find_cycles_in(&files).unwrap(), [["src/a.rs", "src/other.rs"]]);
    }

    #[test]
    fn errors_name_the_file() {
        let missing = find_cycles_in(&[("lib.rs", "mod a;")]).unwrap_err();
        assert_eq!(missing.to_string(), r#"cannot read a module from any of ["src/a.rs", "src/a/mod.rs"]"#);
        let malformed = find_cycles_in(&[("lib.rs", "mod a;"), ("a.rs", "fn")]).unwrap_err();
        assert_eq!(malformed.to_string(), "cannot parse src/a.rs");
    }
}
