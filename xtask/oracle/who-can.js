// Prints who may do something to a resource, by simulating each principal's request. The benchmark times it.
//
//     node who-can.js ESTATE ACTION ARN

import { Oracle } from "./oracle.js";
import { readReplies, snapshotOf } from "./snapshot.js";

const [estate, action, arn] = process.argv.slice(2);
const { principals, resources } = snapshotOf(readReplies(estate));
const resource = resources.find((it) => it.arn === arn);
if (!resource) throw new Error(`the estate has no ${arn}`);

const oracle = new Oracle();
for (const principal of principals) {
  const { truth } = await oracle.decide({ principal, action, arn, resource });
  if (truth !== "no") console.log(principal.arn, truth);
}
oracle.close();
