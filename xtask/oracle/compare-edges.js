// Holds Selvage to what PMapper found in one estate, and fails if it misses anything that is true.
//
//     SELVAGE_SERVER=URL SELVAGE_API_KEY=KEY node compare-edges.js ESTATE FOUND

import { readFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { judge, MISSED } from "./edges.js";
import { Oracle } from "./oracle.js";
import { Selvage } from "./selvage.js";
import { readReplies, snapshotOf } from "./snapshot.js";

const [estate, file] = process.argv.slice(2);
const { SELVAGE_SERVER, SELVAGE_API_KEY } = process.env;
if (!file || !SELVAGE_SERVER || !SELVAGE_API_KEY) throw new Error("run this with `cargo xtask oracle`");

/** @type {import("./edges.js").Found} */
const found = JSON.parse(readFileSync(file, "utf8"));
const [replies, oracle] = [readReplies(estate), new Oracle()];
const principals = replies.has("organizations/list-accounts") ? snapshotOf(replies).principals : [];
const judged = await judge(found, { selvage: new Selvage(SELVAGE_SERVER, SELVAGE_API_KEY), oracle, principals });
oracle.close();

const verdicts = judged.map(({ verdict }) => verdict).sort();
const counts = [...new Set(verdicts)].map((verdict) => `${verdicts.filter((it) => it === verdict).length} ${verdict}`);
const claims = `${found.edges.length} edges and ${found.admins.length} administrators`;
console.log(`PMapper on ${basename(dirname(estate))}: ${claims}; ${counts.join(", ")}`);
const faults = judged.filter(({ verdict }) => verdict === MISSED).map(({ claim }) => `Missed: ${claim}`);

// A principal that was made to show a way, and for which PMapper finds none, would test nothing.
const shown = new Set([...found.admins, ...found.edges.map(({ source }) => source)]);
const made = [...replies.values()].flatMap((it) => [...(it.UserDetailList ?? []), ...(it.RoleDetailList ?? [])]);
const idle = made.filter(({ Arn }) => Arn.includes("/by-") && !shown.has(Arn));
faults.push(...idle.map(({ Arn }) => `PMapper finds no way for ${Arn}`));
if (judged.length === 0) faults.push("PMapper finds nothing");
for (const fault of faults) console.log(`  ${fault}`);
process.exitCode = faults.length > 0 ? 1 : 0;
