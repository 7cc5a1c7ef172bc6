//! Small, seeded changes to good input, so that most of it gets past the first check.

use fastrand::Rng;
use serde_json::{Value, json};

/// Text that means something to one of the parsers, or changes its length when its case does.
const SPLINTERS: [&str; 36] = [
    "",
    " ",
    "\0",
    "\n",
    "\u{feff}",
    "\u{202e}",
    "İ",
    "ß",
    "é",
    "😀",
    "*",
    "?",
    "/",
    "//",
    "/../",
    ":",
    "::",
    ",",
    ".",
    "@",
    "#",
    "%",
    "%00",
    "%zz",
    "${",
    "}",
    "\"",
    "'",
    "\\",
    "$",
    "-",
    "0",
    "99999999999999999999",
    "arn:",
    "https://",
    "/workflows/",
];

pub(super) struct Mutator {
    pub(super) random: Rng,
}

impl Mutator {
    /// Changes from one to three values, at any depth.
    pub(super) fn json(&mut self, original: &Value) -> Value {
        let mut value = original.clone();
        for _ in 0..self.random.usize(1..=3) {
            let mut places = Vec::new();
            pointers(&value, "", &mut places);
            let donor = value.pointer(self.pick(&places).as_str()).unwrap().clone();
            let target = value.pointer_mut(self.pick(&places).as_str()).unwrap();
            self.change(target, donor);
        }
        value
    }

    /// A changed document as a file. One in eight is also damaged below the level of JSON.
    pub(super) fn file(&mut self, original: &Value) -> Vec<u8> {
        let mut bytes = self.json(original).to_string().into_bytes();
        let at = self.random.usize(..bytes.len());
        match self.random.u8(..24) {
            0 => bytes.truncate(at),
            1 => bytes[at] = self.random.u8(..),
            2 => bytes.extend_from_within(at..),
            _ => {}
        }
        bytes
    }

    pub(super) fn text(&mut self, original: &str) -> String {
        let letters: Vec<_> = original.chars().collect();
        let start = self.random.usize(..=letters.len());
        let end = letters.len().min(start + self.random.usize(..8));
        let [head, middle, tail] = [&letters[..start], &letters[start..end], &letters[end..]].map(String::from_iter);
        let splinter = *self.pick(&SPLINTERS);
        match self.random.u8(..10) {
            0 => head,
            1 => tail,
            2 => splinter.to_owned(),
            3 => original.to_uppercase(),
            4 => [head, middle.repeat(400), tail].concat(),
            5 | 6 => [&head, splinter, &middle, &tail].concat(),
            _ => [&head, splinter, &tail].concat(),
        }
    }

    pub(super) fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.random.usize(..items.len())]
    }

    /// `donor` comes from elsewhere in the document, which makes repeated ids and edges that loop.
    fn change(&mut self, value: &mut Value, donor: Value) {
        let oddities = json!([null, true, -1, 0.5, 1e308, u64::MAX, i64::MIN, [], {}, [null], "9999-12-31T23:59:59Z"]);
        match (self.random.u8(..8), &mut *value) {
            (0, _) => *value = donor,
            (1, _) => *value = json!([value]),
            (3.., Value::String(text)) => *text = self.text(text),
            (3..6, Value::Array(items)) if !items.is_empty() => items.push(self.pick(items).clone()),
            (6.., Value::Array(items)) if !items.is_empty() => _ = items.remove(self.random.usize(..items.len())),
            (choice @ 3.., Value::Object(fields)) if !fields.is_empty() => {
                let name = fields.keys().nth(self.random.usize(..fields.len())).unwrap().clone();
                let field = fields.remove(&name).unwrap();
                fields.extend((choice < 5).then(|| (self.text(&name), field)));
            }
            _ => *value = self.pick(oddities.as_array().unwrap()).clone(),
        }
    }
}

/// The JSON pointer of every value.
fn pointers(value: &Value, here: &str, found: &mut Vec<String>) {
    found.push(here.to_owned());
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        pointers(item, &format!("{here}/{index}"), found);
    }
    for (name, field) in value.as_object().into_iter().flatten() {
        pointers(field, &format!("{here}/{}", name.replace('~', "~0").replace('/', "~1")), found);
    }
}
