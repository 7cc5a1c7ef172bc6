//! What can be called, and which of a principal's statements lead on through it.

use std::sync::LazyLock;

use selvage_authority::linking::Record;
use selvage_authority::{CROWD, Controls, Surroundings, System};
use selvage_wildcards::glob_matches;

use crate::actions::{CATALOGUE, Set, meet};
use crate::facts::CALLABLE;
use crate::filed::under;
use crate::principal::{Allow, Principal};
use crate::{arns, keys};

static CALL_AND_CHANGE: LazyLock<[[Set; 2]; 5]> = LazyLock::new(|| {
    CALLABLE.map(|(_, call, change)| [call, change].map(|action| CATALOGUE.matching(&action.to_lowercase())))
});

/// Rights beside those of [`CALLABLE`] that call a kind of workload, and that change it.
const OTHER_RIGHTS: [(&str, &[&str], &[&str]); 3] = [
    ("lambda", &["lambda:InvokeFunctionUrl"], &["lambda:UpdateFunctionConfiguration"]),
    (
        "bedrock_agent",
        &[],
        &[
            "bedrock:CreateAgentActionGroup",
            "bedrock:UpdateAgentActionGroup",
            "bedrock:AssociateAgentKnowledgeBase",
            "bedrock:AssociateAgentCollaborator",
        ],
    ),
    ("agentcore_gateway", &[], &["bedrock-agentcore:CreateGatewayTarget", "bedrock-agentcore:UpdateGatewayTarget"]),
];
const OWN_AUTHORIZER: &str = "It has an authorizer other than IAM, and whom that admits is not seen.";

pub(crate) fn controls(system: &'static dyn System, workload: &Record<'_>) -> Option<Controls> {
    let subtype = workload.text("subtype").filter(|_| workload.entity.source_system.starts_with("aws"))?;
    let &(_, call, change) = CALLABLE.iter().find(|(known, ..)| *known == subtype)?;
    let (_, calling, changing) = OTHER_RIGHTS.into_iter().find(|(known, ..)| *known == subtype).unwrap_or_default();
    let has_own_authorizer = workload.text("authorizer_type").is_some_and(|kind| kind != "AWS_IAM");
    Some(Controls {
        address: system.parse(&workload.text("arn")?, None)?.ok(),
        calling: [&[call], calling].concat(),
        changing: [&[change], changing].concat(),
        unseen: Vec::from_iter(has_own_authorizer.then_some(OWN_AUTHORIZER)),
    })
}

impl Principal<'_> {
    /// Its statements that allow a call: those that lead on, and those that sweep an account.
    pub(crate) fn calling(&self) -> (Vec<Allow<'_>>, Vec<Allow<'_>>) {
        let calls = |allow: &Allow<'_>| CALL_AND_CHANGE.iter().any(|[call, _]| has(allow, call));
        self.allows().filter(calls).partition(|allow| !self.sweeps(allow))
    }

    /// One that may change as well as call a crowd of workloads is power over an account, which escalation tells of.
    fn sweeps(&self, allow: &Allow<'_>) -> bool {
        let changes = CALL_AND_CHANGE.iter().all(|[call, change]| !has(allow, call) || has(allow, change));
        let account = self.caller.account.filter(|&own| arns::account(allow.pattern).is_none_or(|it| it == own));
        changes && arns::is_wide(allow.pattern) && account.is_some_and(|it| is_crowded(it, allow.pattern, self.around))
    }
}

/// Whether the pattern covers too many of the account's workloads to follow.
pub(crate) fn is_crowded(account: &str, pattern: &str, around: &dyn Surroundings) -> bool {
    let arns = under(around, &keys::callables(account)).filter_map(|(_, facts)| facts.arn.as_deref());
    arns.filter(|arn| glob_matches(pattern, arn)).nth(CROWD).is_some()
}

fn has(allow: &Allow<'_>, actions: &Set) -> bool {
    meet(actions, &allow.rule.actions.known)
}
