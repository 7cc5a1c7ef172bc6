//! The console on a loopback port, and a plain HTTP client that holds a session on it.

use reqwest::header::{COOKIE, HeaderMap, LOCATION, SET_COOKIE};
use reqwest::redirect::Policy;
use reqwest::{Client, Method, RequestBuilder, StatusCode};
use selvage_api::ApiOptions;
use selvage_pipeline::{Caller, KeyRequest, NewApiKey, Role};
use tokio::net::TcpListener;

use crate::harness::{Backend, Graph, World, lab2};

pub(super) struct Site {
    pub(super) world: World,
    pub(super) origin: String,
}

#[derive(Clone)]
pub(super) struct Visit {
    pub(super) origin: String,
    pub(super) cookie: String,
    pub(super) csrf: String,
}

#[derive(Debug)]
pub(super) struct Answer {
    pub(super) status: StatusCode,
    pub(super) headers: HeaderMap,
    pub(super) html: String,
}

impl Site {
    pub(super) async fn empty() -> Self {
        Self::of(World::start(Backend::InMemory).await.unwrap()).await
    }

    pub(super) async fn with_lab2() -> Self {
        let site = Self::empty().await;
        for scan in lab2::scans() {
            site.world.send_scan(scan).await;
        }
        site
    }

    /// Five workloads that each reach a resource, and then a scan, `s2`, that lacks them all and is held.
    pub(super) async fn with_held_scan() -> Self {
        let site = Self::empty().await;
        let rest =
            (0..5).fold(Graph::of("c").node("identity", "role"), |graph, n| graph.grant("role", &format!("data-{n}")));
        let whole = (0..5).fold(rest.clone(), |graph, n| graph.workload(&format!("job-{n}"), "role"));
        site.world.send(&whole).await;
        assert_eq!(site.world.send(&rest).await["metrics"]["quarantined"], true);
        site
    }

    pub(super) async fn of(world: World) -> Self {
        let api = selvage_api::router(world.service.clone(), ApiOptions::default());
        let router = selvage_console::router(world.service.clone(), api);
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(async { axum::serve(listener, router).await });
        Self { world, origin }
    }

    pub(super) fn owner(&self) -> Caller {
        Caller::local(self.world.tenant.clone(), "test")
    }

    pub(super) async fn key(&self, role: Role) -> NewApiKey {
        self.world.service.create_key(&self.owner(), KeyRequest::new(role)).await.unwrap()
    }

    pub(super) fn stranger(&self) -> Visit {
        Visit::to(&self.origin)
    }

    pub(super) async fn visit(&self, role: Role) -> Visit {
        self.visit_with(&self.key(role).await.key).await
    }

    pub(super) async fn admin(&self) -> Visit {
        self.visit(Role::Admin).await
    }

    pub(super) async fn visit_with(&self, key: &str) -> Visit {
        self.enter(&self.stranger().post("/sign-in", &[("key", key)]).await).await
    }

    /// Takes the session that a sign-in gave, and reads its forms' token off a page.
    pub(super) async fn enter(&self, signed_in: &Answer) -> Visit {
        self.stranger().enter(signed_in).await
    }
}

impl Visit {
    pub(super) fn to(origin: &str) -> Self {
        Self { origin: origin.to_owned(), cookie: String::new(), csrf: String::new() }
    }

    pub(super) async fn enter(self, signed_in: &Answer) -> Self {
        let visit = Self { cookie: signed_in.header(SET_COOKIE).split(';').next().unwrap().to_owned(), ..self };
        let csrf = visit.page("/alerts").await.values_after("name=\"csrf\" value=\"").next().unwrap();
        Self { csrf, ..visit }
    }

    pub(super) fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let client = Client::builder().no_proxy().tls_certs_only([]).redirect(Policy::none()).build().unwrap();
        client.request(method, format!("{}{path}", self.origin)).header(COOKIE, &self.cookie)
    }

    pub(super) async fn get(&self, path: &str) -> Answer {
        Answer::to(self.request(Method::GET, path)).await
    }

    /// It must be there.
    pub(super) async fn page(&self, path: &str) -> Answer {
        let answer = self.get(path).await;
        assert_eq!(answer.status, StatusCode::OK, "{path}: {}", answer.html);
        answer
    }

    pub(super) fn form(&self, path: &str, fields: &[(&str, &str)]) -> RequestBuilder {
        self.request(Method::POST, path).form(&[&[("csrf", self.csrf.as_str())], fields].concat())
    }

    pub(super) async fn post(&self, path: &str, fields: &[(&str, &str)]) -> Answer {
        Answer::to(self.form(path, fields)).await
    }

    /// Posts a form, and gives the page that it leads to.
    pub(super) async fn submit(&self, path: &str, fields: &[(&str, &str)]) -> Answer {
        self.page(self.post(path, fields).await.leads_to()).await
    }

    pub(super) async fn upload(&self, files: &[(&str, &[u8])]) -> Answer {
        let part = |disposition: String, content: &[u8]| {
            [format!("--edge\r\nContent-Disposition: form-data; {disposition}\r\n\r\n").as_bytes(), content, b"\r\n"]
                .concat()
        };
        let mut body = part("name=\"csrf\"".to_owned(), self.csrf.as_bytes());
        body.extend(files.iter().flat_map(|(name, bytes)| part(format!("name=\"files\"; filename=\"{name}\""), bytes)));
        body.extend(b"--edge--\r\n");
        let request =
            self.request(Method::POST, "/upload").header("content-type", "multipart/form-data; boundary=edge");
        Answer::to(request.body(body)).await
    }

    pub(super) async fn is_signed_in(&self) -> bool {
        self.get("/syncs").await.status == StatusCode::OK
    }
}

impl Answer {
    pub(super) async fn to(request: RequestBuilder) -> Self {
        let response = request.send().await.unwrap();
        Self { status: response.status(), headers: response.headers().clone(), html: response.text().await.unwrap() }
    }

    #[track_caller]
    pub(super) fn header(&self, name: impl reqwest::header::AsHeaderName) -> &str {
        self.headers.get(name).unwrap_or_else(|| panic!("a header is missing from {self:#?}")).to_str().unwrap()
    }

    #[track_caller]
    pub(super) fn leads_to(&self) -> &str {
        self.header(LOCATION)
    }

    #[track_caller]
    pub(super) fn assert_says(&self, words: &str) {
        assert!(self.html.contains(words), "no `{words}` in {}", self.html);
    }

    /// What a person would read below the navigation, with one space in place of each run of tags.
    pub(super) fn text(&self) -> String {
        let main = self.html.split_once("<main").map_or(&*self.html, |(_, rest)| rest);
        let words = main.split('<').filter_map(|part| Some(part.split_once('>')?.1)).flat_map(str::split_whitespace);
        itertools::join(words, " ").replace("&quot;", "\"").replace("&amp;", "&")
    }

    #[track_caller]
    pub(super) fn assert_reads(&self, words: &str) {
        assert!(self.text().contains(words), "no `{words}` in: {}", self.text());
    }

    #[track_caller]
    pub(super) fn assert_lacks(&self, words: &str) {
        assert!(!self.text().contains(words), "`{words}` in: {}", self.text());
    }

    /// The first link that starts so.
    #[track_caller]
    pub(super) fn link(&self, start: &str) -> String {
        let link = self.values_after("href=\"").find(|link| link.starts_with(start));
        link.unwrap_or_else(|| panic!("no link to {start} in {}", self.html))
    }

    /// The attribute values that follow a piece of markup.
    pub(super) fn values_after(&self, markup: &str) -> impl Iterator<Item = String> + use<> {
        let values = self.html.split(markup).skip(1).map(|rest| rest.split('"').next().unwrap().replace("&amp;", "&"));
        values.collect::<Vec<_>>().into_iter()
    }
}
