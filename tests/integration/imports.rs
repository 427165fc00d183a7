//! Which file of a crate uses which, for the tests of its structure. Code under `#[cfg(test)]` is left out.
//!
//! Only paths are followed. Calling a method is no import, since finding its `impl` would take type inference.

use std::collections::BTreeMap;

use syn::buffer::{Cursor, TokenBuffer};
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Attribute, ImplItem, Item, Meta, Token, UseTree, Visibility};

/// The segments of a path. A module goes by its path from the crate's root.
type Segments = Vec<String>;

/// `use log::log` leads to itself, so following names must stop somewhere.
const MOST_RE_EXPORTS: usize = 8;

#[derive(Default)]
struct Module {
    file: String,
    /// What each name that a `use` brings in stands for.
    aliases: BTreeMap<String, Segments>,
    /// Each path, as it is written.
    mentions: Vec<Segments>,
}

/// A path, followed to its end.
pub struct Import<'a> {
    pub file: &'a str,
    pub written: &'a [String],
    /// The file of every module that the path passes through.
    pub through: Vec<&'a str>,
}

enum Definition {
    Module(Segments),
    Item,
}

pub struct Crate {
    modules: BTreeMap<Segments, Module>,
}

impl Crate {
    /// `files` holds the code by its path below `src`.
    pub fn parse(files: &BTreeMap<String, String>) -> Self {
        let mut collector = Collector { files, modules: BTreeMap::new(), current: Vec::new() };
        collector.read_file("lib.rs");
        Self { modules: collector.modules }
    }

    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.modules.values().map(|module| module.file.as_str())
    }

    pub fn imports(&self) -> Vec<Import<'_>> {
        let mut imports = Vec::new();
        for (name, module) in &self.modules {
            for mention in &module.mentions {
                let mut through = Vec::new();
                self.resolve(name, mention, &mut through, 0);
                imports.push(Import { file: &module.file, written: mention, through });
            }
        }
        imports
    }

    /// What `path` means in the module `from`. `None` for a local name, or one from another crate.
    fn resolve<'a>(
        &'a self,
        from: &[String],
        path: &[String],
        through: &mut Vec<&'a str>,
        depth: usize,
    ) -> Option<Definition> {
        if depth > MOST_RE_EXPORTS {
            return None;
        }
        let mut here = from.to_vec();
        for (index, name) in path.iter().enumerate() {
            let child = [&here[..], std::slice::from_ref(name)].concat();
            let alias = self.modules[&here].aliases.get(name);
            // A function may share its name with its module. Only the last segment can mean the function.
            let is_alias = alias.is_some() && index + 1 == path.len();
            if name == "crate" {
                here.clear();
            } else if name == "super" {
                here.pop();
            } else if name == "self" {
                continue;
            } else if self.modules.contains_key(&child) && !is_alias {
                here = child;
            } else if let Some(alias) = alias {
                match self.resolve(&here, alias, through, depth + 1)? {
                    Definition::Module(module) => here = module,
                    item => return Some(item),
                }
            } else if index == 0 {
                return None;
            } else {
                return Some(Definition::Item);
            }
            through.push(&self.modules[&here].file);
        }
        Some(Definition::Module(here))
    }
}

/// Walks the tree of modules, and notes every path in each.
struct Collector<'a> {
    files: &'a BTreeMap<String, String>,
    modules: BTreeMap<Segments, Module>,
    current: Segments,
}

impl Collector<'_> {
    fn module(&mut self) -> &mut Module {
        self.modules.entry(self.current.clone()).or_default()
    }

    fn mention(&mut self, path: Segments) {
        self.module().mentions.push(path);
    }

    fn read_file(&mut self, file: &str) {
        let code = self.files.get(file).unwrap_or_else(|| panic!("{file} is missing"));
        let syntax = syn::parse_file(code).unwrap_or_else(|error| panic!("{file}: {error}"));
        self.module().file = file.to_owned();
        self.visit_file(&syntax);
    }

    fn read_use(&mut self, prefix: &[String], tree: &UseTree) {
        let extended = |name: String| [prefix, &[name]].concat();
        let (name, rename) = match tree {
            UseTree::Name(leaf) => (&leaf.ident, None),
            UseTree::Rename(leaf) => (&leaf.ident, Some(leaf.rename.to_string())),
            UseTree::Path(path) => return self.read_use(&extended(path.ident.to_string()), &path.tree),
            // Names are not followed through a glob, so even a public one counts as using the module's file.
            UseTree::Glob(_) => return self.mention(extended("*".to_owned())),
            UseTree::Group(group) => {
                for tree in &group.items {
                    self.read_use(prefix, tree);
                }
                return;
            }
        };
        let path = extended(name.to_string());
        let own_name = path.iter().rfind(|segment| *segment != "self").unwrap().clone();
        self.module().aliases.insert(rename.unwrap_or(own_name), path.clone());
        self.mention(path);
    }

    /// A macro's arguments have no grammar, so this takes any names that `::` joins.
    fn read_tokens(&mut self, mut cursor: Cursor<'_>) {
        while let Some((_, next)) = cursor.token_tree() {
            if let Some((inside, ..)) = cursor.any_group() {
                self.read_tokens(inside);
            }
            let mut path = Vec::new();
            let mut rest = Some(cursor);
            cursor = next;
            while let Some((name, after)) = rest.and_then(Cursor::ident) {
                path.push(name.to_string());
                cursor = after;
                rest = skip_colon(after).and_then(skip_colon);
            }
            if path.len() > 1 {
                self.mention(path);
            }
        }
    }
}

impl<'ast> Visit<'ast> for Collector<'_> {
    fn visit_item(&mut self, item: &'ast Item) {
        let attributes: &[Attribute] = match item {
            Item::Const(item) => &item.attrs,
            Item::Enum(item) => &item.attrs,
            Item::Fn(item) => &item.attrs,
            Item::Impl(item) => &item.attrs,
            Item::Macro(item) => &item.attrs,
            Item::Mod(item) => &item.attrs,
            Item::Static(item) => &item.attrs,
            Item::Struct(item) => &item.attrs,
            Item::Trait(item) => &item.attrs,
            Item::Type(item) => &item.attrs,
            Item::Use(item) => &item.attrs,
            _ => &[],
        };
        if !is_only_for_tests(attributes) {
            visit::visit_item(self, item);
        }
    }

    fn visit_impl_item(&mut self, item: &'ast ImplItem) {
        let attributes: &[Attribute] = match item {
            ImplItem::Const(item) => &item.attrs,
            ImplItem::Fn(item) => &item.attrs,
            _ => &[],
        };
        if !is_only_for_tests(attributes) {
            visit::visit_impl_item(self, item);
        }
    }

    fn visit_item_mod(&mut self, item: &'ast syn::ItemMod) {
        let outer_file = self.module().file.clone();
        self.current.push(item.ident.to_string());
        let stem = self.current.join("/");
        if item.content.is_some() {
            self.module().file = outer_file;
            visit::visit_item_mod(self, item);
        } else if self.files.contains_key(&format!("{stem}.rs")) {
            self.read_file(&format!("{stem}.rs"));
        } else {
            self.read_file(&format!("{stem}/mod.rs"));
        }
        self.current.pop();
    }

    fn visit_item_use(&mut self, item: &'ast syn::ItemUse) {
        self.read_use(&[], &item.tree);
    }

    fn visit_path(&mut self, path: &'ast syn::Path) {
        self.mention(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &'ast syn::Macro) {
        self.visit_path(&call.path);
        self.read_tokens(TokenBuffer::new2(call.tokens.clone()).begin());
    }

    /// `pub(in crate::a)` uses nothing.
    fn visit_visibility(&mut self, _: &'ast Visibility) {}
}

fn skip_colon(cursor: Cursor<'_>) -> Option<Cursor<'_>> {
    let (punctuation, rest) = cursor.punct()?;
    if punctuation.as_char() == ':' { Some(rest) } else { None }
}

fn is_only_for_tests(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| attribute.path().is_ident("cfg") && needs_test(&attribute.meta))
}

/// True of `cfg(test)` and `cfg(all(test, unix))`, but not of `cfg(any(test, unix))`.
fn needs_test(condition: &Meta) -> bool {
    match condition {
        Meta::Path(path) => path.is_ident("test"),
        Meta::List(list) if list.path.is_ident("cfg") || list.path.is_ident("all") => {
            list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated).unwrap().iter().any(needs_test)
        }
        _ => false,
    }
}
