//! Headless Chromium, driven as a person would: by what links and buttons say.

use std::process::Stdio;
use std::time::Duration;

use fantoccini::{Client, ClientBuilder, Locator};
use hyper_util::client::legacy::connect::HttpConnector;
use selvage_pipeline::Role;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt as _, BufReader};
use tokio::process::{Child, Command};
use tokio::time::{sleep, timeout};

use super::site::Site;

/// Only there so that a broken page fails instead of hanging.
const PATIENCE: Duration = Duration::from_secs(180);
const FLAGS: [&str; 10] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    // Over a pipe, the browser ends when its driver is killed, so a failed test leaves none behind.
    "--remote-debugging-pipe",
];

pub(super) struct Browser {
    client: Client,
    _driver: Child,
    _profile: TempDir,
}

impl Browser {
    /// `None`, and a note, when Chromium is not installed.
    pub(super) async fn start() -> Option<Self> {
        let chromium =
            ["chromium", "chromium-browser", "google-chrome"].iter().find_map(|name| which::which(name).ok());
        let Some((chromium, driver)) = chromium.zip(which::which("chromedriver").ok()) else {
            assert!(
                std::env::var_os("CI").is_none(),
                "CI may not skip a browser test: install chromium and chromedriver"
            );
            let test = std::thread::current().name().unwrap_or_default().to_owned();
            // The test runner would swallow what `eprintln!` writes.
            let note = format!("SKIPPED {test}: chromium and chromedriver are not on the PATH\n");
            std::io::Write::write_all(&mut std::io::stderr(), note.as_bytes()).unwrap();
            return None;
        };
        let profile = TempDir::new().unwrap();
        let mut driver = Command::new(driver);
        driver.arg("--port=0").env("TMPDIR", profile.path()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut driver = driver.kill_on_drop(true).spawn().unwrap();
        let url = format!("http://127.0.0.1:{}", timeout(PATIENCE, port_of(&mut driver)).await.unwrap());

        let mut flags = [&FLAGS[..], &["--window-size=1360,900"]].concat();
        flags.extend(is_root(&profile).then_some("--no-sandbox"));
        let options = [
            ("goog:chromeOptions".to_owned(), json!({"binary": chromium, "args": flags})),
            // It can reach only loopback, where a test may serve a certificate of its own making.
            ("acceptInsecureCerts".to_owned(), json!(true)),
        ];
        let client =
            ClientBuilder::new(HttpConnector::new()).capabilities(options.into_iter().collect()).connect(&url).await;
        Some(Self { client: client.unwrap(), _driver: driver, _profile: profile })
    }

    /// Signed in as an admin, through the form.
    pub(super) async fn on(site: &Site) -> Option<Self> {
        let browser = Self::start().await?;
        browser.open(&site.origin).await;
        browser.fill("key", &site.key(Role::Admin).await.key).await;
        browser.choose("Sign in").await;
        Some(browser)
    }

    pub(super) async fn open(&self, url: &str) {
        self.client.goto(url).await.unwrap();
    }

    /// Types into the field of this name. For a file field, the text is the files' paths, one on each line.
    pub(super) async fn fill(&self, field: &str, text: &str) {
        let field = self.client.find(Locator::Css(&format!("[name={field}]"))).await.unwrap();
        field.send_keys(text).await.unwrap();
    }

    /// Uses the search box, with the Enter key.
    pub(super) async fn search(&self, text: &str) {
        self.leaving(self.fill("q", &format!("{text}\u{e007}"))).await;
    }

    /// Clicks the first link or button that says this, and waits for the next page.
    pub(super) async fn choose(&self, words: &str) {
        self.follow(&format!("(//a | //button)[normalize-space(text()) = '{words}' or normalize-space() = '{words}']"))
            .await;
    }

    pub(super) async fn follow(&self, xpath: &str) {
        let Ok(element) = self.client.find(Locator::XPath(xpath)).await else {
            panic!("no {xpath} in {}", self.text("body").await)
        };
        self.leaving(async { element.click().await.unwrap() }).await;
    }

    pub(super) async fn click(&self, css: &str) {
        self.client.find(Locator::Css(css)).await.unwrap().click().await.unwrap();
    }

    /// What a person would read there.
    pub(super) async fn text(&self, css: &str) -> String {
        self.client.find(Locator::Css(css)).await.unwrap().text().await.unwrap()
    }

    pub(super) async fn assert_shows(&self, words: &str) {
        let text = self.text("main").await;
        assert!(text.contains(words), "no `{words}` in:\n{text}");
    }

    /// The driver's scripts are not bound by the page's policy.
    pub(super) async fn evaluate(&self, expression: &str) -> Value {
        self.client.execute(&format!("return {expression}"), Vec::new()).await.unwrap()
    }

    /// Whether it would send the cookie only over HTTPS.
    pub(super) async fn keeps_securely(&self, cookie: &str) -> bool {
        self.client.get_named_cookie(cookie).await.unwrap().secure() == Some(true)
    }

    pub(super) async fn close(self) {
        self.client.close().await.unwrap();
    }

    async fn leaving(&self, action: impl Future<Output = ()>) {
        self.evaluate("window.isOldPage = true").await;
        action.await;
        let check = "return !window.isOldPage && document.readyState === 'complete'";
        let arrived = async {
            while !self.client.execute(check, Vec::new()).await.is_ok_and(|it| it == true) {
                sleep(Duration::from_millis(25)).await;
            }
        };
        timeout(PATIENCE, arrived).await.unwrap();
    }
}

async fn port_of(driver: &mut Child) -> u16 {
    let mut lines = BufReader::new(driver.stdout.as_mut().unwrap()).lines();
    loop {
        let line = lines.next_line().await.unwrap().unwrap();
        if let Some((_, port)) = line.split_once("started successfully on port ") {
            return port.trim_end_matches('.').parse().unwrap();
        }
    }
}

/// Chromium refuses to start its sandbox as root. Whoever owns a folder that was just made is who we are.
#[cfg(unix)]
fn is_root(own_folder: &TempDir) -> bool {
    std::os::unix::fs::MetadataExt::uid(&own_folder.path().metadata().unwrap()) == 0
}

#[cfg(not(unix))]
fn is_root(_: &TempDir) -> bool {
    false
}
