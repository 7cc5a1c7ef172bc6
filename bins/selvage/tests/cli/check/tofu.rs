//! Plans that OpenTofu makes, offline and against moto on loopback, with dummy credentials.

use std::collections::BTreeSet;
use std::io::{BufRead as _, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use super::{changing, list, text, titled};
use crate::desk::{Desk, Run, tools};

const SECRET: &str = "hunter2";
const PROFILES: &str =
    "[default]\n[profile prod]\nrole_arn = arn:aws:iam::444455556666:role/deploy\ncredential_source = Environment\n";

struct Project {
    desk: Desk,
    tofu: PathBuf,
}

struct Moto(Child);

impl Project {
    fn open(name: &str, desk: Desk) -> Option<Self> {
        let programs = tools("SELVAGE_TEST_OPENTOFU")?;
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/terraform").join(name);
        for entry in
            walkdir::WalkDir::new(&source).into_iter().map(Result::unwrap).filter(|it| it.file_type().is_file())
        {
            desk.write(
                entry.path().strip_prefix(&source).unwrap().to_str().unwrap(),
                std::fs::read(entry.path()).unwrap(),
            );
        }
        let home = desk.path("").display().to_string();
        let settings = [
            ("HOME", home.as_str()),
            ("AWS_ACCESS_KEY_ID", "testing"),
            ("AWS_SECRET_ACCESS_KEY", "testing"),
            ("AWS_DEFAULT_REGION", "us-east-1"),
            ("AWS_EC2_METADATA_DISABLED", "true"),
            ("AWS_MAX_ATTEMPTS", "1"),
        ];
        let desk = settings.into_iter().fold(desk, |desk, (name, value)| desk.with(name, value));
        let project = Self { desk, tofu: programs.join("tofu") };
        project.run(&["init", "-plugin-dir", programs.join("../plugins").to_str().unwrap()]);
        Some(project)
    }

    #[track_caller]
    fn run(&self, args: &[&str]) -> String {
        Run::from(self.desk.program(&self.tofu).args(args).output().unwrap()).exits(0).stdout
    }

    /// Leaves it in `plan.json`.
    fn plan(&self, args: &[&str]) {
        self.run(&[&["plan", "-input=false", "-out", "plan.tfplan"], args].concat());
        self.desk.write("plan.json", self.run(&["show", "-json", "plan.tfplan"]));
    }
}

impl Moto {
    /// With a desk whose every call to AWS goes to it.
    fn start() -> Option<(Self, Desk)> {
        let programs = tools("SELVAGE_TEST_AWS_TOOLS")?;
        let desk = Desk::new().with("PATH", &format!("{}:/usr/bin:/bin", programs.display()));
        let mut command = desk.program(programs.join("moto_server"));
        let mut server = command.args(["--host", "127.0.0.1", "--port", "0"]).stdout(Stdio::null()).spawn().unwrap();
        let mut log = BufReader::new(server.stderr.take().unwrap()).lines().map_while(Result::ok);
        let url = log.find_map(|line| Some(line.split_once("Running on ")?.1.trim().to_owned())).unwrap();
        std::thread::spawn(move || log.for_each(drop));
        desk.write(".aws/config", PROFILES);
        // S3 Control puts the account before the host's name. With moto as the proxy, that name is never looked up.
        let desk = desk.with("AWS_ENDPOINT_URL", &url).with("AWS_ENDPOINT_URL_S3_CONTROL", "http://s3-control.invalid");
        Some((Self(server), desk.with("HTTP_PROXY", &url).with("NO_PROXY", "127.0.0.1")))
    }
}

impl Drop for Moto {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[test]
fn what_is_predicted_is_what_happens() {
    let Some((_moto, desk)) = Moto::start() else { return };
    let Some(project) = Project::open("gate", desk) else { return };
    let desk = &project.desk;
    let apply = || {
        project.run(&["apply", "plan.tfplan"]);
        desk.run(&["collect", "aws"]).exits(0);
        desk.run(&["collect", "aws", "--profile", "prod"]).exits(0);
    };
    let ids = |items: &mut dyn Iterator<Item = &Value>| -> BTreeSet<_> {
        items.map(|it| format!("{} {} {}", it["id"], it["severity"], it["title"])).collect()
    };
    let open = || ids(&mut desk.items(&["findings"]).iter());
    desk.run(&["settings", "set", "safety", "minimum_count=10"]).exits(0);
    project.plan(&["-var", "stage=1"]);
    apply();
    desk.run(&["settings", "set", "finding", r#"restricted_patterns=["arn:aws:s3:::payroll*"]"#]).exits(0);
    desk.run(&["assertions", "add", "no-dev", "--from", "account:123456789012", "--to", "sensitivity:restricted"])
        .exits(0);

    project.plan(&["-var", "stage=2"]);
    desk.run(&["check", "plan.json", "--fail-on", "low", "--fail-on-unchecked"])
        .exits(0)
        .prints("It would open no finding.");

    project.plan(&["-var", "stage=3"]);
    let attachment = r#"module.worker["export"].aws_iam_role_policy_attachment.this["hop"]"#;
    let route = "export (123456789012) → export-role → payroll-reader (444455556666) → payroll";
    desk.run(&["check", "plan.json"]).exits(3).prints(attachment).prints(route).prints("against the assertion no-dev");
    let (report, before) = (desk.run(&["check", "plan.json", "--json"]).json(), open());
    let causes = ["aws_iam_policy.hop[0]", "aws_iam_role.reader[0]", "aws_iam_role_policy.reader[0]", attachment];
    assert_eq!((&titled(&report, "export can reach")["causes"], &report["not_checked"]), (&json!(causes), &json!([])));
    apply();
    assert_eq!(&open() - &before, ids(&mut changing(&report, "opened")));

    project.plan(&["-var", "stage=4"]);
    let (report, before) = (desk.run(&["check", "plan.json", "--json"]).exits(0).json(), open());
    apply();
    // What a scan lacks is only stale until someone confirms it.
    desk.run(&["confirm-removal", "resize-role"]).exits(0);
    let closed = ids(&mut changing(&report, "closed"));
    assert!(closed.len() >= 2 && &before - &open() == closed, "{closed:#?}\n{:#?}", open());
}

#[test]
fn references_are_followed_through_modules_counts_and_keys() {
    let Some(project) = Project::open("offline", Desk::new()) else { return };
    let desk = &project.desk;
    project.plan(&[]);
    desk.run(&["check", "plan.tfplan"]).exits(2).complains("terraform show -json");
    desk.run(&["ingest", "plan.json"]).exits(2).complains("selvage check");
    desk.run(&["check", "plan.json", "--fail-on-unchecked"]).exits(3).prints("pass --instance ACCOUNT");

    let report = desk.run(&["check", "plan.json", "--instance", "111122223333", "--json"]).exits(3).json();
    let reading = list(&report["items"]).filter(|it| it["finding_type"] == "reachable_sensitive_domain");
    // Anyone may call the function, so all the others read through that.
    let direct = reading.filter(|it| list(&it["route_names"]).skip(1).all(|name| name != "lookup"));
    let readers: BTreeSet<_> = direct.map(|it| text(&it["route_names"][0]).split(" (1111").next().unwrap()).collect();
    assert_eq!(
        Vec::from_iter(readers),
        ["anyone", "claims-1 (task definition)", "claims-task-1 (ECS tasks)", "lookup", "ops"]
    );
    let causes = Vec::from_iter(list(&titled(&report, "helper can reach")["causes"]).map(text));
    assert!(
        causes.contains(&r#"module.team["claims"].aws_iam_policy.read"#)
            && causes.iter().all(|it| !it.contains("logos"))
    );
    assert!(
        list(&titled(&report, "anyone can reach arn:aws:s3:::logos")["causes"])
            .any(|it| it == "aws_s3_bucket_policy.logos")
    );
    titled(&report, "ops can administer");
    let unchecked = Value::from_iter(list(&report["not_checked"]).map(|it| it["address"].clone()));
    assert_eq!(unchecked, json!(["aws_iam_role_policy.hidden", "aws_kms_grant.agent"]));
    assert!(!report.to_string().contains(SECRET) && !desk.path(".selvage").exists());

    let sent = super::plans::sent_by(desk, &["check", "plan.json", "--instance", "111122223333"]);
    assert!(sent.contains("claims-task-1") && !sent.contains(SECRET));
}
