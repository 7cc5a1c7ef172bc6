// Asks a Selvage server, in the two ways that must agree.

import { ASSUME_ROLE } from "./actions.js";
import { idOf } from "./edges.js";

/**
 * @import {Group, Question} from "./questions.js"
 * @import {Principal} from "./snapshot.js"
 * @typedef {"allowed" | "conditional" | "denied" | `failed: ${string}`} Decision
 * @typedef {object} Row
 * @property {string} origin_id
 * @property {string} identity_id
 * @property {string[]} route
 * @property {{by_code?: boolean}[]} [hops]
 * @property {string} assurance
 * @property {Record<string, {source_id: string} | undefined>} entities
 */

const TIMEOUT_MS = 300_000;

export class Selvage {
  /** @type {Map<string, Row[]>} */
  #asked = new Map();

  /**
   * @param {string} url
   * @param {string} key
   */
  constructor(url, key) {
    this.url = url;
    this.key = key;
  }

  /**
   * @param {Question} question
   * @returns {Promise<Decision>}
   */
  async can({ principal, action, arn }) {
    try {
      const { decision } = await this.#get("can", { who: principal.arn, action, resource: arn });
      return ["allowed", "conditional", "denied"].includes(decision) ? decision : `failed: decision is ${decision}`;
    } catch (error) {
      return `failed: ${error}`;
    }
  }

  /**
   * One decision for each of the group's principals, by the rights that it has now.
   * @param {Group} group
   * @returns {Promise<Decision[]>}
   */
  async whoCan({ principals, action, arn }) {
    try {
      const rows = await this.#rows({ resource: arn, action, no_escalation: "true" });
      return principals.map((principal) => decisionIn(rows, principal, action, arn));
    } catch (error) {
      return principals.map(() => /** @type {Decision} */ (`failed: ${error}`));
    }
  }

  /**
   * The source ids of all that can come to act as a principal.
   * @param {string} arn
   * @param {boolean} escalates
   */
  actorsAs(arn, escalates) {
    return this.#origins({ resource: arn, no_escalation: String(!escalates) }, ({ route, entities }) =>
      route.some((id) => entities[id]?.source_id === idOf(arn)),
    );
  }

  /**
   * The same for all that can give any policy to a role that an account does not have yet.
   * @param {string} account
   */
  administrators(account) {
    return this.#origins(
      { resource: `arn:aws:iam::${account}:role/not-made-yet`, action: "iam:AttachRolePolicy" },
      () => true,
    );
  }

  /**
   * Calling a function is no way to act as its role.
   * @param {Record<string, string>} query
   * @param {(row: Row) => boolean} counts
   */
  async #origins(query, counts) {
    const rows = this.#asked.get(JSON.stringify(query)) ?? (await this.#rows(query));
    this.#asked.set(JSON.stringify(query), rows);
    const own = rows.filter((row) => counts(row) && !row.hops?.some((hop) => hop.by_code));
    return new Set(own.map(({ origin_id, entities }) => entities[origin_id]?.source_id));
  }

  /** @param {Record<string, string>} query */
  async #rows(query) {
    /** @type {Row[]} */
    const rows = [];
    let cursor = null;
    do {
      const page = await this.#get("who-can", { ...query, limit: "1000", ...(cursor && { cursor }) });
      rows.push(...page.items);
      cursor = /** @type {string | null} */ (page.next_cursor);
    } while (cursor);
    return rows;
  }

  /**
   * @param {string} route
   * @param {Record<string, string>} query
   * @returns {Promise<any>}
   */
  async #get(route, query) {
    const options = { headers: { authorization: `Bearer ${this.key}` }, signal: AbortSignal.timeout(TIMEOUT_MS) };
    const response = await fetch(`${this.url}/api/v1/${route}?${new URLSearchParams(query)}`, options);
    if (!response.ok) throw new Error(`${response.status} ${await response.text()}`);
    return response.json();
  }
}

/**
 * The best of a principal's own rows. What it reaches by way of another identity is another question.
 * @type {(rows: Row[], principal: Pick<Principal, "arn">, action: string, arn: string) => Decision}
 */
export function decisionIn(rows, principal, action, arn) {
  const [who, what] = [principal.arn, arn].map(idOf);
  const own = rows.filter(({ origin_id, identity_id, route, entities }) => {
    if (entities[origin_id]?.source_id !== who) return false;
    return action === ASSUME_ROLE
      ? route.length === 2 && entities[route[1]]?.source_id === what
      : identity_id === origin_id;
  });
  if (own.length === 0) return "denied";
  return own.some(({ assurance }) => assurance === "configured") ? "allowed" : "conditional";
}
