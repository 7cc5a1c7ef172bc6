// Holds the oracle to cases whose answers AWS documents, from native replies to the ruling.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { Oracle } from "./oracle.js";
import { snapshotOf } from "./snapshot.js";

/**
 * @import {Statement} from "./policy.js"
 * @typedef {Partial<Record<"own" | "bucket" | "scp" | "rcp", Statement[]>>} Policies
 */

const [MANAGEMENT, HOME, OTHER] = ["111111111111", "222222222222", "333333333333"];
const BUCKET = "arn:aws:s3:::reports";
const ALLOW = { Effect: "Allow", Action: "s3:PutObject", Resource: `${BUCKET}/*` };
const DENY = { ...ALLOW, Effect: "Deny" };
const EVERYTHING = { Effect: "Allow", Action: "*", Resource: "*" };
const oracle = new Oracle();
after(() => oracle.close());

/**
 * Whether a role may write to a bucket of `HOME`, in eu-west-1, or else do `toItself`.
 * @param {{from?: string, path?: string, block?: boolean, toItself?: string} & Policies} given
 */
async function ruling({ from = HOME, path = "/", block = false, own = [ALLOW], bucket, scp = [], rcp = [], toItself }) {
  const document = (/** @type {Statement[]} */ Statement) => ({ Version: "2012-10-17", Statement });
  const ids = [MANAGEMENT, HOME, OTHER];
  const role = {
    Arn: `arn:aws:iam::${from}:role${path}app`,
    RoleName: "app",
    Tags: [{ Key: "team", Value: "data" }],
    RolePolicyList: [{ PolicyName: "own", PolicyDocument: document(own) }],
    AttachedManagedPolicies: [],
  };
  /** @type {import("./snapshot.js").Replies} */
  const replies = new Map();
  replies.set("organizations/describe-organization", { Organization: { Id: "o-a", MasterAccountId: MANAGEMENT } });
  replies.set("organizations/list-accounts", { Accounts: ids.map((Id) => ({ Id })) });
  for (const id of ids) {
    replies.set(`organizations/list-parents/${id}`, { Parents: [{ Id: "r-a" }] });
    replies.set(`${id}/iam`, { RoleDetailList: id === from ? [role] : [], UserDetailList: [], GroupDetailList: [] });
  }
  const controls = { SERVICE_CONTROL_POLICY: [EVERYTHING, ...scp], RESOURCE_CONTROL_POLICY: rcp };
  for (const [Id, statements] of Object.entries(controls)) {
    const Targets = ["r-a", ...ids].map((TargetId) => ({ TargetId }));
    replies.set(`organizations/list-policies/${Id}`, { Policies: statements.length > 0 ? [{ Id, Name: Id }] : [] });
    replies.set(`organizations/list-targets-for-policy/${Id}`, { Targets });
    replies.set(`organizations/describe-policy/${Id}`, { Policy: { Content: JSON.stringify(document(statements)) } });
  }
  const folder = `${HOME}/eu-west-1`;
  const PublicAccessBlockConfiguration = { RestrictPublicBuckets: block };
  replies.set(`${folder}/resourcegroupstaggingapi-get-resources`, {
    ResourceTagMappingList: [{ ResourceARN: BUCKET }],
  });
  replies.set(`${folder}/s3api-get-public-access-block/reports`, { PublicAccessBlockConfiguration });
  if (bucket) replies.set(`${folder}/s3api-get-bucket-policy/reports`, { Policy: JSON.stringify(document(bucket)) });
  const { principals, resources } = snapshotOf(replies);
  const question = { principal: principals[0], action: "s3:PutObject", arn: `${BUCKET}/q1`, resource: resources[0] };
  const aboutItself = toItself && { principal: principals[0], action: toItself, arn: role.Arn };
  return (await oracle.decide(aboutItself || question)).truth;
}

/** @type {(statement: Statement, operator: string, key: string, value: string) => Statement} */
const when = (statement, operator, key, value) => ({ ...statement, Condition: { [operator]: { [key]: value } } });
const [PUBLIC, REFUSED] = [ALLOW, DENY].map((statement) => ({ ...statement, Principal: "*" }));
const LINKED = "/aws-service-role/ecs.amazonaws.com/";
const SESSION = { AWS: `arn:aws:sts::${HOME}:assumed-role/app/nightly` };
const OFFICE = when(ALLOW, "IpAddress", "aws:SourceIp", "192.0.2.0/24");
const WITHOUT_MFA = when(DENY, "BoolIfExists", "aws:MultiFactorAuthPresent", "false");
const ORG_PATH = when(PUBLIC, "ForAnyValue:StringLike", "aws:PrincipalOrgPaths", "o-a/r-a/*");

/** @type {[string, Parameters<typeof ruling>[0], string][]} */
const CASES = [
  ["an identity policy is enough at home", {}, "yes"],
  ["another service's actions give nothing", { own: [{ ...ALLOW, Action: "sqs:*" }] }, "no"],
  ["an unread policy leaves another account unknown", { from: OTHER }, "unknown"],
  ["a public policy admits another account", { from: OTHER, bucket: [PUBLIC] }, "yes"],
  ["Block Public Access shuts it out", { from: OTHER, bucket: [PUBLIC], block: true }, "no"],
  ["an organisation path admits its accounts", { from: OTHER, bucket: [ORG_PATH] }, "yes"],
  ["a grant to an organisation path is not public", { from: OTHER, bucket: [ORG_PATH], block: true }, "yes"],
  ["an SCP binds a member", { scp: [DENY] }, "no"],
  ["an SCP spares the management account", { from: MANAGEMENT, bucket: [PUBLIC], scp: [DENY] }, "yes"],
  ["an RCP binds the management account's roles", { from: MANAGEMENT, bucket: [PUBLIC], rcp: [REFUSED] }, "no"],
  ["neither binds a service-linked role", { path: LINKED, scp: [DENY], rcp: [REFUSED] }, "yes"],
  ["an administrator changes a role", { own: [EVERYTHING], toItself: "iam:PutRolePolicy" }, "yes"],
  ["but not a service-linked role's policy", { path: LINKED, own: [EVERYTHING], toItself: "iam:PutRolePolicy" }, "no"],
  ["nor its trust", { path: LINKED, own: [EVERYTHING], toItself: "iam:UpdateAssumeRolePolicy" }, "no"],
  ["though it may read one", { path: LINKED, own: [EVERYTHING], toItself: "iam:GetRole" }, "yes"],
  ["the region is the resource's", { scp: [when(DENY, "StringEquals", "aws:RequestedRegion", "eu-west-1")] }, "no"],
  ["a tag is decided", { own: [when(ALLOW, "StringEquals", "aws:PrincipalTag/team", "data")] }, "yes"],
  ["a missing tag is decided", { own: [when(ALLOW, "StringEquals", "aws:PrincipalTag/tier", "1")] }, "no"],
  ["the caller uses TLS", { bucket: [when(REFUSED, "Bool", "aws:SecureTransport", "false")] }, "yes"],
  ["the caller sets headers", { bucket: [when(REFUSED, "StringNotEquals", "s3:x-amz-acl", "private")] }, "yes"],
  ["the caller names the session", { own: [], bucket: [{ ...ALLOW, Principal: SESSION }] }, "yes"],
  ["time depends", { own: [when(ALLOW, "DateLessThan", "aws:CurrentTime", "2040-01-01T00:00:00Z")] }, "depends"],
  ["two open keys are tried together", { own: [OFFICE, WITHOUT_MFA] }, "depends"],
  ["an open key that changes nothing is certain", { own: [OFFICE, ALLOW] }, "yes"],
];

for (const [name, given, truth] of CASES) test(name, async () => assert.equal(await ruling(given), truth));
