//! Finding every place where a source file names another module of the crate.

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Ident, ItemMod, ItemUse, Macro, UseTree, Visibility};

/// A module or an item, by its names from the crate's root down.
pub type ItemPath = Vec<String>;

pub struct Source {
    /// Relative to `src/`.
    pub file: String,
    pub module: ItemPath,
    /// The modules that it declares and that have files of their own, in order.
    pub children: Vec<String>,
    pub imports: Vec<Import>,
}

pub struct Import {
    pub line: usize,
    pub target: ItemPath,
}

impl Source {
    pub fn parse(file: &str, text: &str) -> Self {
        let mut module: ItemPath =
            file.trim_end_matches(".rs").split('/').map(String::from).collect();
        module.pop_if(|last| last == "mod" || last == "lib");
        let syntax = syn::parse_file(text).unwrap_or_else(|error| panic!("src/{file}: {error}"));
        let scope = module.clone();
        let source = Self { file: file.into(), module, children: Vec::new(), imports: Vec::new() };
        let mut finder = Finder { source, scope };
        finder.visit_file(&syntax);
        finder.source
    }
}

struct Finder {
    source: Source,
    /// The module being read, which differs from the file's inside `mod tests { … }`.
    scope: ItemPath,
}

impl Finder {
    /// Records a path that starts with `crate` or `super`. Any other path names another crate,
    /// the file's own module, or something that a `use` in this file has already named.
    fn add(&mut self, names: &[&Ident]) {
        let Some(first) = names.first().filter(|first| **first == "crate" || **first == "super")
        else {
            return;
        };
        let mut target = self.scope.clone();
        for name in names.iter().map(|name| plain(name)) {
            match name.as_str() {
                "crate" => target.clear(),
                "super" => drop(target.pop()),
                "self" => {}
                _ => target.push(name),
            }
        }
        self.source.imports.push(Import { line: first.span().start().line, target });
    }

    fn add_tree(&mut self, above: &[&Ident], tree: &UseTree) {
        match tree {
            UseTree::Path(path) => self.add_tree(&[above, &[&path.ident]].concat(), &path.tree),
            UseTree::Name(name) => self.add(&[above, &[&name.ident]].concat()),
            UseTree::Rename(rename) => self.add(&[above, &[&rename.ident]].concat()),
            UseTree::Glob(_) => self.add(above),
            UseTree::Group(group) => group.items.iter().for_each(|it| self.add_tree(above, it)),
        }
    }

    /// A macro's arguments have no syntax tree, so paths are picked out of their tokens.
    fn add_tokens(&mut self, tokens: TokenStream) {
        let mut names = Vec::new();
        let mut colons = 0;
        for token in tokens {
            if matches!(&token, TokenTree::Punct(mark) if mark.as_char() == ':') {
                colons += 1;
                continue;
            }
            if colons != 2 {
                self.add(&Vec::from_iter(&names));
                names.clear();
            }
            colons = 0;
            match token {
                TokenTree::Ident(name) => names.push(name),
                TokenTree::Group(group) => self.add_tokens(group.stream()),
                _ => {}
            }
        }
        self.add(&Vec::from_iter(&names));
    }
}

impl Visit<'_> for Finder {
    fn visit_item_mod(&mut self, item: &ItemMod) {
        if item.content.is_none() {
            self.source.children.push(plain(&item.ident));
        }
        self.scope.push(plain(&item.ident));
        visit::visit_item_mod(self, item);
        self.scope.pop();
    }

    fn visit_item_use(&mut self, item: &ItemUse) {
        self.add_tree(&[], &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.add(&path.segments.iter().map(|segment| &segment.ident).collect::<Vec<_>>());
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &Macro) {
        self.add_tokens(call.tokens.clone());
    }

    /// `pub(super)` names a module without using it.
    fn visit_visibility(&mut self, _: &Visibility) {}
}

fn plain(name: &Ident) -> String {
    name.to_string().trim_start_matches("r#").into()
}
