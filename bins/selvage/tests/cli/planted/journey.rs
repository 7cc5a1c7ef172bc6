//! One route crosses all six systems, whatever the order of their files.

use selvage_estate::{ManagedPolicies, Options, generate};
use serde_json::Value;

use super::exports::{list, text};
use crate::desk::Desk;

#[test]
fn an_okta_person_gets_through_aws_and_a_cluster_to_a_servicenow_table_in_any_order() {
    let options = Options { planted: true, roles: 0, subscriptions: 1, ..Options::new(3, 3) };
    let estate = generate(&options, &ManagedPolicies::stand_ins()).unwrap();
    let (journey, tenant) = (estate.journey.as_ref().unwrap(), estate.entra_tenant().unwrap());
    let account =
        estate.files().find_map(|(path, _)| path.contains("/eks-describe-cluster/").then(|| &path[..12])).unwrap();
    let mut folders = [account, "clusters", "microsoft", "okta", "servicenow"];
    let mut routes = Vec::new();
    for _ in 0..2 {
        let desk = Desk::new();
        estate.files().for_each(|(path, content)| desk.write(path, content));
        folders.iter().for_each(|folder| _ = desk.run(&["ingest", folder, "--entra-tenant", tenant]).exits(0));
        folders.reverse();
        let name = |item: &Value, id: &Value| text(&item["entities"][text(id)]["display_name"]).to_owned();
        let items = desk.items(&["blast", &journey.email, "--all"]);
        let item = items.iter().find(|it| name(it, &it["destination_id"]) == journey.table).unwrap();
        let route = Vec::from_iter(list(&item["route"]).map(|id| name(item, id)));
        assert!(route.iter().filter(|it| journey.through.contains(&it.as_str())).eq(journey.through), "{route:?}");
        assert!(item["assurance"] == "configured" && item["escalation"] == true, "{item:#}");
        let readers = desk.items(&["who-can", journey.table]);
        assert!(readers.iter().any(|it| it["origin_id"] == item["route"][0] && it["assurance"] == "configured"));
        routes.push(route);
    }
    assert_eq!(routes[0], routes[1]);
}
