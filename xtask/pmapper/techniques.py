"""Writes the exports of an account with one principal for each way that PMapper knows.

    python techniques.py FOLDER

Each is called `by-…`, and has only the rights that its way needs. No target is an administrator, so that Selvage has
to find the edge itself.
"""

import json
import sys
from pathlib import Path

from exports import Json

ACCOUNT, REGION = "111122223333", "us-east-1"


def iam(name: str) -> str:
    return f"arn:aws:iam::{ACCOUNT}:{name}"


def regional(service: str, name: str) -> str:
    return f"arn:aws:{service}:{REGION}:{ACCOUNT}:{name}"


def allow(actions: str, resource: str = "*") -> Json:
    return {"Effect": "Allow", "Action": actions.split(), "Resource": resource}


def passing(role: str, actions: str, resource: str = "*") -> list[Json]:
    return [allow("iam:PassRole", iam(f"role/{role}")), allow(actions, resource)]


FUNCTION, PROJECT, STACK = (
    regional("lambda", "function:f"),
    regional("codebuild", "project/p"),
    regional("cloudformation", "stack/s/1"),
)

# Each role, and whom it trusts. Those called `idle-…` have no workload.
TARGETS: dict[str, Json] = {
    "delegating": {"AWS": iam("root")},
    "naming": {"AWS": iam("user/by-being-named")},
    **{
        f"{prefix}{service}": {"Service": f"{service}.amazonaws.com"}
        for service in ("lambda", "ec2", "cloudformation", "codebuild", "sagemaker")
        for prefix in ("", "idle-")
    },
}

EDGES = {
    "assuming": [allow("sts:AssumeRole", iam("role/delegating"))],
    "being-named": [allow("sts:GetCallerIdentity")],
    "access-key": [allow("iam:CreateAccessKey", iam("user/without-password"))],
    "new-password": [allow("iam:CreateLoginProfile", iam("user/without-password"))],
    "changed-password": [allow("iam:UpdateLoginProfile", iam("user/with-password"))],
    "trust": [allow("iam:UpdateAssumeRolePolicy", iam("role/idle-lambda"))],
    "new-function": passing("idle-lambda", "lambda:CreateFunction"),
    "function-code": [allow("lambda:UpdateFunctionCode", FUNCTION)],
    "function-role": passing("idle-lambda", "lambda:UpdateFunctionCode lambda:UpdateFunctionConfiguration", FUNCTION),
    "new-instance": passing("ec2", "ec2:RunInstances"),
    "instance-association": passing("ec2", "ec2:RunInstances ec2:AssociateIamInstanceProfile"),
    "new-profile": passing("idle-ec2", "ec2:RunInstances iam:CreateInstanceProfile iam:AddRoleToInstanceProfile"),
    "command": [allow("ssm:SendCommand")],
    "session": [allow("ssm:StartSession")],
    "launch-configuration": [allow("autoscaling:CreateAutoScalingGroup iam:CreateServiceLinkedRole")],
    "new-launch-configuration": passing(
        "ec2", "autoscaling:CreateAutoScalingGroup autoscaling:CreateLaunchConfiguration iam:CreateServiceLinkedRole"
    ),
    "new-stack": passing("idle-cloudformation", "cloudformation:CreateStack"),
    "stack-update": [allow("cloudformation:UpdateStack", STACK)],
    "stack-role": passing("idle-cloudformation", "cloudformation:UpdateStack", STACK),
    "change-set": [allow("cloudformation:CreateChangeSet cloudformation:ExecuteChangeSet", STACK)],
    "build": [allow("codebuild:StartBuild", PROJECT)],
    "batch-build": [allow("codebuild:StartBuildBatch", PROJECT)],
    "new-project": passing("idle-codebuild", "codebuild:CreateProject codebuild:StartBuild"),
    "new-batch-project": passing("idle-codebuild", "codebuild:CreateProject codebuild:StartBuildBatch"),
    "project-role": passing("idle-codebuild", "codebuild:UpdateProject codebuild:StartBuild", PROJECT),
    "batch-project-role": passing("idle-codebuild", "codebuild:UpdateProject codebuild:StartBuildBatch", PROJECT),
    "notebook": passing("idle-sagemaker", "sagemaker:CreateNotebookInstance"),
    "training-job": passing("idle-sagemaker", "sagemaker:CreateTrainingJob"),
    "processing-job": passing("idle-sagemaker", "sagemaker:CreateProcessingJob"),
}

# Each has a group and a managed policy of its own name, and its group has one that ends in `-group`.
ADMINISTRATORS = {
    "user/by-own-policy": allow("iam:PutUserPolicy", iam("user/by-own-policy")),
    "user/by-attaching": allow("iam:AttachUserPolicy", iam("user/by-attaching")),
    "role/by-own-role-policy": allow("iam:PutRolePolicy", iam("role/by-own-role-policy")),
    "role/by-attaching-to-role": allow("iam:AttachRolePolicy", iam("role/by-attaching-to-role")),
    "user/by-new-role": allow("iam:CreateRole iam:AttachRolePolicy"),
    "user/by-new-role-policy": allow("iam:CreateRole iam:PutRolePolicy"),
    "role/by-version": allow("iam:CreatePolicyVersion", iam("policy/by-version")),
    "user/by-group-policy": allow("iam:PutGroupPolicy", iam("group/by-group-policy")),
    "user/by-attaching-to-group": allow("iam:AttachGroupPolicy", iam("group/by-attaching-to-group")),
    "user/by-group-version": allow("iam:CreatePolicyVersion", iam("policy/by-group-version-group")),
}


def document(statements: list[Json]) -> Json:
    return {"Version": "2012-10-17", "Statement": statements}


class Dump:
    def __init__(self) -> None:
        self.lists: Json = {"UserDetailList": [], "GroupDetailList": [], "RoleDetailList": [], "Policies": []}

    def add(self, path: str, statements: list[Json], policy: str = "", trusted: Json | None = None) -> Json:
        kind, name = path.split("/")
        kind, policy = kind.title(), policy or name
        version = {"Document": document(statements), "VersionId": "v1", "IsDefaultVersion": True}
        attached = {"PolicyName": policy, "PolicyArn": iam(f"policy/{policy}")}
        self.lists["Policies"].append(
            {"PolicyName": policy, "Arn": attached["PolicyArn"], "PolicyVersionList": [version]}
        )
        detail: Json = {f"{kind}Name": name, f"{kind}Id": name, "Arn": iam(path), "AttachedManagedPolicies": [attached]}
        if kind == "Role":
            principal = trusted or {"Service": "config.amazonaws.com"}
            trust = document([{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": principal}])
            detail |= {"AssumeRolePolicyDocument": trust, "InstanceProfileList": []}
        self.lists[f"{kind}DetailList"].append(detail)
        return detail


def replies() -> dict[str, Json]:
    dump, profile = Dump(), iam("instance-profile/ec2")
    for name, trusted in TARGETS.items():
        managed = [allow("ssmmessages:*")] if name == "ec2" else []
        role = dump.add(f"role/{name}", [allow("s3:GetObject", f"arn:aws:s3:::{name}/*"), *managed], trusted=trusted)
        if name == "ec2":
            role["InstanceProfileList"] = [{"Arn": profile, "InstanceProfileName": name}]
    dump.add("user/without-password", [allow("s3:GetObject", "arn:aws:s3:::keys/*")])
    signs_in = dump.add("user/with-password", [allow("s3:GetObject", "arn:aws:s3:::desk/*")])
    signs_in["PasswordLastUsed"] = "2025-01-01T00:00:00+00:00"
    for name, statements in EDGES.items():
        dump.add(f"user/by-{name}", statements)
    for path, statement in ADMINISTRATORS.items():
        detail = dump.add(path, [statement])
        if "UserName" in detail:
            name = detail["UserName"]
            dump.add(f"group/{name}", [allow("sts:GetCallerIdentity")], f"{name}-group")
            detail["GroupList"] = [name]
    instance = {"InstanceId": "i-1", "IamInstanceProfile": {"Arn": profile}, "State": {"Name": "running"}}
    configuration = {
        "LaunchConfigurationName": "c",
        "LaunchConfigurationARN": regional("autoscaling", "launchConfiguration:1:launchConfigurationName/c"),
        "IamInstanceProfile": profile,
    }
    listings = {
        "lambda-list-functions": (
            "Functions",
            {"FunctionName": "f", "FunctionArn": FUNCTION, "Role": iam("role/lambda")},
        ),
        "ec2-describe-instances": ("Reservations", {"OwnerId": ACCOUNT, "Instances": [instance]}),
        "autoscaling-describe-launch-configurations": ("LaunchConfigurations", configuration),
        "cloudformation-describe-stacks": (
            "Stacks",
            {"StackId": STACK, "StackName": "s", "RoleARN": iam("role/cloudformation")},
        ),
        "codebuild-batch-get-projects": (
            "projects",
            {"arn": PROJECT, "name": "p", "serviceRole": iam("role/codebuild")},
        ),
    }
    return {"iam": dump.lists} | {f"{REGION}/{call}": {field: [it]} for call, (field, it) in listings.items()}


def main(folder: str) -> None:
    for name, reply in replies().items():
        file = Path(folder, ACCOUNT, f"{name}.json")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(reply, indent=4))


if __name__ == "__main__":
    main(sys.argv[1])
