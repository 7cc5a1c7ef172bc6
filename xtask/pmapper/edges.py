"""Prints the edges and administrators that PMapper finds in a folder of exports, as JSON.

    python edges.py FOLDER

Only PMapper's local functions are called. It gets no session, so it has nothing to make a request with.
"""

import collections
import collections.abc
import json
import sys
from itertools import permutations
from pathlib import Path
from typing import Any

from exports import Exports, Json

# PMapper imports these from where they were until Python 3.9.
vars(collections).update(Mapping=collections.abc.Mapping, MutableMapping=collections.abc.MutableMapping)

from principalmapper import __version__
from principalmapper.common import Graph, Group, Node, Policy
from principalmapper.graphing import (
    autoscaling_edges,
    cloudformation_edges,
    codebuild_edges,
    cross_account_edges,
    ec2_edges,
    gathering,
    iam_edges,
    lambda_edges,
    sagemaker_edges,
    ssm_edges,
    sts_edges,
)

# All that it asks about.
SERVICES = {
    "autoscaling",
    "cloudformation",
    "codebuild",
    "ec2",
    "iam",
    "lambda",
    "sagemaker",
    "ssm",
    "ssmmessages",
    "sts",
}
READS = ("describe", "get", "list")


class Account:
    def __init__(self, exports: Exports, account: str) -> None:
        self.exports, self.id = exports, account
        levels = exports.service_control_policies(account)
        self.scps = [[policy("arn:aws:organizations::aws:policy/scp", it) for it in level] for level in levels] or None
        self.nodes = nodes_of(exports.reply(f"{account}/iam"))
        gathering.update_admin_status(self.nodes, self.scps)

    def edges(self) -> list[Any]:
        def listed(command: str, field: str) -> list[Json]:
            return self.exports.listed(self.id, command, field)

        projects = [
            {"project_arn": it["arn"], "project_role": it["serviceRole"], "project_tags": it.get("tags", [])}
            for it in listed("codebuild-batch-get-projects", "projects")
        ]
        configurations = [
            {"lc_arn": it["LaunchConfigurationARN"], "lc_iip": it["IamInstanceProfile"]}
            for it in listed("autoscaling-describe-launch-configurations", "LaunchConfigurations")
        ]
        nodes, scps = self.nodes, self.scps
        plain = (ec2_edges, iam_edges, sagemaker_edges, ssm_edges, sts_edges)
        return [
            *(edge for module in plain for edge in module.generate_edges_locally(nodes, scps)),
            *lambda_edges.generate_edges_locally(nodes, listed("lambda-list-functions", "Functions"), scps),
            *cloudformation_edges.generate_edges_locally(
                nodes, listed("cloudformation-describe-stacks", "Stacks"), scps
            ),
            *codebuild_edges.generate_edges_locally(nodes, scps, projects),
            *autoscaling_edges.generate_edges_locally(nodes, scps, configurations),
        ]

    def edges_into(self, other: "Account") -> list[Any]:
        """PMapper tries every pair, so it is spared the roles whose trust names neither this account nor `*`."""
        roles = [it for it in other.nodes if any(name in json.dumps(it.trust_policy) for name in (self.id, '"*"'))]
        graphs = self.graph(self.nodes), other.graph(roles)
        edges = cross_account_edges.get_edges_between_graphs(*graphs, self.scps, other.scps)
        return [edge for edge in edges if edge.destination in roles]

    def graph(self, nodes: list[Any]) -> Any:  # noqa: ANN401
        metadata = {"account_id": self.id, "pmapper_version": __version__}
        if lineage := self.exports.lineage(self.id):
            metadata |= {"org-id": lineage[0], "org-path": "/".join(lineage[:-1]) + "/"}
        return Graph(nodes, [], [], [], metadata)


def nodes_of(dump: Json) -> list[Any]:
    """As PMapper's own gathering makes them, but with roles' boundaries, which that leaves out."""
    managed = {
        it["Arn"]: policy(it["Arn"], version["Document"])
        for it in dump["Policies"]
        for version in it["PolicyVersionList"]
        if version["IsDefaultVersion"]
    }

    def policies(detail: Json, kind: str) -> list[Any]:
        inline = [policy(detail["Arn"], it["PolicyDocument"]) for it in detail.get(f"{kind}PolicyList", [])]
        return inline + [managed[it["PolicyArn"]] for it in detail["AttachedManagedPolicies"]]

    groups = {it["GroupName"]: Group(it["Arn"], policies(it, "Group")) for it in dump["GroupDetailList"]}
    return [
        Node(
            arn=it["Arn"],
            id_value=it[f"{kind}Id"],
            attached_policies=policies(it, kind),
            group_memberships=[groups[name] for name in it.get("GroupList", [])],
            trust_policy=it.get("AssumeRolePolicyDocument"),
            instance_profile=[profile["Arn"] for profile in it["InstanceProfileList"]] if kind == "Role" else None,
            num_access_keys=0,
            active_password="PasswordLastUsed" in it,
            is_admin=False,
            permissions_boundary=managed.get(it.get("PermissionsBoundary", {}).get("PermissionsBoundaryArn")),
            has_mfa=False,
            tags={tag["Key"]: tag["Value"] for tag in it.get("Tags", [])},
        )
        for kind in ("User", "Role")
        for it in dump[f"{kind}DetailList"]
    ]


def policy(arn: str, document: Json) -> Any:  # noqa: ANN401
    """Without the actions that PMapper never asks about. It would try each of them, for every question."""

    def matters(action: str) -> bool:
        service, _, name = action.lower().partition(":")
        return "*" in service or "?" in service or (service in SERVICES and not name.startswith(READS))

    statements = []
    for statement in as_list(document["Statement"]):
        if "Action" not in statement:
            statements.append(statement)
        elif actions := [action for action in as_list(statement["Action"]) if matters(action)]:
            statements.append({**statement, "Action": actions})
    return Policy(arn, arn.rsplit("/")[-1], {**document, "Statement": statements})


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def main(folder: str) -> None:
    exports = Exports(Path(folder))
    accounts = [Account(exports, account) for account in exports.accounts()]
    edges = [edge for account in accounts for edge in account.edges()]
    edges += [edge for a, b in permutations(accounts, 2) for edge in a.edges_into(b)]
    found = {
        "admins": [node.arn for account in accounts for node in account.nodes if node.is_admin],
        "edges": [
            {"source": it.source.arn, "target": it.destination.arn, "service": it.short_reason, "reason": it.reason}
            for it in edges
        ],
    }
    json.dump(found, sys.stdout)


if __name__ == "__main__":
    main(sys.argv[1])
