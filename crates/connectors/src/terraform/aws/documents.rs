//! A policy as an attribute has it, or as the `aws_iam_policy_document` that it waits for will make it.

use selvage_aws_policy::Policy;
use serde_json::{Map, Value, json};

use crate::terraform::facts::{Known, unknown};
use crate::terraform::plan::View;
use crate::terraform::reading::Reading;

const DOCUMENT: &str = "aws_iam_policy_document";
const LISTS: [(&str, &str); 4] =
    [("actions", "Action"), ("not_actions", "NotAction"), ("resources", "Resource"), ("not_resources", "NotResource")];

impl<'a> Reading<'a> {
    pub(super) fn document(&mut self, path: &str) -> Known<Value> {
        let document = match self.view.text(path) {
            Some(text) => serde_json::from_str(text).ok(),
            None => {
                let waits = || format!("{}. Selvage can follow it if it is an `{DOCUMENT}`", unknown(path));
                Some(self.compose(self.view.source(path, |kind| kind == DOCUMENT).ok_or_else(waits)?, 0)?)
            }
        };
        document
            .filter(|it| Policy::try_from(it.clone()).is_ok())
            .ok_or_else(|| format!("`{path}` is not a valid policy"))
    }

    fn compose(&mut self, source: View<'a>, depth: usize) -> Known<Value> {
        if let Some(known) = source.text("json") {
            return serde_json::from_str(known)
                .map_err(|_| format!("{} is not a valid policy", source.resource.address));
        }
        let mut statements = self.merged_in(source, "source_policy_documents", depth)?;
        let own = (0..source.list("statement").len()).map(|index| self.statement(source, index));
        let own = own.collect::<Known<Vec<_>>>()?;
        if own.is_empty() && source.is_unknown("statement") {
            return Err(format!("the statements of {} are not known yet", source.resource.address));
        }
        for statement in own.into_iter().chain(self.merged_in(source, "override_policy_documents", depth)?) {
            statements.retain(|it| it["Sid"] != statement["Sid"] || it["Sid"].as_str().is_none_or(str::is_empty));
            statements.push(statement);
        }
        Ok(json!({"Version": "2012-10-17", "Statement": statements}))
    }

    /// The statements of the other documents that a document takes in.
    fn merged_in(&mut self, source: View<'a>, attribute: &str, depth: usize) -> Known<Vec<Value>> {
        let mut documents =
            Vec::from_iter(source.list(attribute).iter().filter_map(|it| serde_json::from_str(it.as_str()?).ok()));
        if source.is_unknown(attribute) {
            let mut waiting = source.sources(attribute);
            waiting.retain(|it| it.resource.kind == DOCUMENT && it.text("json").is_none() && depth < 8);
            if waiting.is_empty() {
                return Err(format!("{} of {}", unknown(attribute), source.resource.address));
            }
            for other in waiting {
                documents.push(self.compose(other, depth + 1)?);
            }
        }
        let statements = |mut it: Value| match it["Statement"].take() {
            Value::Array(all) => all,
            one => vec![one],
        };
        Ok(documents.into_iter().filter(Value::is_object).flat_map(statements).collect())
    }

    fn statement(&mut self, source: View<'a>, index: usize) -> Known<Value> {
        let at = format!("statement/{index}");
        // With a dynamic block among them, the written ones have other places.
        let written =
            if source.written_blocks("statement") == source.list("statement").len() { &at } else { "dynamic" };
        if source.is_unknown(&format!("{at}/effect")) {
            return Err(unknown("effect"));
        }
        let mut statement = json!({"Effect": source.text(&format!("{at}/effect")).unwrap_or("Allow")});
        source.text(&format!("{at}/sid")).into_iter().for_each(|sid| statement["Sid"] = sid.into());
        for (attribute, field) in LISTS {
            let texts = self.texts(source, &format!("{at}/{attribute}"), &format!("{written}/{attribute}"))?;
            (!texts.is_empty()).then(|| statement[field] = texts.into());
        }
        for (block, field) in [("principals", "Principal"), ("not_principals", "NotPrincipal")] {
            let mut by_type = Map::new();
            for own in blocks(source, &format!("{at}/{block}"))? {
                let names =
                    self.texts(source, &format!("{own}/identifiers"), &format!("{written}/{block}/*/identifiers"))?;
                let kind = source.text(&format!("{own}/type")).ok_or_else(|| unknown("type"))?;
                let known = by_type.entry(if kind == "*" { "AWS" } else { kind }).or_insert(json!([]));
                known.as_array_mut().into_iter().for_each(|known| known.extend(names.iter().cloned().map(Value::from)));
            }
            (!by_type.is_empty()).then(|| statement[field] = by_type.into());
        }
        for own in blocks(source, &format!("{at}/condition"))? {
            let [test, key] =
                ["test", "variable"].map(|it| source.text(&format!("{own}/{it}")).ok_or_else(|| unknown(it)));
            statement["Condition"][test?][key?] =
                self.texts(source, &format!("{own}/values"), &format!("{written}/condition/*/values"))?.into();
        }
        Ok(statement)
    }

    /// A list's known texts, and the ARNs of the resources that its other items refer to.
    fn texts(&mut self, source: View<'a>, path: &str, written: &str) -> Known<Vec<String>> {
        let known = source.list(path).iter().filter_map(Value::as_str);
        let mut texts = Vec::from_iter(known.map(|text| text.replace("&{", "${")));
        if !source.is_unknown(path) {
            return Ok(texts);
        }
        let (address, attribute) = (&source.resource.address, path.rsplit('/').next().unwrap_or(path));
        let awaited = Vec::from_iter(
            source.sources(written).into_iter().filter(|it| it.is_unknown("arn") || source.list(path).is_empty()),
        );
        if awaited.is_empty() || attribute.ends_with("actions") {
            return Err(format!("{} in {address}", unknown(attribute)));
        }
        for other in awaited {
            let arn = self.arn_of(other)?;
            // The plan does not show what is written after a reference, such as `/*`.
            let has_parts = ["aws_s3_bucket", "aws_dynamodb_table"].contains(&other.resource.kind.as_str());
            texts.extend(has_parts.then(|| format!("{arn}/*")).into_iter().chain([arn]));
        }
        if source.list(path).is_empty() {
            self.doubts.push(format!("in {address}, `{attribute}` may hold more than the resources that it refers to"));
        }
        Ok(texts)
    }
}

/// The path of each nested block.
fn blocks(source: View<'_>, path: &str) -> Known<Vec<String>> {
    match source.list(path).len() {
        0 if source.is_unknown(path) => Err(unknown(path)),
        count => Ok((0..count).map(|index| format!("{path}/{index}")).collect()),
    }
}
