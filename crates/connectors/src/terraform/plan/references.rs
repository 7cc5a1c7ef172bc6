//! Which resources an unknown value comes from. A plan lists what an expression refers to, and not the expression.

use itertools::Itertools;
use serde_json::Value;

use super::address::{Segment, segments};
use super::{Plan, Resource, View};

/// Modules nest no deeper, and it ends a loop in bad input.
const MAX_DEPTH: usize = 16;

/// Where an expression stands.
#[derive(Clone)]
struct Scope<'a> {
    /// A call with no key stands for all of its instances.
    module: Vec<Segment>,
    /// The `each.key` or `count.index` there, and what `for_each` goes through.
    key: Option<&'a Value>,
    for_each: &'a Value,
}

impl<'a> View<'a> {
    /// The resources that an attribute refers to, through variables and outputs. `*` in `path` is any nested block.
    pub(in crate::terraform) fn sources(self, path: &str) -> Vec<Self> {
        let own = self.configuration();
        let descend = |all: Vec<&'a Value>, part: &str| {
            let inner = |it: &'a Value| match part {
                "*" => it.as_array().into_iter().flatten().collect_vec(),
                _ => Vec::from_iter(it.pointer(&format!("/{part}"))),
            };
            all.into_iter().flat_map(inner).collect_vec()
        };
        let (module, key) = (self.resource.module.clone(), self.resource.key.as_ref());
        let scope = Scope { module, key, for_each: &own["for_each_expression"] };
        let expressions = path.split('/').fold(vec![&own["expressions"]], descend);
        let found = expressions.into_iter().flat_map(|expression| self.plan.follow(expression, &scope, 0));
        found.unique_by(|it| &it.address).filter_map(|resource| self.plan.view(resource, true)).collect()
    }

    /// The one of these types that an unknown attribute comes from. What exists already would have made it known.
    pub(in crate::terraform) fn source(self, path: &str, is_wanted: impl Fn(&str) -> bool) -> Option<Self> {
        let wanted = self.sources(path).into_iter().filter(|it| is_wanted(&it.resource.kind)).collect_vec();
        let unsettled = wanted.iter().copied().filter(|it| wanted.len() == 1 || it.is_unknown("id"));
        unsettled.exactly_one().ok()
    }

    /// How many blocks of a kind the configuration spells out. It leaves out the dynamic ones.
    pub(in crate::terraform) fn written_blocks(self, name: &str) -> usize {
        self.configuration()["expressions"][name].as_array().map_or(0, Vec::len)
    }
}

impl Plan {
    fn follow<'a>(&'a self, expression: &'a Value, scope: &Scope<'a>, depth: usize) -> Vec<&'a Resource> {
        let all = expression["references"].as_array().into_iter().flatten().filter_map(Value::as_str).collect_vec();
        // Each reference is listed again without its last parts.
        let is_start =
            |it: &str| all.iter().any(|other| other.strip_prefix(it).is_some_and(|rest| rest.starts_with(['.', '['])));
        let whole = all.iter().filter(|it| depth < MAX_DEPTH && !is_start(it));
        let mut found = whole.flat_map(|reference| self.resolve(&segments(reference), scope, depth + 1)).collect_vec();
        let is_indexed = all.iter().any(|it| it.starts_with("each.") || *it == "count.index");
        let has_key = |it: &Resource| {
            it.module
                .iter()
                .map(|call| &call.key)
                .chain([&it.key])
                .any(|key| key.is_some() && key.as_ref() == scope.key)
        };
        if is_indexed && found.iter().any(|it| has_key(it)) {
            found.retain(|it| has_key(it) || it.key.is_none() && it.module == scope.module);
        }
        found
    }

    fn resolve<'a>(&'a self, reference: &[Segment], scope: &Scope<'a>, depth: usize) -> Vec<&'a Resource> {
        let names = reference.iter().map(|segment| segment.name.as_str()).collect_vec();
        match names[..] {
            ["each", "value", ..] => {
                self.follow(scope.for_each, &Scope { for_each: &Value::Null, ..scope.clone() }, depth)
            }
            ["var", name, ..] => {
                let Some((own, outer)) = scope.module.split_last() else { return Vec::new() };
                let call = &self.module_configuration(outer)["module_calls"][&own.name];
                let key = self.resources.iter().find(|it| it.module.starts_with(&scope.module));
                let key = key.and_then(|it| it.module[outer.len()].key.as_ref());
                let outer = Scope { module: outer.to_vec(), key, for_each: &call["for_each_expression"] };
                self.follow(&call["expressions"][name], &outer, depth)
            }
            ["module", _, ref output @ ..] => {
                let module = [&scope.module[..], &reference[1..2]].concat();
                let outputs = self.module_configuration(&module)["outputs"].as_object().into_iter().flatten();
                // A key that is computed hides which output is meant.
                let meant = outputs.filter(|(name, _)| output.first().is_none_or(|wanted| wanted == name));
                let inner = Scope { module, key: None, for_each: &Value::Null };
                meant.flat_map(|(_, output)| self.follow(&output["expression"], &inner, depth)).collect()
            }
            ["data", kind, _, ..] => self.instances(scope, true, kind, &reference[2]),
            [kind, _, ..] => self.instances(scope, false, kind, &reference[1]),
            _ => Vec::new(),
        }
    }

    fn instances(&self, scope: &Scope<'_>, is_data: bool, kind: &str, wanted: &Segment) -> Vec<&Resource> {
        let fits = |wanted: &Option<Value>, own: &Option<Value>| wanted.is_none() || wanted == own;
        let is_in_scope = |it: &Resource| {
            let mut calls = scope.module.iter().zip(&it.module);
            it.module.len() == scope.module.len() && calls.all(|(a, b)| a.name == b.name && fits(&a.key, &b.key))
        };
        let named = self.by_name.get(&(kind.to_owned(), wanted.name.clone())).into_iter().flatten();
        let named = named.map(|&index| &self.resources[index]);
        named.filter(|it| it.is_data == is_data && is_in_scope(it) && fits(&wanted.key, &it.key)).collect()
    }
}
