//! What keeps a role for later: CloudFormation stacks, and Auto Scaling's launch configurations. Whoever may use one
//! gets its role without having to pass it.

use selvage_aws_policy::Arn;
use serde::Deserialize;

use super::{Workload, described, instance_profile, records, workload};
use crate::aws::PrincipalArn;
use crate::aws::tags::Tags;
use crate::import::{Draft, Format, ImportError, Listing};

pub(crate) static STACKS: Format = described("stacks", "aws cloudformation describe-stacks", read_stacks);
pub(crate) static LAUNCH_CONFIGURATIONS: Format =
    described("launch-configurations", "aws autoscaling describe-launch-configurations", read_configurations);

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Stack {
    stack_id: String,
    stack_name: String,
    stack_status: Option<String>,
    #[serde(rename = "RoleARN")]
    role: Option<PrincipalArn>,
    tags: Option<Tags>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Configuration {
    #[serde(rename = "LaunchConfigurationARN")]
    arn: String,
    launch_configuration_name: String,
    /// An ARN or a name.
    iam_instance_profile: Option<String>,
}

fn read_stacks(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    for Stack { stack_id: arn, stack_name, stack_status, role, tags } in records(listing, draft)? {
        if stack_status.as_deref() == Some("DELETE_COMPLETE") {
            draft.skip("deleted CloudFormation stacks");
            continue;
        }
        let (name, runs_as) = (&format!("{stack_name} (stack)"), role.as_ref().map(|role| &role.record));
        let subtype = "cloudformation_stack";
        Workload { record: workload(&arn), arn: &arn, name, subtype, runs_as, tags }.claim(draft);
        draft.take("CloudFormation stacks");
    }
    Ok(())
}

fn read_configurations(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    for Configuration { arn, launch_configuration_name, iam_instance_profile } in records(listing, draft)? {
        let profile = iam_instance_profile.filter(|it| !it.is_empty()).map(|profile| match arn.parse::<Arn>() {
            Ok(own) if !profile.starts_with("arn:") => {
                instance_profile(&format!("arn:{}:iam::{}:instance-profile/{profile}", own.partition, own.account))
            }
            _ => instance_profile(&profile),
        });
        let (name, subtype) = (&format!("{launch_configuration_name} (launch configuration)"), "launch_configuration");
        let runs_as = profile.as_ref();
        Workload { record: workload(&arn), arn: &arn, name, subtype, runs_as, tags: None }.claim(draft);
        draft.take("launch configurations");
    }
    Ok(())
}
