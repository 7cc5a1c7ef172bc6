//! The status of a path, from the histories of its halves.

use selvage_domain::{Revision, Time};
use selvage_path_materializer::{Ending, Moment, Overlap, PathId, Spans};

use crate::sketch::id;

/// Events such as `open@1`, `end@2`, `hold@2` and `release@3`. Each is caused by a sync named `half`.
fn spans(half: &str, events: &str) -> Spans {
    let mut spans = Spans::default();
    for (event, revision) in events.split(' ').filter_map(|event| event.split_once('@')) {
        let revision = Revision(revision.parse().unwrap_or_default());
        let moment = Moment { revision, at: Time::EPOCH, stitch_run_id: String::new(), sync_id: half.parse().ok() };
        match event {
            "open" => spans.open(moment),
            "release" => spans.release(),
            _ => spans.end(Ending { moment, held: event == "hold" }),
        }
    }
    spans
}

fn status(route: &str, grant: &str) -> String {
    let (route, grant) = (spans("route", route), spans("grant", grant));
    let Some(overlap) = Overlap::of(&route, &grant) else { return "no path".to_owned() };
    let blamed = overlap.ending.and_then(|ending| ending.moment.sync_id.as_ref());
    format!("{}{}", overlap.status(false), blamed.map(|sync_id| format!(" by {sync_id}")).unwrap_or_default())
}

#[test]
fn a_half_that_ended_never_pairs_with_one_that_came_later() {
    assert_eq!(status("open@1 end@2", "open@2"), "no path");
    assert_eq!(status("open@3", "open@1 hold@2"), "no path");
}

#[test]
fn the_ending_that_closed_the_overlap_gives_the_status() {
    assert_eq!(status("open@1 hold@2", "open@1 end@3"), "removal_held by route");
    assert_eq!(status("open@1 hold@3", "open@1 end@2"), "removed by grant");
    assert_eq!(status("open@1 hold@2 release@3", "open@1"), "removed by route");
}

#[test]
fn in_one_run_a_real_removal_outweighs_a_held_one() {
    assert_eq!(status("open@1 end@2", "open@1 hold@2"), "removed by route");
    assert_eq!(status("open@1 hold@2", "open@1 end@2"), "removed by grant");
}

#[test]
fn a_half_that_returns_brings_its_paths_back() {
    assert_eq!(status("open@1 end@2 open@3", "open@1"), "active");
    assert_eq!(status("open@1 end@2 open@4", "open@1 end@3"), "removed by route");
    assert_eq!(status("open@1 hold@2 open@4", "open@1 hold@3"), "removal_held by grant");
}

#[test]
fn a_flapping_half_keeps_a_bounded_history() {
    let flaps = |range: std::ops::Range<u32>| range.map(|n| format!("open@{n}0 end@{n}5 ")).collect::<String>();
    assert_eq!(spans("route", &flaps(1..100)), spans("route", &flaps(90..100)));
}

#[test]
fn a_path_id_reads_back_from_its_text() {
    let path = PathId { workload_id: id("w"), holder_id: id("h"), destination_id: id("d") };
    assert_eq!(path.to_string().parse(), Ok(path));
    assert!(id("w").to_string().parse::<PathId>().is_err());
}
