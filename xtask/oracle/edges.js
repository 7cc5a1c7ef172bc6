// Judges each edge and administrator that PMapper finds: Selvage finds it too, it is false, or it is missed.

import { ASSUME_ROLE } from "./actions.js";

/**
 * @import {Oracle} from "./oracle.js"
 * @import {Selvage} from "./selvage.js"
 * @import {Principal} from "./snapshot.js"
 * @typedef {{source: string, target: string, service: string, reason: string}} Edge
 * @typedef {{admins: string[], edges: Edge[]}} Found
 * @typedef {object} Judges
 * @property {Pick<Selvage, "actorsAs" | "administrators">} selvage
 * @property {Pick<Oracle, "decide">} oracle
 * @property {Principal[]} principals Empty outside an organisation, where no edge is excused as refused.
 * @typedef {{claim: string, verdict: string}} Judged
 */

export const [FOUND, MISSED] = ["found", "missed"];
/** AWS's own roles, which only their services can change. */
const PROTECTED = /:role\/aws-(service-role|reserved)\//;

/** @type {(found: Found, judges: Judges) => Promise<Judged[]>} */
export async function judge({ admins, edges }, judges) {
  /** @type {(arn: string, account: string) => Promise<boolean>} */
  const administers = async (arn, account) => (await judges.selvage.administrators(account)).has(idOf(arn));
  /** @type {Judged[]} */
  const all = [];
  for (const arn of admins) {
    all.push({
      claim: `${arn} is an administrator`,
      verdict: (await administers(arn, accountOf(arn))) ? FOUND : MISSED,
    });
  }
  for (const edge of edges) {
    const { source, target, reason } = edge;
    const actsAs = async (/** @type {boolean} */ escalates) =>
      (await judges.selvage.actorsAs(target, escalates)).has(idOf(source));
    // A search through escalation costs the most, and so comes last.
    let verdict =
      (await administers(source, accountOf(target))) || (await actsAs(false)) ? FOUND : await whyFalse(edge, judges);
    verdict ??= (await actsAs(true)) ? FOUND : MISSED;
    all.push({ claim: `${source} ${reason} ${target}`, verdict });
  }
  return all;
}

/**
 * One of the kinds in docs/accuracy.md. Selvage has no say in this.
 * @type {(edge: Edge, judges: Judges) => Promise<string | undefined>}
 */
async function whyFalse({ source, target, service, reason }, { oracle, principals }) {
  if (reason.includes("update the trust") && PROTECTED.test(target)) return "false: a protected role";
  const [principal, role] = [source, target].map((arn) => principals.find((it) => it.arn === arn));
  if (!principal || !role || !["AssumeRole", "STS"].includes(service)) return undefined;
  const { account, tags, trust: policy } = role;
  const resource = { arn: target, service: "iam", account, region: "us-east-1", tags, policy };
  const { truth } = await oracle.decide({ principal, action: ASSUME_ROLE, arn: target, resource });
  return truth === "no" ? "false: refused by a policy" : undefined;
}

/** @type {(arn: string) => string} */
const accountOf = (arn) => arn.split(":")[4];

/**
 * A principal's source id: its ARN in lower case, without the path.
 * @type {(arn: string) => string}
 */
export const idOf = (arn) => arn.toLowerCase().replace(/\/.*\//, "/");
