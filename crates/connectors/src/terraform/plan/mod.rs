//! A plan as `terraform show -json` prints it: each resource before and after, and the configuration's references.

mod address;
mod references;

use std::collections::HashMap;
use std::io::{BufReader, Read as _};

use selvage_domain::proposal::NotChecked;
use serde_json::Value;

use self::address::{Segment, segments};
use crate::import::{ImportError, Input};

const MAX_MIB: u64 = 256;
const HOW: &str = "Run `terraform plan -out plan.tfplan`, and then `terraform show -json plan.tfplan > plan.json`";

pub struct Plan {
    pub(super) resources: Vec<Resource>,
    /// The places in `resources`, by type and name.
    by_name: HashMap<(String, String), Vec<usize>>,
    configuration: Value,
    variables: Value,
    /// What the plan says that it leaves out.
    pub(super) omissions: Vec<NotChecked>,
}

/// One instance of a resource or a data source.
pub(super) struct Resource {
    pub(super) address: String,
    pub(super) kind: String,
    pub(super) is_data: bool,
    pub(super) is_changed: bool,
    module: Vec<Segment>,
    name: String,
    key: Option<Value>,
    /// Its `before`, `after`, `after_unknown` and the marks of what is sensitive.
    change: Value,
}

/// A resource on one side of the plan.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    plan: &'a Plan,
    pub(super) resource: &'a Resource,
    pub(super) is_after: bool,
}

/// Whether a file that starts so is one of Terraform's, be it the right one or not.
pub fn is_terraform(input: &Input) -> bool {
    input.start().is_ok_and(|start| {
        let has = |mark| start.get(..start.floor_char_boundary(400)).is_some_and(|first| first.contains(mark));
        has("\"terraform_version\"")
            || has("\"@module\":\"terraform.ui\"")
            || has("\"@module\":\"tofu.ui\"")
            || (start.starts_with("PK") && has("tfplan"))
    })
}

impl Plan {
    /// No error repeats any of the plan's values.
    pub fn read(input: &Input) -> Result<Self, ImportError> {
        let start = input.start()?;
        if !start.starts_with('{') || start.starts_with("{\"@level\"") {
            return Err(input.invalid(format!("it is a saved plan or a plan's log, and not a plan as JSON. {HOW}")));
        }
        let mut text = input.reader()?.take(MAX_MIB << 20);
        let mut whole: Value =
            serde_json::from_reader(BufReader::new(&mut text)).map_err(|error| match text.limit() {
                0 => input.invalid(format!("it is over the limit of {MAX_MIB} MiB for a plan")),
                _ => ImportError::NotJson { file: input.name.clone(), reason: error.to_string() },
            })?;
        if whole.get("planned_values").is_none() && whole.get("resource_changes").is_none() {
            return Err(input.invalid(format!("it is a state, and not a plan. {HOW}")));
        }
        if !whole["format_version"]
            .as_str()
            .is_some_and(|version| version.starts_with("0.") || version.starts_with("1."))
        {
            return Err(input.invalid("its `format_version` is not 1.x, which is the one that Selvage reads"));
        }
        let mut resources = Vec::new();
        for (index, mut row) in take_list(&mut whole["resource_changes"]).into_iter().enumerate() {
            let change = row.get_mut("change").filter(|it| it["actions"].is_array()).map(Value::take);
            let read = change.and_then(|change| Resource::new(&row, change));
            let resource = read.ok_or_else(|| input.invalid(format!("resource_changes[{index}] is not a change")))?;
            // A deposed object has been replaced already.
            resources.extend(row["deposed"].is_null().then_some(resource));
        }
        let mut modules = Vec::from_iter(whole.pointer_mut("/prior_state/values/root_module").map(Value::take));
        while let Some(mut module) = modules.pop().filter(Value::is_object) {
            modules.extend(take_list(&mut module["child_modules"]));
            for mut row in take_list(&mut module["resources"]).into_iter().filter(|row| row["mode"] == "data") {
                row["module_address"] = module["address"].clone();
                let change = serde_json::json!({"actions": ["no-op"], "before": row["values"], "after": row["values"]});
                let is_read_again = |it: &Resource| resources.iter().any(|other| other.address == it.address);
                resources.extend(Resource::new(&row, change).filter(|it| !is_read_again(it)));
            }
        }
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for (index, resource) in resources.iter().enumerate() {
            by_name.entry((resource.kind.clone(), resource.name.clone())).or_default().push(index);
        }
        let omissions = omissions(&whole, &input.name);
        Ok(Self {
            resources,
            by_name,
            configuration: whole["configuration"].take(),
            variables: whole["variables"].take(),
            omissions,
        })
    }

    /// `None` on the side where it does not exist.
    pub(super) fn view<'a>(&'a self, resource: &'a Resource, is_after: bool) -> Option<View<'a>> {
        Some(View { plan: self, resource, is_after }).filter(|view| view.values().is_object())
    }

    /// As each will be, or else as it was.
    pub(super) fn views(&self) -> impl Iterator<Item = View<'_>> {
        self.resources.iter().filter_map(|resource| self.view(resource, true).or_else(|| self.view(resource, false)))
    }

    fn module_configuration(&self, module: &[Segment]) -> &Value {
        module
            .iter()
            .fold(&self.configuration["root_module"], |outer, call| &outer["module_calls"][&call.name]["module"])
    }
}

fn take_list(value: &mut Value) -> Vec<Value> {
    value.as_array_mut().map(std::mem::take).unwrap_or_default()
}

fn omissions(whole: &Value, file: &str) -> Vec<NotChecked> {
    let deferred = whole["deferred_changes"].as_array().into_iter().flatten();
    let deferred =
        deferred.filter_map(|it| Some((it["resource_change"]["address"].as_str()?, "it is deferred to a later plan")));
    let failed = (whole["errored"] == true).then_some((file, "planning failed, so the plan is not whole"));
    let told = |(address, reason): (&str, &str)| NotChecked { address: address.to_owned(), reason: reason.to_owned() };
    deferred.chain(failed).map(told).collect()
}

impl Resource {
    fn new(row: &Value, mut change: Value) -> Option<Self> {
        let text = |field| row[field].as_str().map(str::to_owned);
        let has = |action: &str| change["actions"].as_array().is_some_and(|actions| actions.contains(&action.into()));
        let (is_data, is_changed) = (row["mode"] == "data", has("create") || has("update") || has("delete"));
        // What Terraform only forgets stays as it is.
        if has("forget") && !is_changed {
            change["after"] = change["before"].clone();
        }
        let calls = segments(row["module_address"].as_str().unwrap_or_default()).into_iter().skip(1).step_by(2);
        let (address, kind, name) = (text("address")?, text("type")?, text("name")?);
        let key = row.get("index").filter(|key| !key.is_null()).cloned();
        Some(Self {
            address,
            kind,
            is_data,
            is_changed: is_changed && !is_data,
            module: calls.collect(),
            name,
            key,
            change,
        })
    }
}

impl<'a> View<'a> {
    /// `path` has `/` between its parts. What is unknown is null.
    pub(super) fn value(self, path: &str) -> &'a Value {
        self.values().pointer(&format!("/{path}")).unwrap_or(&Value::Null)
    }

    pub(super) fn text(self, path: &str) -> Option<&'a str> {
        self.value(path).as_str().filter(|text| !text.is_empty())
    }

    pub(super) fn list(self, path: &str) -> &'a [Value] {
        self.value(path).as_array().map_or(&[], Vec::as_slice)
    }

    /// Whether it, or any part of it, is known only after the plan is applied.
    pub(super) fn is_unknown(self, path: &str) -> bool {
        self.is_after && is_marked(&self.resource.change["after_unknown"], path)
    }

    pub(super) fn is_sensitive(self, path: &str) -> bool {
        is_marked(&self.resource.change[if self.is_after { "after_sensitive" } else { "before_sensitive" }], path)
    }

    /// For an attribute that a provider also fills in from other resources: whether this one decides it.
    pub(super) fn manages(self, attribute: &str) -> bool {
        let after = Self { is_after: true, ..self };
        let differs = after.values().is_object()
            && !after.is_unknown(attribute)
            && *after.value(attribute) != self.resource.change["before"][attribute];
        differs || self.configuration()["expressions"].get(attribute).is_some()
    }

    /// The same resource before the plan.
    pub(super) fn earlier(self) -> Option<Self> {
        self.plan.view(self.resource, false).filter(|_| self.is_after)
    }

    pub(super) fn is_new(self) -> bool {
        self.resource.change["actions"].as_array().is_some_and(|actions| actions.contains(&"create".into()))
            && self.is_after
    }

    /// Such as `aws` or `aws.prod`.
    pub(super) fn provider(self) -> &'a str {
        let own = self.resource.kind.split('_').next().unwrap_or_default();
        let key = self.configuration()["provider_config_key"].as_str().unwrap_or(own);
        let is_configured = self.plan.configuration["provider_config"].get(key).is_some();
        if is_configured { key } else { key.rsplit(':').next().unwrap_or(key) }
    }

    /// A setting of its provider, if that is a constant or one of the root's variables.
    pub(super) fn provider_setting(self, path: &str) -> &'a Value {
        let expressions = &self.plan.configuration["provider_config"][self.provider()]["expressions"];
        let expression = expressions.pointer(&format!("/{path}")).unwrap_or(&Value::Null);
        let variable = match expression["references"].as_array().map(Vec::as_slice) {
            Some([only]) => only.as_str().and_then(|it| it.strip_prefix("var.")),
            _ => None,
        };
        variable.map_or(&expression["constant_value"], |name| &self.plan.variables[name]["value"])
    }

    fn values(self) -> &'a Value {
        &self.resource.change[if self.is_after { "after" } else { "before" }]
    }

    /// Null for one that the configuration no longer has.
    fn configuration(self) -> &'a Value {
        let Resource { kind, name, is_data, module, .. } = self.resource;
        let all = self.plan.module_configuration(module)["resources"].as_array().into_iter().flatten();
        let mut named = all.filter(|it| it["type"] == **kind && it["name"] == **name);
        named.find(|it| (it["mode"] == "data") == *is_data).unwrap_or(&Value::Null)
    }
}

/// Marks are `true`, on a value or on anything around it.
fn is_marked(marks: &Value, path: &str) -> bool {
    let (first, rest) = path.split_once('/').unwrap_or((path, ""));
    match marks {
        Value::Object(fields) if path.is_empty() => fields.values().any(|it| is_marked(it, "")),
        Value::Array(items) if path.is_empty() => items.iter().any(|it| is_marked(it, "")),
        Value::Object(_) | Value::Array(_) => marks.pointer(&format!("/{first}")).is_some_and(|it| is_marked(it, rest)),
        other => *other == true,
    }
}
