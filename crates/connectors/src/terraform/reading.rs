//! One resource on one side of the plan, while its facts are gathered.

use serde_json::{Map, Value};

use super::facts::{Facts, Key, Known, unknown};
use super::plan::View;
use super::setting::Setting;

pub(super) struct Reading<'a> {
    pub(super) view: View<'a>,
    pub(super) setting: &'a Setting<'a>,
    pub(super) facts: Facts,
    /// What the facts leave out, though the rest of them stands.
    pub(super) doubts: Vec<String>,
}

/// How to read one type of resource.
pub(super) type Reader = fn(&mut Reading<'_>) -> Known<()>;

impl<'a> Reading<'a> {
    pub(super) fn new(view: View<'a>, setting: &'a Setting<'a>) -> Self {
        Self { view, setting, facts: Facts::new(), doubts: Vec::new() }
    }

    pub(super) fn text(&self, attribute: &str) -> Known<&'a str> {
        self.view.text(attribute).ok_or_else(|| unknown(attribute))
    }

    /// Adds a file to those that tell of something whole.
    pub(super) fn export(&mut self, subject: &str, path: String, content: Value) {
        self.facts.entry(Key::Export(subject.to_owned())).or_insert_with(|| Map::new().into())[path] = content;
    }

    /// Those that the plan marks as sensitive are left out. Unknown ones are taken to stay as they were.
    pub(super) fn tags(&self) -> Value {
        let known = |view: View<'a>| {
            let attribute =
                ["tags_all", "tags"].into_iter().find(|it| view.value(it).is_object() && !view.is_unknown(it));
            attribute.or(view.value("tags").is_object().then_some("tags")).map(|attribute| (view, attribute))
        };
        let earlier = || known(self.view.earlier().filter(|_| self.view.is_unknown("tags"))?);
        let Some((view, attribute)) = known(self.view).or_else(earlier) else { return Map::new().into() };
        let is_secret = |key: &str| {
            ["tags", "tags_all"]
                .iter()
                .any(|it| view.is_sensitive(&format!("{it}/{}", key.replace('~', "~0").replace('/', "~1"))))
        };
        let tags = view.value(attribute).as_object().into_iter().flatten();
        tags.filter(|(key, value)| value.is_string() && !is_secret(key))
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect()
    }
}
