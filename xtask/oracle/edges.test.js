// An edge that Selvage lacks is missed, unless something else shows it to be false.

import assert from "node:assert/strict";
import { test } from "node:test";
import { judge } from "./edges.js";

const [SOURCE, TARGET, LINKED] = ["user/al", "role/app", "role/aws-service-role/ecs.amazonaws.com/ecs"].map(
  (name) => `arn:aws:iam::111111111111:${name}`,
);
const ASSUME = { source: SOURCE, target: TARGET, service: "STS", reason: "can call sts:AssumeRole to access" };
const TRUST = { ...ASSUME, service: "IAM", reason: "can update the trust document to access" };

/** @type {(edge: typeof ASSUME, given: {actors?: string[], admins?: string[], truth?: "yes" | "no"}) => Promise<string[]>} */
async function verdicts(edge, { actors = [], admins = [], truth = "yes" }) {
  const selvage = { actorsAs: async () => new Set(actors), administrators: async () => new Set(admins) };
  const principals = /** @type {import("./snapshot.js").Principal[]} */ ([{ arn: SOURCE }, { arn: TARGET }]);
  const oracle = { decide: async () => ({ truth, why: "" }) };
  return (await judge({ admins: [SOURCE], edges: [edge] }, { selvage, oracle, principals })).map((it) => it.verdict);
}

test("acting as the target finds an edge, and administering finds both", async () => {
  assert.deepEqual(await verdicts(ASSUME, {}), ["missed", "missed"]);
  assert.deepEqual(await verdicts(ASSUME, { actors: [SOURCE] }), ["missed", "found"]);
  assert.deepEqual(await verdicts(ASSUME, { admins: [SOURCE] }), ["found", "found"]);
});

test("each excuse holds only for its own kind of edge", async () => {
  assert.equal((await verdicts(ASSUME, { truth: "no" }))[1], "false: refused by a policy");
  assert.equal((await verdicts(TRUST, { truth: "no" }))[1], "missed");
  assert.equal((await verdicts({ ...TRUST, target: LINKED }, {}))[1], "false: a protected role");
  assert.equal((await verdicts({ ...ASSUME, target: LINKED }, {}))[1], "missed");
});
