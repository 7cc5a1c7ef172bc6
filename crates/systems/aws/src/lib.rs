//! AWS: its addresses, actions, limits and correlation rules, and its order of evaluation.
//!
//! `ruling` is that order for one request. `inquiry` and `awards` ask it as few times as they can.
//!
//! This crate must not know how a graph is kept or searched.

mod actions;
mod arns;
mod awards;
mod caller;
mod calls;
mod case;
mod conditions;
mod context;
mod escalation;
mod explain;
mod facts;
mod filed;
mod gaps;
mod inquiry;
mod keys;
mod layer;
pub mod linking;
mod matching;
mod organization;
mod passages;
mod principal;
mod profile;
mod protection;
mod reading;
mod resource;
mod ruling;
mod search;
mod setups;
mod statement;
mod tally;

pub use linking::RULES;
pub use profile::entra_tenant_place;
use selvage_authority::linking::Record;
use selvage_authority::{
    About, Address, Award, Controls, Entrance, Escalation, Evaluator, Explanation, Holder, InvalidAddress, Known,
    Passage, Permit, Plain, Profile, Question, Reading, Relation, Scope, SourceSystem, Surroundings, System, Targets,
    Technique, Via,
};
use selvage_aws_policy::{ASSUME_ROLE, Arn};
use selvage_domain::{EdgeType, EntityId};

use crate::actions::{Actions, Universe};
use crate::facts::Kind;
use crate::principal::Principal;
use crate::resource::Resource;
use crate::statement::Rule;

pub static SYSTEM: Aws = Aws;

const COLOURS: [&str; 2] = ["#c2610c", "#f0a04b"];

static ABOUT: About = About {
    name: "AWS",
    source_systems: &[
        SourceSystem {
            id: "aws_iam",
            name: "AWS",
            colours: COLOURS,
            sample: Some("aws iam get-account-authorization-details > iam.json"),
        },
        SourceSystem { id: "aws_identity_center", name: "AWS Identity Center", colours: COLOURS, sample: None },
        SourceSystem { id: "aws_organizations", name: "AWS Organizations", colours: COLOURS, sample: None },
    ],
    address_property: Some("arn"),
    realm_source: Some("aws_organizations"),
    never_evaluated: "In AWS, session policies, VPC endpoint policies, ACLs, access points and KMS grants are not \
                      evaluated.",
    probably_sensitive: &[("arn:*:secretsmanager:*", "secrets in Secrets Manager")],
    only_use: &[
        "bedrock:InvokeAgent",
        "bedrock-agentcore:InvokeAgentRuntime",
        "bedrock-agentcore:InvokeGateway",
        "lambda:InvokeFunction",
        "lambda:InvokeFunctionUrl",
        "states:StartExecution",
        "sts:AssumeRole",
        "sts:SetSourceIdentity",
        "sts:TagSession",
    ],
    directory: Some((20, "aws_identity_center")),
    with_accounts: &["aws_identity_center", "aws_iam"],
    own_properties: &["trust_policy", "sts_policy", "boundary_policy", "deny_policy"],
    ..About::PLAIN
};

pub struct Aws;

impl System for Aws {
    fn about(&self) -> &'static About {
        &ABOUT
    }

    fn read(&'static self, record: &Record<'_>) -> Option<Reading> {
        reading::read(self, record)
    }

    fn evaluator<'a>(&'static self, holder: Holder<'a>, around: &'a dyn Surroundings) -> Box<dyn Evaluator<'a> + 'a> {
        // Whoever writes a resource's own policy can admit a caller that no limit of this account holds back.
        if holder.is_controlled() && holder.reading.and_then(|it| it.address.as_ref()).is_some_and(|it| it.text != "*")
        {
            return Box::new(Plain { system: self, holder, around });
        }
        Box::new(Principal::new(holder, around))
    }

    fn parse(&'static self, text: &str, given: Option<&str>) -> Option<Result<Address, InvalidAddress>> {
        let text = &arns::of_s3_url(text).unwrap_or_else(|| text.to_owned());
        let arn = if text == "*" { None } else { Some(text.parse::<Arn>().ok()?) };
        // A session is asked about as its role.
        let text =
            arn.filter(|arn| arn.service == "sts").and_then(|arn| arn.principal_key()).unwrap_or(text.to_owned());
        Some(match (arns::account(&text), given) {
            (_, Some(given)) if !Arn::is_account_id(given) => Err(InvalidAddress::Account),
            (Some(own), Some(given)) if own != given => Err(InvalidAddress::OtherAccount(own.to_owned())),
            (own, _) => Ok(Address { system: self, realm: own.or(given).map(str::to_owned), text }),
        })
    }

    fn spellings(&self, name: &str) -> Vec<String> {
        let is_bucket = !name.is_empty() && name.chars().all(|it| it.is_ascii_alphanumeric() || ".-*".contains(it));
        let arn = arns::of_s3_url(name).or_else(|| is_bucket.then(|| format!("arn:aws:s3:::{name}")));
        arn.iter().flat_map(|arn| arns::meant_by(arn)).collect()
    }

    fn relate(&self, granted: &Address, asked: &Address, around: &dyn Surroundings) -> Relation {
        search::relate(granted, asked, around)
    }

    fn entrance(&self, asked: &Address, around: &dyn Surroundings) -> Entrance {
        search::entrance(asked, around)
    }

    fn entrance_to(&self, target: &Reading, around: &dyn Surroundings) -> Entrance {
        let call =
            filed::facts(target).and_then(|it| if let Kind::Callable(action) = it.kind { Some(action) } else { None });
        Entrance {
            needs: target.address.clone().zip(call.map(|action| vec![action.to_owned()])),
            callers: escalation::entrants(target, around),
            ..Entrance::default()
        }
    }

    fn techniques(&self) -> Vec<&'static Technique> {
        escalation::techniques()
    }

    fn escalators(&self, target: &Reading, around: &dyn Surroundings) -> Vec<Entrance> {
        escalation::escalators(target, around)
    }

    fn control(&self, resource: &Reading) -> Option<&'static Permit> {
        escalation::control(resource)
    }

    fn reads_conditions(&self, permit: &Permit) -> bool {
        permit.conditions.is_some() && Rule::of(permit).is_some()
    }

    fn may_give(&self, permit: &Permit, actions: &[String]) -> bool {
        let wanted = Actions::new(actions.into(), &[]);
        Rule::of(permit).filter(|_| !permit.is_unstated()).is_none_or(|rule| {
            let universe = Universe::new(rule.actions.unlisted().chain(wanted.unlisted()));
            let is_bare = rule.actions.unlisted().any(|action| !action.text.contains(':'));
            is_bare || !universe.set(&rule.actions).is_disjoint(&universe.set(&wanted))
        })
    }

    /// A bucket and all its objects are one thing to protect, however many accounts name them.
    fn whole(&self, address: &Address) -> String {
        address.text.strip_suffix("/*").filter(|rest| !rest.is_empty()).unwrap_or(&address.text).to_owned()
    }

    fn is_wide(&self, address: &Address) -> bool {
        arns::is_wide(&address.text)
    }

    fn label<'t>(&self, text: &'t str) -> Option<(&'t str, &'t str)> {
        let [scheme, _, service, _, _, name] = arns::segments(text);
        (scheme == "arn").then_some((service, name))
    }

    fn enclosing(&self, address: &Address) -> Vec<String> {
        vec![keys::at(&arns::whole(&address.text))]
    }

    fn scope(&self, address: &Address) -> Option<Scope> {
        (address.text == "*").then(|| Scope { admin_actions: facts::ADMIN_ACTIONS, account_id: address.realm.clone() })
    }

    fn fitting(&self, address: &Address) -> Vec<String> {
        let Some(service) = arns::service(&address.text) else { return Vec::new() };
        let fitting = arns::meant_by(&address.text).into_iter().flat_map(|part| actions::CATALOGUE.fitting(&part));
        let others = fitting.map(|number| actions::CATALOGUE.name(number)).filter(|(other, _)| *other != service);
        others.map(|(other, name)| format!("{other}:{name}")).chain([format!("{service}:*")]).collect()
    }

    fn entry_action(&self, address: &Address) -> Option<&'static str> {
        matches!(arns::segments(&address.text), [_, _, "iam", _, _, name] if name.starts_with("role/"))
            .then_some(ASSUME_ROLE)
    }

    fn assumed_realm(&self, asked: &Address, around: &dyn Surroundings) -> Option<String> {
        let resource = Resource::look_up(&asked.text, asked.realm.as_deref(), around);
        resource.account.filter(|_| resource.is_account_assumed)
    }

    fn gaps(&self, asked: &Address, action: Option<&str>, around: &dyn Surroundings) -> Vec<String> {
        gaps::about_resource(asked, action, around)
    }

    fn profile(&self, record: &Record<'_>, profile: &mut Profile) {
        profile::fill(record, profile);
    }

    fn controls(&'static self, workload: &Record<'_>, _: &dyn Surroundings) -> Option<Controls> {
        calls::controls(self, workload)
    }
}

impl<'a> Evaluator<'a> for Principal<'a> {
    fn awards(&self, question: &Question<'_>) -> Vec<Award> {
        if self.caller.audience.is_some() && !self.is_outside() { Vec::new() } else { self.awards(question) }
    }

    fn explain(&self, question: &Question<'_>) -> Explanation {
        self.explain(question)
    }

    fn judge(&self, to: Known<'a>, via: Via<'_>) -> Option<Passage> {
        self.judge(to, via)
    }

    fn passages(&self) -> Vec<(EntityId, EdgeType, Passage)> {
        self.passages()
    }

    fn crowds(&self) -> Vec<(Targets, EdgeType, Passage)> {
        self.meshes()
    }

    fn escalations(&self) -> Vec<Escalation> {
        self.escalations()
    }

    fn resources(&self) -> Vec<Known<'a>> {
        let things = self.real_things(self.allows(), false, keys::resources).into_iter();
        things.filter(|(_, facts)| facts.kind == Kind::Resource).map(|(known, _)| known).collect()
    }

    fn gaps(&self) -> Vec<String> {
        self.gaps()
    }
}
