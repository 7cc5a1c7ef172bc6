//! What IAM refuses whatever the policies say, because AWS itself looks after the resource.

use crate::arns;
use crate::caller::Caller;

pub(crate) struct Protection {
    pub(crate) reason: &'static str,
    actions: &'static [&'static [&'static str]],
}

const ROLE_CHANGES: &[&str] = &[
    "iam:attachrolepolicy",
    "iam:deleterole",
    "iam:deleterolepermissionsboundary",
    "iam:deleterolepolicy",
    "iam:detachrolepolicy",
    "iam:putrolepermissionsboundary",
    "iam:putrolepolicy",
    "iam:updateassumerolepolicy",
];
const SERVICE_LINKED_ROLE: Protection =
    Protection { reason: "only its own service can change a service-linked role", actions: &[ROLE_CHANGES] };
const RESERVED_ROLE: Protection = Protection {
    reason: "only AWS can make, change or pass a reserved role",
    actions: &[
        ROLE_CHANGES,
        &["iam:createrole", "iam:passrole", "iam:tagrole", "iam:untagrole", "iam:updaterole"],
        &["iam:updateroledescription", "iam:createservicelinkedrole", "iam:deleteservicelinkedrole"],
    ],
};
const MANAGED_POLICY: Protection = Protection {
    reason: "only AWS can change its managed policies",
    actions: &[
        &["iam:createpolicy", "iam:createpolicyversion", "iam:deletepolicy", "iam:deletepolicyversion"],
        &["iam:setdefaultpolicyversion", "iam:tagpolicy", "iam:untagpolicy"],
    ],
};

impl Protection {
    pub(crate) fn of(arn: &str, caller: &Caller<'_>) -> Option<&'static Self> {
        let [_, _, "iam", _, account, name] = arns::segments(arn) else { return None };
        match () {
            () if account == "aws" && name.starts_with("policy/") => Some(&MANAGED_POLICY),
            () if arns::is_service_linked(arn) => Some(&SERVICE_LINKED_ROLE),
            // Identity Center keeps its roles up through a service-linked one.
            () if arns::is_reserved(arn) && !caller.is_service_linked() => Some(&RESERVED_ROLE),
            () => None,
        }
    }

    /// In lower case.
    pub(crate) fn actions(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.actions.iter().copied().flatten().copied()
    }
}
