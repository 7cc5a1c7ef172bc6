use serde_json::json;

use crate::desk::Desk;
use crate::estates::jobs;

const HOSTILE: &str = "job\u{1b}[2J\u{9b}31m\r\nselvage purge\u{202e}gpj\u{2066}\u{7}";

#[test]
fn names_cannot_drive_the_terminal() {
    let desk = Desk::new();
    let mut scan = jobs("s1", 1, &[HOSTILE]);
    scan["nodes"][1]["properties"] = json!({"actions": [HOSTILE], HOSTILE: HOSTILE, "subtype": HOSTILE});
    desk.write("scan.json", scan.to_string());
    scan[HOSTILE] = json!(1);
    desk.write("bad.json", scan.to_string());
    desk.run(&["ingest", "scan.json"]).exits(0);

    for command in [
        &["paths"][..],
        &["paths", "--grouped"],
        &["reach", HOSTILE],
        &["who-can", "bucket"],
        &["explain", "read"],
        &["explain", HOSTILE, "bucket"],
        &["entities"],
        &["changes"],
        &["syncs", "show", "s1"],
        &["convert", "scan.json"],
        &["validate", "bad.json"],
        &["api", "GET", "/entities"],
    ] {
        for format in [&[][..], &["--json"]] {
            let run = desk.run(&[command, format].concat());
            let screen = run.screen();
            assert!(screen.contains("gpj"), "{command:?} shows the name:\n{screen}");
            assert!(
                !screen.contains(['\u{1b}', '\u{9b}', '\r', '\u{202e}', '\u{2066}', '\u{7}']),
                "{command:?}: {screen:?}"
            );
            assert!(run.suggestions().iter().all(|line| !line.starts_with("selvage purge")), "{command:?}");
        }
    }
    assert_eq!(desk.items(&["entities", "--type", "workload"])[0]["source_id"], HOSTILE);
}

#[cfg(unix)]
#[test]
fn a_suggested_command_takes_any_id_as_text() {
    for sync_id in ["it's $(echo run > ran) `x`; a/b?c#d", "--help", "right\u{202e}to 'left\\"] {
        let desk = Desk::new().with("SELVAGE_TENANT", "-a b");
        desk.ingest(&jobs("s1", 1, &["build", "deploy"])).exits(0);
        let held = desk.ingest(&jobs(sync_id, 2, &[])).exits(3);
        desk.paste(&held.suggestion("syncs approve")).exits(0).prints("Approved");
        assert!(!desk.path("ran").exists());
    }
}

#[test]
fn a_closed_pipe_is_no_error_and_stops_no_work() {
    let desk = Desk::new();
    desk.write("scans.jsonl", format!("{}\n{}\n", jobs("s1", 1, &["build"]), jobs("s2", 2, &["build", "deploy"])));
    for command in [&["ingest", "scans.jsonl"][..], &["paths"], &["paths", "--json"], &["completions", "bash"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = desk.command(command).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), output.stderr.as_slice()), (Some(0), &[][..]), "{command:?}");
    }
    assert_eq!(desk.items(&["syncs"]).len(), 2);
}

#[test]
fn colour_adds_nothing_but_colour() {
    let desk = Desk::with_lab_2();
    let plain = desk.run(&["paths", "--grouped"]).stdout;
    let coloured = desk.with("CLICOLOR_FORCE", "1").run(&["paths", "--grouped"]).stdout;
    assert!(coloured.contains('\u{1b}') && !plain.contains('\u{1b}'));
    assert_eq!(console::strip_ansi_codes(&coloured), plain);
}

#[test]
fn secrets_are_never_printed() {
    let desk =
        Desk::new().with("SELVAGE_API_KEY", "hunter2").with("SELVAGE_STORE", "mongodb://app:hunter2@127.0.0.1:x/db");
    desk.write("other.json", "{}");
    let hint = desk.run(&["validate", "other.json"]).exits(2).complains(r#"--store "$SELVAGE_STORE""#);
    let bad_server = desk.run(&["status", "--server", "http://app:hunter2@127.0.0.1"]).exits(2);
    for run in [hint, bad_server, desk.run(&["--help"]).exits(0), desk.run(&["status"]).exits(1)] {
        assert!(!run.screen().contains("hunter2"), "{}", run.screen());
    }
}
