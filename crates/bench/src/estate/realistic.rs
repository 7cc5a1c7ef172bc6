//! Four connectors with skewed group sizes, shared roles, trust chains, nodes of about 600 bytes, and about one path for
//! each entity. It grows by blocks of 1,000 entities, each with an AWS account of its own; groups span the blocks.

use fastrand::Rng;
use selvage_domain::{EdgeType, EntityType as Type};
use serde_json::{Value, json};

use super::{Estate, Index, Source};

pub(crate) const AWS: Source = ("aws", "aws_iam");
const ENTRA: Source = ("entra", "entra_id");
const SERVICENOW: Source = ("servicenow", "servicenow");
const FOUNDRY: Source = ("foundry", "azure_foundry");
const ENTRA_TENANT: &str = "0b6c1f52-77aa-4c1e-9d35-5a1f0c9e2d41";
const BLOCK: usize = 1000;
/// With its ids, type and name, a node with properties of this size is about 600 bytes.
const PROPERTY_BYTES: usize = 420;
const WORDS: [&str; 16] = [
    "billing", "export", "nightly", "customer", "ledger", "payroll", "sandbox", "gateway", "archive", "support",
    "index", "staging", "partner", "reports", "mobile", "search",
];

/// A node with the email or address that another system knows it by.
type Keyed = (Index, String);

pub(crate) fn generate(entities: usize, seed: u64) -> Estate {
    let mut generator = Generator { estate: Estate::default(), rng: Rng::with_seed(seed), groups: Vec::new() };
    (0..entities.div_ceil(BLOCK)).for_each(|block| generator.block(block));
    generator.estate
}

struct Generator {
    estate: Estate,
    rng: Rng,
    groups: Vec<Index>,
}

/// A service principal, with the ids that other systems know it by.
struct Principal {
    index: Index,
    object_id: String,
    app_id: String,
}

impl Generator {
    fn block(&mut self, block: usize) {
        let (principals, people, endpoints) = self.entra(block);
        self.aws(block, &principals[..10]);
        self.servicenow(&principals[5..25], &people);
        self.foundry(&principals, &endpoints);
    }

    /// 280 entities.
    fn entra(&mut self, block: usize) -> (Vec<Principal>, Vec<Keyed>, Vec<Keyed>) {
        let roles = self.roles(ENTRA, (15, 15, 20), |_| json!({}));
        let principals = Vec::from_iter((0..60).map(|_| {
            let (object_id, app_id) = (self.guid(), self.guid());
            let ids = json!({"principal_id": object_id, "app_id": app_id, "tenant_id": ENTRA_TENANT});
            Principal { index: self.holder(ENTRA, ids, &roles), object_id, app_id }
        }));
        for _ in 0..20 {
            let group = self.holder(ENTRA, json!({"subtype": "group"}), &roles);
            self.groups.push(group);
        }
        let people = Vec::from_iter((0..140).map(|number| {
            let email = format!("person-{block}-{number}@example.com");
            let person = self.node(ENTRA, Type::HumanIdentity, json!({"email": email}));
            for _ in 0..self.rng.usize(1..=3) {
                let group = skewed(&mut self.rng, &self.groups);
                self.estate.connect(person, EdgeType::MEMBER_OF, group);
            }
            (person, email)
        }));
        let endpoints = Vec::from_iter((0..10).map(|_| {
            let uri = format!("https://prod-28.eastus.logic.azure.com/workflows/{:032x}", self.rng.u128(..));
            let app = self.node(ENTRA, Type::Resource, json!({"subtype": "logic_app", "endpoint_uri": uri}));
            self.estate.connect(app, EdgeType::AUTHENTICATES_AS, principals[self.rng.usize(..60)].index);
            (app, uri)
        }));
        (principals, people, endpoints)
    }

    /// 400 entities. A third of the roles trust the one before, and ten trust a service principal.
    fn aws(&mut self, block: usize, federated: &[Principal]) {
        let account = format!("{:012}", 100_000_000_000 + block);
        let bucket = |number| json!({"arn": format!("arn:aws:s3:::data-{account}-{number}"), "account_id": account});
        let policies = self.roles(AWS, (50, 80, 120), bucket);
        let arn = |number: usize| format!("arn:aws:iam::{account}:role/service-{number}");
        let mut roles: Vec<Index> = Vec::new();
        for number in 0..80 {
            let mut statements = vec![
                json!({"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "lambda.amazonaws.com"}}),
            ];
            let previous = roles.last().copied().filter(|_| self.rng.usize(..3) == 0);
            let principal = federated.get(number / 8).filter(|_| number % 8 == 7);
            statements.extend(previous.map(
                |_| json!({"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"AWS": arn(number - 1)}}),
            ));
            statements.extend(principal.map(|principal| oidc_trust(&account, &principal.object_id)));
            let properties =
                json!({"arn": arn(number), "account_id": account, "trust_policy": {"Statement": statements}});
            let role = self.holder(AWS, properties, &policies);
            previous.into_iter().for_each(|previous| self.estate.expect_bridge(previous, role));
            principal.into_iter().for_each(|principal| self.estate.expect_same_entity(principal.index, role));
            roles.push(role);
        }
        self.workloads(AWS, 70, &roles);
    }

    /// 260 entities.
    fn servicenow(&mut self, principals: &[Principal], people: &[Keyed]) {
        let roles = self.roles(SERVICENOW, (20, 40, 30), |_| json!({}));
        let clients = Vec::from_iter(principals.iter().map(|principal| {
            let client =
                self.holder(SERVICENOW, json!({"subtype": "oauth_client", "client_id": principal.app_id}), &roles);
            self.estate.expect_same_entity(client, principal.index);
            client
        }));
        for (person, email) in &people[..120] {
            let user = self.node(SERVICENOW, Type::HumanIdentity, json!({"email": email.to_uppercase()}));
            self.estate.expect_same_entity(user, *person);
        }
        self.workloads(SERVICENOW, 30, &clients);
    }

    /// 60 entities.
    fn foundry(&mut self, principals: &[Principal], endpoints: &[Keyed]) {
        let identities: Vec<_> = principals.iter().rev().map(|principal| principal.index).collect();
        let agents = self.workloads(FOUNDRY, 50, &identities);
        for ((app, uri), agent) in endpoints.iter().zip(agents) {
            let properties = json!({"endpoint_uri": format!("{uri}/triggers/manual/paths/invoke")});
            let connection = self.node(FOUNDRY, Type::Connection, properties);
            self.estate.connect(agent, EdgeType::INVOKES, connection);
            self.estate.expect_bridge(connection, *app);
        }
    }

    /// One resource in twenty is sensitive.
    fn roles(
        &mut self,
        source: Source,
        (roles, permissions, resources): (usize, usize, usize),
        address: impl Fn(usize) -> Value,
    ) -> Vec<Index> {
        let resources = Vec::from_iter((0..resources).map(|number| {
            let mut properties = address(number);
            properties["sensitivity"] = if number % 20 == 0 { "restricted" } else { "internal" }.into();
            self.node(source, Type::Resource, properties)
        }));
        let roles = Vec::from_iter((0..roles).map(|_| self.node(source, Type::Role, json!({}))));
        for number in 0..permissions {
            let actions = if source == AWS { ["s3:GetObject", "s3:ListBucket"] } else { ["read", "list"] };
            let permission = self.node(source, Type::Permission, json!({"actions": actions}));
            self.estate.connect(roles[number % roles.len()], EdgeType::GRANTS, permission);
            for _ in 0..self.rng.usize(1..=2) {
                self.estate.connect(permission, EdgeType::APPLIES_TO, resources[self.rng.usize(..resources.len())]);
            }
        }
        roles
    }

    fn holder(&mut self, source: Source, properties: Value, roles: &[Index]) -> Index {
        let holder = self.node(source, Type::Identity, properties);
        for _ in 0..self.rng.usize(1..=2) {
            let role = skewed(&mut self.rng, roles);
            self.estate.connect(holder, EdgeType::HAS_ROLE, role);
        }
        holder
    }

    fn workloads(&mut self, source: Source, count: usize, identities: &[Index]) -> Vec<Index> {
        Vec::from_iter((0..count).map(|_| {
            let (workload, identity) =
                (self.node(source, Type::Workload, json!({})), skewed(&mut self.rng, identities));
            self.estate.connect(workload, EdgeType::RUNS_AS, identity);
            workload
        }))
    }

    /// Pads with words, which compress about as well as real descriptions and tags.
    fn node(&mut self, source: Source, of: Type, mut properties: Value) -> Index {
        properties["etag"] = self.guid().into();
        let (room, mut description) = (PROPERTY_BYTES.saturating_sub(properties.to_string().len()), String::new());
        while description.len() < room {
            description += WORDS[self.rng.usize(..WORDS.len())];
            description.push(' ');
        }
        properties["description"] = description.into();
        self.estate.add(source, of, properties)
    }

    fn guid(&mut self) -> String {
        let hex = format!("{:032x}", self.rng.u128(..));
        [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
    }
}

fn oidc_trust(account: &str, subject: &str) -> Value {
    let issuer = format!("sts.windows.net/{ENTRA_TENANT}/");
    json!({
        "Effect": "Allow",
        "Action": "sts:AssumeRoleWithWebIdentity",
        "Principal": {"Federated": format!("arn:aws:iam::{account}:oidc-provider/{issuer}")},
        "Condition": {"StringEquals": {format!("{issuer}:sub"): subject}},
    })
}

/// The first tenth gets nearly half of the picks.
fn skewed(rng: &mut Rng, choices: &[Index]) -> Index {
    choices[(rng.f64().powi(3) * choices.len() as f64) as usize]
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_estate_has_its_size_and_about_one_path_for_each_entity() {
        let counts = super::generate(5000, 1).counts();
        assert_eq!(counts.entities, 5000);
        assert!((4000..6500).contains(&counts.paths), "{counts:?}");
        assert_eq!(super::generate(5000, 1).counts(), counts);
    }
}
