//! The signed record, from the store to an auditor's empty folder.

use std::fs;

use selvage_storage_mongo::testing::fresh_database_uri;

use crate::desk::Desk;
use crate::estates::jobs;

const ALL: [&str; 6] = ["a", "b", "c", "d", "e", "f"];

/// A held scan, its approval, a rollback of that, and a removal by the timer.
fn make_history(desk: &Desk) {
    desk.ingest(&jobs("s1", 1, &ALL)).exits(0);
    desk.ingest(&jobs("s2", 2, &ALL[..2])).exits(3);
    desk.run(&["syncs", "approve", "s2", "--reason", "retired"]).exits(0);
    desk.run(&["syncs", "rollback", "s2"]).exits(0);
    desk.ingest(&jobs("s3", 3, &ALL[..5])).exits(0);
    desk.run(&["settings", "set", "safety", "grace_hours.workload=0"]).exits(0);
    let timer = desk.run(&["api", "GET", "/manifests?kind=timer&limit=1"]).exits(0).json();
    assert_eq!(timer["items"][0]["manifest"]["totals"]["entities"], 1);
    assert_eq!(desk.items(&["entities", "--status", "removed"]).len(), 1);
}

/// An auditor's folder, with nothing in it but an export and the public key.
fn hand_over(exporter: &Desk, key_holder: &Desk, period: &[&str]) -> Desk {
    let auditor = Desk::new();
    exporter.run(&[&["audit", "export", auditor.path("record").to_str().unwrap()], period].concat()).exits(0);
    auditor.write("key.pem", key_holder.run(&["audit", "keys", "public"]).exits(0).stdout);
    auditor
}

fn verifies_in_an_empty_folder(desk: &Desk) {
    make_history(desk);
    let head = desk.run(&["audit", "head"]).exits(0).stdout;
    for period in [&[][..], &["--from", "5"]] {
        let auditor = hand_over(desk, desk, period);
        let verify = ["audit", "verify", "record", "--key", "key.pem", "--head", head.trim()];
        assert_eq!(auditor.run(&verify).exits(0).prints("The record verifies.").prints("2 review").stderr, "");
        assert!(!auditor.path(".selvage").exists());

        fs::remove_file(auditor.path("record/manifests/000000000006.json")).unwrap();
        auditor.run(&verify).exits(1).prints("does not verify. manifests/000000000006.json: it is in the index");
    }
}

#[test]
fn a_history_from_the_embedded_store_verifies_in_an_empty_folder() {
    let desk = Desk::new();
    verifies_in_an_empty_folder(&desk);
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt as _;
        assert_eq!(fs::metadata(desk.path(".selvage/signing-key.pem")).unwrap().permissions().mode() & 0o777, 0o600);
    }
}

#[test]
fn a_history_from_mongodb_verifies_in_an_empty_folder() {
    let Some(uri) = fresh_database_uri() else { return };
    let desk = Desk::new().with("SELVAGE_STORE", &uri);
    let desk = desk.with("SELVAGE_SIGNING_KEY", "signing.pem");
    desk.ingest(&jobs("s0", 0, &ALL)).exits(2).complains("cannot read a key from signing.pem");
    desk.run(&["audit", "keys", "add"]).exits(0);
    verifies_in_an_empty_folder(&desk);

    let keyless = Desk::new().with("SELVAGE_STORE", &uri).with("SELVAGE_TENANT", "keyless");
    keyless.ingest(&jobs("s1", 1, &ALL)).exits(0);
    keyless.run(&["audit", "export", "record"]).exits(0).complains("the export is unsigned");
    keyless.run(&["audit", "verify", "record"]).exits(0).prints("but it is unsigned");
}

#[test]
fn a_server_exports_and_archives_the_same_record() {
    let desk = Desk::with_lab_2();
    let server = desk.serve();
    let admin = desk.client_of(&server, "admin");
    admin.ingest(&jobs("s1", 1, &ALL)).exits(0);
    let auditor = hand_over(&admin, &desk, &[]);
    auditor.run(&["audit", "verify", "record", "--key", "key.pem"]).exits(0).complains("without --head");

    admin.run(&["audit", "archive", "archive"]).exits(0);
    admin.run(&["audit", "archive", "archive"]).exits(0).prints("Copied 0 manifests");
    let first = "manifests/000000000001.json";
    assert_eq!(
        fs::read(admin.path("archive/default").join(first)).unwrap(),
        fs::read(auditor.path("record").join(first)).unwrap()
    );
    admin.run(&["audit", "export", "archive"]).exits(2).complains("is not empty");
    desk.client_of(&server, "read").run(&["audit", "export", "record"]).exits(1).complains("admin");
}

#[test]
fn the_old_key_vouches_for_the_record_after_a_rotation() {
    let desk = Desk::new();
    desk.ingest(&jobs("s1", 1, &ALL)).exits(0);
    let old = desk.items(&["audit", "keys", "list"])[0]["key_id"].as_str().unwrap().to_owned();
    desk.run(&["audit", "keys", "retire", &old]).exits(2).complains("is the only key");
    desk.run(&["audit", "keys", "add"]).exits(0);
    desk.run(&["stitch"]).exits(0);
    desk.run(&["audit", "keys", "retire", &old]).exits(0);
    desk.ingest(&jobs("s2", 2, &ALL)).exits(0);

    let auditor = hand_over(&desk, &desk, &[]);
    auditor.run(&["audit", "verify", "record", "--key", &old]).exits(0);
    auditor.run(&["audit", "verify", "record", "--key", "key.pem"]).exits(0);
    auditor.run(&["audit", "verify", "record", "--key", &"0".repeat(32)]).exits(1).prints("not a key that you gave");
}

#[test]
fn ingest_signs_for_a_connector_that_has_a_key() {
    let desk = Desk::new();
    desk.run(&["audit", "keys", "add", "--signing-key", "ci.pem"]).exits(0);
    desk.write("ci.pub", desk.run(&["audit", "keys", "public", "--signing-key", "ci.pem"]).stdout);
    desk.run(&["connector-keys", "register", "ci", "ci.pem"]).exits(2).complains("expected an Ed25519 public key");
    desk.run(&["connector-keys", "register", "ci", "ci.pub"]).exits(0).prints("refused");

    let server = desk.serve();
    for (sender, minute) in [(&desk, 1), (&desk.client_of(&server, "ingest"), 2)] {
        sender.write("scan.json", jobs(&format!("s{minute}"), minute, &ALL).to_string());
        sender.run(&["ingest", "scan.json"]).exits(1).complains("ci must sign its scans");
        sender.run(&["ingest", "scan.json", "--sign-with", desk.path("ci.pem").to_str().unwrap()]).exits(0);
    }
    let id = desk.items(&["connector-keys", "list"])[0]["keys"][0]["key_id"].as_str().unwrap().to_owned();
    desk.run(&["connector-keys", "revoke", "ci", &id, "--allow-unsigned"]).exits(0).prints("accepted");
    let report = hand_over(&desk, &desk, &[]).run(&["audit", "verify", "record", "--json"]).exits(0).json();
    assert_eq!(report["signed_scans"], 2);
}
