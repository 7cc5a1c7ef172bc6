//! The questions that the MCP server answers. Each is one `GET` of the API.

use rmcp::model::{Tool, ToolAnnotations};
use serde_json::{Map, Value, json};

use super::answers;
use crate::client::{Request, segment};
use crate::options::{LEVELS, SEVERITIES};

const USUAL_ROWS: u64 = 20;
const MOST_ROWS: u64 = 100;

pub(super) struct Question {
    pub(super) name: &'static str,
    description: &'static str,
    /// `{}` stands for its first parameter.
    route: &'static str,
    parameters: &'static [Parameter],
    pub(super) answer: fn(&Value) -> Value,
    /// The console's page for the same question, from the API's answer and the arguments.
    pub(super) page: fn(&Value, &Map<String, Value>) -> String,
}

#[derive(Clone, Copy)]
enum Parameter {
    /// Each with its name and what it means.
    Needed(&'static str, &'static str),
    Optional(&'static str, &'static str),
    OneOf(&'static str, &'static str, &'static [&'static str]),
    Limit,
}

use Parameter::{Limit, Needed, OneOf, Optional};

const WHO: Parameter = Needed("who", "A workload, agent, role or person: its name, email address, ARN or id.");
const RESOURCE: Parameter =
    Needed("resource", "An ARN, an ARM id, or a resource's exact name or id. `search` finds those.");
const LEVEL: Parameter = OneOf("level", "Only access at this level or above.", &LEVELS);

pub(super) static QUESTIONS: [Question; 8] = [
    Question {
        name: "who_can",
        description: "Who can reach a resource: one row for each person or workload, with its level and its route, \
                      across systems and through escalation. Outsiders and the highest levels come first.",
        route: "/who-can/summary",
        parameters: &[RESOURCE, LEVEL, Optional("action", "Only this action, such as s3:GetObject."), Limit],
        answer: answers::parties,
        page: |_, arguments| format!("/who-can?resource={}", encoded(&arguments["resource"])),
    },
    Question {
        name: "reach",
        description: "What a workload, agent, role or person can reach: one row for each destination, with what it \
                      administers and sensitive data first.",
        route: "/entities/{}/reach/summary",
        parameters: &[WHO, LEVEL, Limit],
        answer: answers::destinations,
        page: |found, _| format!("/entities/{}/reach", encoded(&found["subject"]["id"])),
    },
    Question {
        name: "can",
        description: "Decides one request: allowed, conditional or denied, with the reason at each layer of policy.",
        route: "/can",
        parameters: &[WHO, Needed("action", "One action, such as s3:GetObject."), RESOURCE],
        answer: answers::decision,
        page: |found, _| format!("/entities/{}/reach", encoded(&found["origin_id"])),
    },
    Question {
        name: "risks",
        description: "What to fix first: the worst open risks, each with its route and the one change that closes it.",
        route: "/risks",
        parameters: &[OneOf("min_severity", "Only this severity or above.", &SEVERITIES), Limit],
        answer: answers::risks,
        page: |_, _| "/findings".to_owned(),
    },
    Question {
        name: "blast",
        description: "What a compromise would reach, worst first: all that a stolen identity can administer, change \
                      and read.",
        route: "/blast",
        parameters: &[Needed("who", "An entity's name or id, a person's email address, or github:OWNER/REPO."), Limit],
        answer: answers::blast,
        page: |found, _| format!("/entities/{}/reach", encoded(&found["origin_ids"][0])),
    },
    Question {
        name: "agents",
        description: "The AI agents and MCP servers, each with its owners, callers, tools, data and findings.",
        route: "/agents",
        parameters: &[Optional("platform", "Only those of this platform, such as bedrock or foundry."), Limit],
        answer: answers::agents,
        page: |_, _| "/paths".to_owned(),
    },
    Question {
        name: "person",
        description: "A person's accounts in every system, whether any is still live, and what they own.",
        route: "/person",
        parameters: &[Needed("who", "An email address or a user name.")],
        answer: answers::person,
        page: |_, arguments| format!("/entities?q={}", encoded(&arguments["who"])),
    },
    Question {
        name: "search",
        description: "Finds entities by words in their names. Use it when another tool does not know a name.",
        route: "/entities",
        parameters: &[Needed("q", "Words in a name, ARN or address, in any order."), Limit],
        answer: answers::entities,
        page: |_, arguments| format!("/entities?q={}", encoded(&arguments["q"])),
    },
];

fn encoded(text: &Value) -> String {
    segment(text.as_str().unwrap_or_default()).unwrap_or_default()
}

impl Question {
    pub(super) fn tool(&self) -> Tool {
        let properties: Map<_, _> = self.parameters.iter().map(|it| (it.name().to_owned(), it.schema())).collect();
        let needed = Vec::from_iter(self.parameters.iter().filter(|it| matches!(it, Needed(..))).map(|it| it.name()));
        let schema = [
            ("type", json!("object")),
            ("properties", properties.into()),
            ("required", needed.into()),
            ("additionalProperties", false.into()),
        ];
        let schema: Map<_, _> = schema.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        let hints = ToolAnnotations::new().read_only(true).destructive(false).idempotent(true).open_world(false);
        Tool::new(self.name, self.description, schema).with_annotations(hints)
    }

    /// The API checks the values.
    pub(super) fn request(&self, arguments: &Map<String, Value>) -> Result<Request, String> {
        let names = || self.parameters.iter().map(|it| it.name());
        if arguments.keys().any(|given| names().all(|name| name != given)) {
            return Err(format!("the arguments are {}", itertools::join(names(), ", ")));
        }
        let mut values = Vec::new();
        for &parameter in self.parameters {
            let (name, given) = (parameter.name(), arguments.get(parameter.name()).filter(|it| !it.is_null()));
            values.push((
                name,
                match (parameter, given) {
                    (Limit, None) => Some(USUAL_ROWS.to_string()),
                    (Limit, Some(given)) => {
                        Some(given.as_u64().ok_or("`limit` is a number")?.clamp(1, MOST_ROWS).to_string())
                    }
                    (Needed(..), None) => return Err(format!("`{name}` is needed")),
                    (_, given) => {
                        given.map(|it| it.as_str().map(str::to_owned).ok_or(format!("`{name}` is text"))).transpose()?
                    }
                },
            ));
        }
        let mut route = self.route.to_owned();
        if route.contains("{}") {
            let name = values.remove(0).1.unwrap_or_default();
            route = route.replace("{}", &segment(name).map_err(|_| "that cannot be a name")?);
        }
        Ok(values.into_iter().fold(Request::get(route), |request, (name, value)| request.param(name, value)))
    }
}

impl Parameter {
    fn name(self) -> &'static str {
        match self {
            Needed(name, _) | Optional(name, _) | OneOf(name, ..) => name,
            Limit => "limit",
        }
    }

    fn schema(self) -> Value {
        match self {
            Needed(_, meaning) | Optional(_, meaning) => json!({"type": "string", "description": meaning}),
            OneOf(_, meaning, values) => json!({"type": "string", "description": meaning, "enum": values}),
            Limit => {
                json!({"type": "integer", "description": "How many rows.", "minimum": 1, "maximum": MOST_ROWS, "default": USUAL_ROWS})
            }
        }
    }
}
