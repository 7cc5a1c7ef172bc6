//! Lists as CSV.

use itertools::Itertools as _;

use crate::harness::{Graph, World};

on_both_stores!(a_list_as_csv_has_every_page_and_no_formula);

async fn a_list_as_csv_has_every_page_and_no_formula(world: World) {
    let graph = Graph::of("a").node("identity", "=team").grant("=team", "bucket").workload("@job", "=team");
    let members = (0..1000).map(|index| format!("identity-{index}"));
    world.send(&members.fold(graph.many("identity", 1000), |graph, id| graph.edge(&id, "MEMBER_OF", "=team"))).await;

    for (list, rows) in [
        ("/who-can?resource=bucket&", 1001),
        ("/entities/bucket/reachable-by?limit=3&", 3),
        ("/entities/@job/reach?", 1),
        ("/authority-paths?", 1),
    ] {
        let reply = world.call("GET", &format!("{list}format=csv"), ()).await;
        assert_eq!(reply.headers["content-type"], "text/csv; charset=utf-8", "{list}");
        let text = reply.body.as_str().unwrap();
        assert_eq!(text.lines().unique().count(), 1 + rows, "{list}");
        assert!(text.lines().skip(1).all(|line| line.contains("=team,")), "{list}");
        assert!(!text.split([',', '\n']).any(|cell| cell.starts_with(['=', '@'])), "{list}");
    }
    assert_eq!(world.call("GET", "/who-can?resource=nothing&format=csv", ()).await.status, 404);
}
