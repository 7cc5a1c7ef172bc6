"""Reads a folder of exports. It shares nothing with Selvage's importers, or with the generator."""

import json
from pathlib import Path
from typing import Any

Json = dict[str, Any]


class Exports:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def accounts(self) -> list[str]:
        return sorted(dump.parent.name for dump in self.folder.glob("*/iam.json"))

    def reply(self, path: str) -> Json:
        reply: Json = json.loads((self.folder / f"{path}.json").read_text())
        return reply

    def listed(self, account: str, command: str, field: str) -> list[Json]:
        """The records of one call, from every region."""
        files = sorted(self.folder.glob(f"{account}/*/{command}.json"))
        return [record for file in files for record in json.loads(file.read_text())[field]]

    def lineage(self, account: str) -> list[str]:
        """The organisation, its root, each unit and the account. Empty outside an organisation."""
        if not (self.folder / "organizations").exists():
            return []
        ids = [account]
        while not ids[0].startswith("r-"):
            ids.insert(0, self.reply(f"organizations/list-parents/{ids[0]}")["Parents"][0]["Id"])
        return [self.reply("organizations/describe-organization")["Organization"]["Id"], *ids]

    def service_control_policies(self, account: str) -> list[list[Json]]:
        """The documents at each level. None binds the management account."""
        levels = self.lineage(account)[1:]
        if (
            not levels
            or account == self.reply("organizations/describe-organization")["Organization"]["MasterAccountId"]
        ):
            return []
        attached: dict[str, list[Json]] = {level: [] for level in levels}
        for summary in self.reply("organizations/list-policies/SERVICE_CONTROL_POLICY")["Policies"]:
            document = json.loads(self.reply(f"organizations/describe-policy/{summary['Id']}")["Policy"]["Content"])
            for target in self.reply(f"organizations/list-targets-for-policy/{summary['Id']}")["Targets"]:
                attached.get(target["TargetId"], []).append(document)
        return list(attached.values())
