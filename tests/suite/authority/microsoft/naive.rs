//! Azure's rule for one request, as its documentation gives it, and `who-can` held to that.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use itertools::Itertools as _;
use serde_json::{Value, json};

use super::tenant::{SUBSCRIPTION, assignment, definition, denial, file, graph, guid, related};
use crate::authority::asking::{name, route};
use crate::harness::{Backend, World};

/// Names a folder of `az role definition list` or ARM replies.
const REAL_DEFINITIONS: &str = "SELVAGE_AZURE_DEFINITIONS";
const KEYS: [[&str; 2]; 2] = [["actions", "notActions"], ["dataActions", "notDataActions"]];
const GROUP: usize = 20;
const FIRST: usize = 1000;

/// Those of the control plane, then those on data.
const ACTIONS: [&[&str]; 2] = [
    &[
        "Microsoft.Storage/storageAccounts/read",
        "Microsoft.Storage/storageAccounts/listKeys/action",
        "Microsoft.Storage/storageAccounts/blobServices/containers/read",
        "Microsoft.Storage/storageAccounts/blobServices/containers/delete",
        "Microsoft.KeyVault/vaults/secrets/read",
        "Microsoft.KeyVault/vaults/secrets/write",
        "Microsoft.Compute/virtualMachines/start/action",
        "Microsoft.ServiceBus/namespaces/queues/write",
        "Microsoft.Authorization/roleAssignments/write",
    ],
    &[
        "Microsoft.Storage/storageAccounts/blobServices/containers/blobs/read",
        "Microsoft.Storage/storageAccounts/blobServices/containers/blobs/delete",
        "Microsoft.Storage/storageAccounts/queueServices/queues/messages/write",
        "Microsoft.KeyVault/vaults/secrets/getSecret/action",
        "Microsoft.KeyVault/vaults/secrets/delete",
        "Microsoft.Compute/virtualMachines/login/action",
        "Microsoft.ServiceBus/namespaces/messages/receive/action",
    ],
];

/// Principal `FIRST + n` has role `n`. Every third is in the group, which has role 0.
struct Tenant {
    /// Each role's blocks, and the scope at which it is assigned.
    roles: Vec<(Value, String)>,
    denials: Vec<Value>,
    has_group: bool,
}

#[tokio::test]
async fn who_can_agrees_with_a_naive_evaluator_on_made_up_roles() {
    let mut tally = [0; 3];
    for seed in 0..2 {
        let actions = (0..2).flat_map(|plane| ACTIONS[plane].iter().map(move |it| (it.to_string(), vec![plane])));
        let scopes = [format!("{SUBSCRIPTION}/resourcegroups/a"), format!("{SUBSCRIPTION}/resourcegroups/ab")];
        let counts = compare(&made_up(&mut Rng::with_seed(seed)), &actions.collect(), &scopes).await;
        tally = [0, 1, 2].map(|index| tally[index] + counts[index]);
    }
    assert!(tally.iter().all(|&count| count > 30), "{tally:?}");
}

#[tokio::test]
#[ignore = "needs a folder of real role definitions in SELVAGE_AZURE_DEFINITIONS"]
async fn who_can_agrees_with_a_naive_evaluator_on_real_roles() {
    let paths = std::fs::read_dir(std::env::var(REAL_DEFINITIONS).unwrap()).unwrap().map(|it| it.unwrap().path());
    let replies = paths.sorted().filter_map(|path| serde_json::from_slice::<Value>(&std::fs::read(path).ok()?).ok());
    let rows = replies.flat_map(|reply| reply.get("value").unwrap_or(&reply).as_array().cloned().unwrap_or_default());
    let blocks = rows.filter_map(|row| row.get("properties").unwrap_or(&row).get("permissions").cloned());
    let roles = blocks.map(|blocks| (blocks, SUBSCRIPTION.to_owned())).collect_vec();
    // An action is on the planes on which some role names it.
    let mut actions = BTreeMap::<String, Vec<usize>>::new();
    for (block, plane) in roles.iter().flat_map(|(blocks, _)| items(blocks)).cartesian_product(0..2) {
        for action in KEYS[plane].iter().flat_map(|key| texts(&block[key])).filter(|it| !it.contains('*')) {
            actions.entry(action.trim().to_lowercase()).or_default().push(plane);
        }
    }
    let (count, on_data) = (roles.len(), actions.values().filter(|planes| planes.contains(&1)).count());
    let tenant = Tenant { roles, denials: Vec::new(), has_group: false };
    let [denied, conditional, allowed] = compare(&tenant, &actions, &[SUBSCRIPTION.to_owned()]).await;
    println!("{count} roles, {} actions ({on_data} on data)", actions.len());
    println!("{allowed} allowed, {conditional} conditional, {denied} denied");
    assert!(allowed > 0);
}

/// Gives how many requests were denied, conditional and allowed.
async fn compare(tenant: &Tenant, actions: &BTreeMap<String, Vec<usize>>, scopes: &[String]) -> [usize; 3] {
    let world = World::start(Backend::InMemory).await.unwrap();
    world.import_tenant(&tenant.files()).await;
    let (mut counts, mut wrong) = ([0; 3], Vec::new());
    for ((action, planes), scope) in actions.iter().cartesian_product(scopes) {
        let mut found = BTreeMap::new();
        for item in world
            .items(&route(
                "/who-can",
                &[("resource", scope), ("action", action), ("limit", "1000"), ("no_escalation", "true")],
            ))
            .await
        {
            let best = found.entry(name(&item, "origin_id")).or_default();
            *best = usize::max(*best, if item["assurance"] == "configured" { 2 } else { 1 });
        }
        for who in 0..tenant.roles.len() {
            let expected = planes.iter().dedup().map(|&plane| tenant.decide(who, plane, action, scope)).max().unwrap();
            let given = found.get(&format!("p{who}")).copied().unwrap_or_default();
            counts[expected] += 1;
            wrong.extend((given != expected).then(|| format!("{action} on {scope}: {given}, not {expected}")));
        }
    }
    assert_eq!(BTreeSet::from_iter(wrong), BTreeSet::new());
    counts
}

impl Tenant {
    /// 0 is denied, 1 conditional and 2 allowed.
    fn decide(&self, who: usize, plane: usize, action: &str, scope: &str) -> usize {
        let is_member = self.has_group && who.is_multiple_of(3);
        let is_under = |outer: &str| format!("{scope}/").starts_with(&format!("{outer}/"));
        let has = |block: &Value, key: &str| texts(&block[key]).any(|pattern| matches(pattern, action));
        let strength = |block: &Value| match has(block, KEYS[plane][0]) && !has(block, KEYS[plane][1]) {
            true if block["condition"].is_string() => 1,
            true => 2,
            false => 0,
        };
        let held = [who].into_iter().chain(is_member.then_some(0)).map(|role| &self.roles[role]);
        let allowed = held.filter(|(_, at)| is_under(at)).flat_map(|(blocks, _)| items(blocks)).map(strength).max();
        let is_among = |list: &Value| {
            let is_it = |it: &Value| it["id"] == guid(FIRST + who) || (is_member && it["id"] == guid(GROUP));
            items(list).any(|it| it["type"] == "SystemDefined" || is_it(it))
        };
        let denials = self.denials.iter().map(|denial| &denial["properties"]);
        let applying = denials.filter(|it| {
            is_under(it["scope"].as_str().unwrap())
                && is_among(&it["principals"])
                && !is_among(&it["excludePrincipals"])
        });
        let denied = applying.flat_map(|it| items(&it["permissions"])).map(strength).max();
        allowed.unwrap_or_default().min(2 - denied.unwrap_or_default())
    }

    fn files(&self) -> Vec<selvage_connectors::Input> {
        let all = || self.roles.iter().enumerate();
        let principals = all().map(|(n, _)| json!({"id": guid(FIRST + n), "displayName": format!("p{n}")}));
        let assignments = all().map(|(n, (_, scope))| assignment(FIRST + n, &guid(n), scope));
        let of_group = self.has_group.then(|| assignment(GROUP, &guid(0), &self.roles[0].1));
        let members = all().step_by(3).filter(|_| self.has_group).map(|(n, _)| ("servicePrincipal", FIRST + n));
        vec![
            graph("servicePrincipals", principals.collect()),
            graph("groups", json!([{"id": guid(GROUP)}])),
            related("groups", GROUP, "members", &members.collect_vec()),
            file("definitions", all().map(|(n, (blocks, _))| definition(&guid(n), blocks.clone())).collect()),
            file("assignments", assignments.chain(of_group).collect()),
            file("denials", self.denials.clone().into()),
        ]
    }
}

fn made_up(rng: &mut Rng) -> Tenant {
    let scope = |rng: &mut Rng| format!("{SUBSCRIPTION}{}", ["", "", "/resourcegroups/a"][rng.usize(..3)]);
    let roles = (0..24).map(|_| ((0..rng.usize(1..3)).map(|_| block(rng)).collect(), scope(rng))).collect();
    let denials = (0..4).map(|n| {
        let named = json!([
            {"id": guid(GROUP), "type": "Group"},
            {"id": guid(FIRST + rng.usize(..24)), "type": "ServicePrincipal"},
        ]);
        let whom = if rng.bool() { json!({"principals": named}) } else { json!({"excludePrincipals": named}) };
        denial(&format!("d{n}"), &scope(rng), block(rng), whom)
    });
    Tenant { roles, denials: denials.collect(), has_group: true }
}

fn block(rng: &mut Rng) -> Value {
    let mut block = json!({"condition": (rng.usize(..5) == 0).then_some("@Resource[x] StringEquals 'y'")});
    for (plane, [given, excluded]) in KEYS.into_iter().enumerate() {
        block[given] = (0..rng.usize(..4)).map(|_| pattern(rng, plane)).collect();
        block[excluded] = (0..rng.usize(..2)).map(|_| pattern(rng, plane)).collect();
    }
    block
}

/// An action with some of its segments replaced by a wildcard, in either case.
fn pattern(rng: &mut Rng, plane: usize) -> String {
    let mut segments = ACTIONS[plane][rng.usize(..ACTIONS[plane].len())].split('/').collect_vec();
    if rng.usize(..4) > 0 {
        let start = rng.usize(..segments.len());
        segments.splice(start..rng.usize(start + 1..=segments.len()), ["*"]);
    }
    if rng.bool() { segments.join("/") } else { segments.join("/").to_uppercase() }
}

fn matches(pattern: &str, action: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern.eq_ignore_ascii_case(action) };
    action.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start))
        && (start.len()..=action.len()).any(|from| matches(rest, &action[from..]))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> + Clone {
    list.as_array().into_iter().flatten()
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    items(list).filter_map(Value::as_str)
}
