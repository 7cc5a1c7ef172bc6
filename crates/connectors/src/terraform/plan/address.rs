//! The parts of an address or a reference, such as `module.team["a.b"].aws_iam_role.this[0].arn`.

use serde_json::{Deserializer, Value};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Segment {
    pub(super) name: String,
    /// A number for `count`, or text for `for_each`.
    pub(super) key: Option<Value>,
}

pub(super) fn segments(mut text: &str) -> Vec<Segment> {
    let mut all = Vec::new();
    while !text.is_empty() {
        let (name, mut rest) = text.split_at(text.find(['.', '[']).unwrap_or(text.len()));
        let mut key = None;
        while let Some(inner) = rest.strip_prefix('[') {
            let mut quoted = Deserializer::from_str(inner).into_iter::<String>();
            let (own, end) = match quoted.next() {
                Some(Ok(text)) => (Some(text.into()), quoted.byte_offset()),
                _ => (inner.split(']').next().and_then(|it| it.parse::<u64>().ok()).map(Value::from), 0),
            };
            (key, rest) = (key.or(own), inner[end..].split_once(']').map_or("", |(_, rest)| rest));
        }
        all.push(Segment { name: name.to_owned(), key });
        text = rest.strip_prefix('.').unwrap_or(rest);
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_may_hold_dots_and_brackets() {
        let found = segments(r#"module.team["a.b]\""].aws_iam_role.this[0].arn"#);
        let told = Vec::from_iter(found.iter().map(|it| format!("{} {}", it.name, Value::from(it.key.clone()))));
        assert_eq!(told, ["module null", r#"team "a.b]\"""#, "aws_iam_role null", "this 0", "arn null"]);
    }
}
