use std::io::{self, Read as _};
use std::process::Stdio;

use insta::assert_snapshot;
use serde_json::json;

use crate::desk::{Desk, LAB_2};
use crate::estates::{iam_dump, jobs};

#[test]
fn each_scan_gets_a_receipt() {
    assert_snapshot!(Desk::new().run(&["ingest", LAB_2]).exits(0).screen());
}

#[test]
fn a_cut_or_padded_file_names_the_place_and_nothing_is_sent() {
    let whole = serde_json::to_string_pretty(&jobs("s2", 2, &["deploy"])).unwrap();
    let compact = jobs("s2", 2, &["deploy"]).to_string();
    let dump = iam_dump().to_string();
    for (content, place) in [
        (whole.lines().take(9).collect::<Vec<_>>().join("\n"), "line 9 column".to_owned()),
        (format!("{whole}\njunk"), format!("line {} column 1", whole.lines().count() + 1)),
        (format!("{compact}\njunk"), "line 2 column 1".to_owned()),
        (format!("{compact}\n{compact}\njunk"), "bad.json:3".to_owned()),
        (dump[..100].to_owned(), "line 1 column 100".to_owned()),
    ] {
        let desk = Desk::new();
        desk.write("good.json", jobs("s1", 1, &["deploy"]).to_string());
        desk.write("bad.json", content);
        desk.run(&["ingest", "good.json", "bad.json"]).exits(2).complains("bad.json").complains(&place);
        assert!(!desk.path(".selvage").exists());
    }
}

#[test]
fn files_saved_by_powershell_give_what_clean_ones_do() {
    let encodings: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    let outcomes = encodings.map(|encode| {
        let desk = Desk::new();
        desk.write("in/a.json", encode(&format!("{:#}\n", jobs("s1", 1, &["déployer"]))));
        desk.write(
            "in/b.jsonl",
            encode(&format!("{}\n{}\n", jobs("s2", 2, &["déployer"]), jobs("s3", 3, &["déployer", "构建"]))),
        );
        desk.write("in/iam.json", encode(&format!("{:#}\n", iam_dump())));
        assert_eq!(desk.items(&["ingest", "in"]).len(), 4);
        desk.run(&["entities"]).exits(0).prints("构建").prints("exporter").stdout + &desk.run(&["paths"]).stdout
    });
    assert!(outcomes.iter().all(|outcome| *outcome == outcomes[0]));
}

#[test]
fn what_convert_prints_can_be_ingested() {
    let desk = Desk::new();
    desk.write("iam.json", iam_dump().to_string());
    let converted = desk.run(&["convert", "iam.json", LAB_2]).exits(0).complains("converted").stdout;
    assert!(!desk.path(".selvage").exists());
    assert_eq!(converted.lines().count(), 6);

    desk.pipe(&converted, &["validate", "-"]).exits(0);
    desk.pipe(&converted, &["ingest", "-"]).exits(0);
    assert_eq!(desk.items(&["syncs"]).len(), 6);
    desk.pipe(&converted, &["ingest", "-"]).exits(0).prints("nothing changed now");
}

#[test]
fn a_long_pipe_is_read_whole_and_a_bad_one_only_to_its_fault() {
    let desk = Desk::new();
    let padded = format!("{{\n{}{}", " ".repeat(1_100_000), &iam_dump().to_string()[1..]);
    desk.pipe(padded, &["ingest", "-"]).exits(0);
    desk.run(&["entities"]).prints("exporter");

    let mut child = desk.command(&["ingest", "-"]).stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut endless = br#"{"RoleDetailList": ["#.chain(io::repeat(0)).take(64 << 20);
    assert!(io::copy(&mut endless, child.stdin.as_mut().unwrap()).is_err(), "the pipe was read to its end");
    assert_eq!(child.wait().unwrap().code(), Some(2));
}

#[test]
fn a_folder_is_sent_oldest_first_and_says_what_it_left_out() {
    let desk = Desk::new();
    desk.write("in/10.json", jobs("later", 10, &["deploy", "build"]).to_string());
    desk.write("in/9.json", jobs("earlier", 9, &["deploy"]).to_string());
    desk.write("in/notes.txt", "not a scan");
    let syncs = desk.run(&["ingest", "in", "--json"]).exits(0).complains("notes.txt").json();
    assert_eq!([&syncs["items"][0]["sync_id"], &syncs["items"][1]["sync_id"]], ["earlier", "later"]);
}

#[test]
fn every_problem_in_every_file_is_listed() {
    let desk = Desk::new();
    let mut scan = jobs("s1", 1, &["deploy"]);
    scan["scanscope"] = json!({});
    scan["edges"][0]["targetNodeId"] = json!("nowhere");
    desk.write("typos.json", scan.to_string());
    desk.write("one.json", jobs("twice", 1, &["deploy"]).to_string());
    desk.write("two.json", jobs("twice", 1, &["build"]).to_string());

    assert_snapshot!(desk.run(&["ingest", "."]).exits(2).screen());
    let verdicts = desk.run(&["validate", "one.json", "typos.json", "--json"]).exits(2).json();
    assert_eq!([&verdicts["items"][0]["valid"], &verdicts["items"][1]["valid"]], [true, false]);
    desk.run(&["ingest", "absent.json"]).exits(2).complains("cannot read absent.json");
}

#[test]
fn the_next_ingest_does_not_wait_for_the_lease_of_one_that_was_killed() {
    // With a lease of a day, only a takeover lets the second ingest end.
    let desk = Desk::new().with("SELVAGE_LEASE_MS", "86400000").with("SELVAGE_WAIT_MS", "120000");
    let names: Vec<_> = (0..3000).map(|index| format!("job-{index}")).collect();
    desk.write("large.json", jobs("large", 1, &Vec::from_iter(names.iter().map(String::as_str))).to_string());
    desk.run(&["keys", "create", "--role", "read"]).exits(0);

    let mut killed = desk.command(&["ingest", "large.json"]).spawn().unwrap();
    while desk.items(&["jobs", "list"]).iter().all(|job| job["status"] != "running") {
        assert!(killed.try_wait().unwrap().is_none(), "the ingest ended before it could be killed");
    }
    killed.kill().and_then(|()| killed.wait()).unwrap();

    desk.run(&["ingest", "large.json"]).exits(0).prints("3000");
    assert!(desk.items(&["jobs", "list"]).is_empty());
}
