//! An object under construction, whose fields remember their lines.

use serde_json::Value;

use crate::model::Kind;

/// The time of a state that a table shows: it held when the table was printed.
pub(super) const NOW: &str = "0s ago";

#[derive(Clone, Debug)]
pub(super) enum Tree {
    Text { text: String, line: u32 },
    List(Vec<Tree>),
    Map(Vec<(String, Tree)>),
}

impl Tree {
    pub(super) fn text(text: &str, line: u32) -> Self {
        Self::Text { text: text.to_owned(), line }
    }

    pub(super) fn map(fields: &[(&str, &str)], line: u32) -> Self {
        Self::Map(fields.iter().map(|(key, text)| ((*key).to_owned(), Self::text(text, line))).collect())
    }

    pub(super) fn object(kind: Kind, name: &str, line: u32) -> Self {
        let mut this = Self::map(&[("kind", kind.as_str())], line);
        this.set("metadata.name", name, line);
        this
    }

    /// The field at `a.b.c`, which is made if it is not there.
    pub(super) fn at(&mut self, path: &str) -> &mut Self {
        path.split('.').fold(self, Self::field)
    }

    pub(super) fn field(&mut self, key: &str) -> &mut Self {
        let Self::Map(fields) = self else { return self };
        let index = fields.iter().position(|(name, _)| name == key).unwrap_or_else(|| {
            fields.push((key.to_owned(), Self::Map(Vec::new())));
            fields.len() - 1
        });
        &mut fields[index].1
    }

    /// `<none>` is how `oc` says that a field is not set.
    pub(super) fn set(&mut self, path: &str, text: &str, line: u32) {
        if !matches!(text, "" | "<none>" | "<nil>" | "<unknown>" | "<unset>") {
            *self.at(path) = Self::text(text, line);
        }
    }

    pub(super) fn push(&mut self, path: &str, item: Self) {
        match self.at(path) {
            Self::List(items) => items.push(item),
            other => *other = Self::List(vec![item]),
        }
    }

    pub(super) fn add_role(&mut self, role: &str, line: u32) {
        *self.at("metadata.labels").field(&format!("node-role.kubernetes.io/{role}")) = Self::text("", line);
    }

    fn first_line(&self) -> u32 {
        match self {
            Self::Text { line, .. } => *line,
            Self::List(items) => items.iter().map(Self::first_line).min().unwrap_or(u32::MAX),
            Self::Map(fields) => fields.iter().map(|(_, value)| value.first_line()).min().unwrap_or(u32::MAX),
        }
    }

    pub(super) fn finish(mut self) -> Rebuilt {
        let line = self.first_line();
        let mut writer = Writer { json: String::new(), line };
        writer.write(&mut self);
        Rebuilt { line, json: writer.json }
    }
}

struct Writer {
    json: String,
    line: u32,
}

impl Writer {
    fn write(&mut self, tree: &mut Tree) {
        match tree {
            Tree::Text { text, line } => {
                while self.line < *line {
                    self.json.push('\n');
                    self.line += 1;
                }
                self.json += &Value::from(text.as_str()).to_string();
            }
            Tree::List(items) => {
                self.json.push('[');
                for (number, item) in items.iter_mut().enumerate() {
                    self.json += if number > 0 { "," } else { "" };
                    self.write(item);
                }
                self.json.push(']');
            }
            Tree::Map(fields) => {
                fields.sort_by_cached_key(|(_, value)| value.first_line());
                self.json.push('{');
                for (number, (key, value)) in fields.iter_mut().enumerate() {
                    self.json += &format!("{}{}:", if number > 0 { "," } else { "" }, Value::from(key.as_str()));
                    self.write(value);
                }
                self.json.push('}');
            }
        }
    }
}

/// The objects in one table or description. There are none if it is of a kind that is not read.
pub(crate) struct Summary {
    pub(crate) objects: Vec<Rebuilt>,
    /// How many lines it took.
    pub(crate) len: usize,
}

pub(crate) struct Rebuilt {
    /// Where it starts among the summary's lines, from 0.
    pub(crate) line: u32,
    /// Each field is on the line that it was read from.
    pub(crate) json: String,
}
