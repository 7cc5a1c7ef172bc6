//! The real `aws` CLI against moto, on loopback, with dummy credentials.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use selvage_connectors::collect::{AwsSource, CollectError, aws};
use serde_json::{Value, json};

use crate::estate::{Estate, SECRET, fixture_json, now};
use crate::stand_in::{Call, StandIn, reply};

/// A folder with `aws` and `moto_server`. `cargo xtask test` installs them and sets it.
const TOOLS_VARIABLE: &str = "SELVAGE_TEST_AWS_TOOLS";

struct Moto {
    server: Child,
    source: AwsSource,
    _home: tempfile::TempDir,
}

impl Moto {
    fn start() -> Option<Self> {
        let Some(tools) = std::env::var_os(TOOLS_VARIABLE).map(PathBuf::from) else {
            assert!(std::env::var_os("CI").is_none(), "{TOOLS_VARIABLE} is not set, and CI may not skip this test");
            eprintln!("SKIPPED live collection from AWS: {TOOLS_VARIABLE} is not set");
            return None;
        };
        let home = tempfile::tempdir().unwrap();
        let mut environment = Vec::from(
            [
                ("HOME", home.path().to_str().unwrap()),
                ("PATH", &format!("{}:/usr/bin:/bin", tools.display())),
                ("AWS_ACCESS_KEY_ID", "testing"),
                ("AWS_SECRET_ACCESS_KEY", SECRET),
                ("AWS_DEFAULT_REGION", "us-east-1"),
                ("AWS_EC2_METADATA_DISABLED", "true"),
                ("AWS_MAX_ATTEMPTS", "1"),
            ]
            .map(|(name, value)| (name.to_owned(), value.to_owned())),
        );
        let mut command = Command::new(tools.join("moto_server"));
        command.args(["--host", "127.0.0.1", "--port", "0"]).env_clear().envs(environment.clone());
        let mut server = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut log = BufReader::new(server.stderr.take().unwrap()).lines().map_while(Result::ok);
        let url = log.find_map(|line| Some(line.split_once("Running on ")?.1.trim().to_owned())).unwrap();
        // The server stops when nobody reads its log.
        std::thread::spawn(move || log.for_each(drop));

        environment.push(("AWS_ENDPOINT_URL".into(), url));
        let mut source = AwsSource::default();
        (source.program, source.environment) = (tools.join("aws"), Some(environment));
        Some(Self { server, source, _home: home })
    }

    fn run(&self, operation: &str, input: Value) -> Value {
        let mut command = Command::new(&self.source.program);
        command.env_clear().envs(self.source.environment.clone().unwrap()).args(operation.split(' '));
        let output = command.arg("--cli-input-json").arg(input.to_string()).output().unwrap();
        assert!(output.status.success(), "{operation}: {}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice(&output.stdout).unwrap_or_default()
    }

    /// A function and an Identity Center user, who can both read one bucket.
    fn fill(&self) {
        let policy = |statement| json!({"Version": "2012-10-17", "Statement": [statement]}).to_string();
        let trust = policy(
            json!({"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "lambda.amazonaws.com"}}),
        );
        let read = policy(json!({"Effect": "Allow", "Action": "s3:GetObject", "Resource": "arn:aws:s3:::reports/*"}));
        let (name, path) = ("AWSReservedSSO_Reports_0123456789abcdef", "/aws-reserved/sso.amazonaws.com/");
        let role =
            self.run("iam create-role", json!({"RoleName": name, "Path": path, "AssumeRolePolicyDocument": trust}));
        self.run("iam put-role-policy", json!({"RoleName": name, "PolicyName": "read", "PolicyDocument": read}));
        let function = json!({"FunctionName": "export", "Role": role["Role"]["Arn"], "Runtime": "python3.13", "Handler": "a.b",
                              "Code": {"ZipFile": "AAAA"}, "Environment": {"Variables": {"TOKEN": SECRET}}});
        self.run("lambda create-function", function);

        let instance = self.run("sso-admin list-instances", json!({}))["Instances"][0].take();
        let user = json!({"IdentityStoreId": instance["IdentityStoreId"], "UserName": "analyst", "DisplayName": "Analyst",
                          "Name": {"GivenName": "Data", "FamilyName": "Analyst"}});
        let user = self.run("identitystore create-user", user);
        let set = self
            .run("sso-admin create-permission-set", json!({"InstanceArn": instance["InstanceArn"], "Name": "Reports"}));
        let assignment = json!({"InstanceArn": instance["InstanceArn"], "TargetId": "123456789012", "TargetType": "AWS_ACCOUNT",
                                "PermissionSetArn": set["PermissionSet"]["PermissionSetArn"],
                                "PrincipalType": "USER", "PrincipalId": user["UserId"]});
        self.run("sso-admin create-account-assignment", assignment);
        let everywhere = json!({"InstanceArn": instance["InstanceArn"], "TargetType": "ALL_PROVISIONED_ACCOUNTS",
                                "PermissionSetArn": set["PermissionSet"]["PermissionSetArn"]});
        self.run("sso-admin provision-permission-set", everywhere);
    }
}

impl Drop for Moto {
    fn drop(&mut self) {
        self.server.kill().and_then(|()| self.server.wait()).unwrap();
    }
}

/// Moto has no action groups, and forbids nothing.
fn bedrock_and_tags(call: &Call) -> axum::response::Response {
    let body = match call.path.split('/').filter(|segment| !segment.is_empty()).collect::<Vec<_>>()[..] {
        ["agents"] => json!({"agentSummaries": [{"agentId": "HR7K2M9Q4X"}]}),
        ["agents", "HR7K2M9Q4X"] => fixture_json("aws/bedrock-agent.json"),
        [.., "agentversions"] => json!({"agentVersionSummaries": [{"agentVersion": "DRAFT"}]}),
        [.., "DRAFT", "actiongroups"] => json!({"actionGroupSummaries": [{"actionGroupId": "AG5T8W1Z3C"}]}),
        [.., "AG5T8W1Z3C"] => fixture_json("aws/bedrock-action-group.json"),
        _ => return reply(400, &[], json!({"__type": "AccessDeniedException"})),
    };
    reply(200, &[], body)
}

#[tokio::test]
async fn an_account_is_read_through_the_cli_and_a_forbidden_service_narrows_its_scan() {
    let Some(mut moto) = Moto::start() else { return };
    moto.fill();
    let stand_in = StandIn::start(bedrock_and_tags).await;
    for service in ["BEDROCK_AGENT", "RESOURCE_GROUPS_TAGGING_API"] {
        moto.source.environment.as_mut().unwrap().push((format!("AWS_ENDPOINT_URL_{service}"), stand_in.url.clone()));
    }

    let estate = Estate::from_imports([aws(&moto.source, now()).await.unwrap()]).linked();

    assert_eq!(estate.reach("export"), ["arn:aws:s3:::reports/*"]);
    assert_eq!(estate.reach("Analyst"), ["arn:aws:s3:::reports/*"]);
    assert_eq!([estate.mode("aws-123456789012-iam"), estate.mode("aws-123456789012-us-east-1-lambda")], ["full"; 2]);
    assert_eq!(estate.entity("hr-lookups")["enabled"], true);
    assert_eq!([estate.mode("bedrock-agents"), estate.mode("bedrock-action-groups")], ["full"; 2]);
    assert_eq!(estate.mode("tags"), "incremental");
    let errors = estate.scan("tags").scan.scan_scope.errors.clone().unwrap();
    assert!(errors.permission_denied.unwrap()[0].contains("AccessDeniedException"));
}

#[tokio::test]
async fn a_missing_cli_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let mut source = AwsSource::default();
    source.program = folder.path().join("aws");
    let error = aws(&source, now()).await.unwrap_err();
    assert!(matches!(&error, CollectError::SignIn(reason) if reason.contains("Is the AWS CLI installed?")), "{error}");
}
