//! The law: the console, the command line and the exports give one answer to one question.

use itertools::Itertools as _;
use reqwest::header::{COOKIE, SET_COOKIE};
use reqwest::redirect::Policy;
use serde_json::Value;

use crate::desk::Desk;

struct Console {
    client: reqwest::Client,
    url: String,
    cookie: String,
}

impl Console {
    async fn at(url: &str, key: &str) -> Self {
        let client = reqwest::Client::builder().no_proxy().redirect(Policy::none()).build().unwrap();
        let entered = client.post(format!("{url}/sign-in")).form(&[("key", key)]).send().await.unwrap();
        let cookie = entered.headers()[SET_COOKIE].to_str().unwrap().split(';').next().unwrap().to_owned();
        Self { client, url: url.to_owned(), cookie }
    }

    async fn page(&self, path: &str, query: &[(&str, &str)]) -> String {
        let request = self.client.get(format!("{}{path}", self.url)).query(query).header(COOKIE, &self.cookie);
        request.send().await.unwrap().error_for_status().unwrap().text().await.unwrap()
    }

    /// The attribute values that follow a piece of markup, on every page of a list.
    async fn list(&self, path: &str, query: &[(&str, &str)], markup: &str) -> Vec<String> {
        let after = |page: &str, markup: &str| {
            page.split(markup)
                .skip(1)
                .map(|rest| rest.split(['"', '#']).next().unwrap().replace("&amp;", "&"))
                .collect_vec()
        };
        let (mut page, mut all) = (self.page(path, query).await, Vec::new());
        loop {
            all.extend(after(&page, markup));
            let Some(next) = after(&page, "rel=\"next\" href=\"").pop() else { return all };
            page = self.page(&next, &[]).await;
        }
    }

    /// The holder and the destination of each row of a graph.
    async fn ways(&self, path: &str, query: &[(&str, &str)]) -> Vec<String> {
        let rows = self.list(path, query, "class=\"path\" href=\"").await;
        rows.iter().map(|link| link.rsplit_once("show=").unwrap().1[33..].to_owned()).sorted().dedup().collect()
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn ids(items: &[Value]) -> Vec<String> {
    items.iter().map(|item| text(&item["id"]).to_owned()).collect()
}

/// A part of a resource is left out where another row has all that it gives.
fn ways(items: &[Value], with_parts: bool) -> Vec<String> {
    let whole = items.iter().filter(|it| with_parts || it["destination_kind"] != "part");
    whole.map(|it| format!("{}-{}", text(&it["identity_id"]), text(&it["destination_id"]))).sorted().dedup().collect()
}

#[tokio::test]
async fn the_console_the_command_line_and_the_exports_agree() {
    let host = Desk::new();
    host.run(&["demo", "--store", ".selvage"]).exits(0);
    let (key, server) = (host.run(&["keys", "create", "--role", "read"]).exits(0).stdout, host.serve());
    let (console, desk) = (Console::at(&server.url, key.trim()).await, host.client_of(&server, "read"));

    for (subject, markup) in [("findings", "<div><a href=\"/findings/"), ("paths", "class=\"path\" href=\"/paths/")] {
        let exported = desk.run(&["export", subject, "--format", "jsonl"]).exits(0).stdout;
        let exported = exported.lines().map(|line| serde_json::from_str(line).unwrap()).collect_vec();
        let (shown, listed) = (console.list(&format!("/{subject}"), &[], markup).await, desk.items(&[subject]));
        let answers = [shown, ids(&listed), ids(&exported)].map(|ids| ids.into_iter().sorted().collect_vec());
        assert!(answers.iter().all_equal() && listed.len() > 5, "{subject}: {answers:?}");
    }
    let risks = desk.items(&["risks", "--all"]);
    assert_eq!(console.list("/risks", &[("all", "true")], "href=\"/risks/").await, ids(&risks));
    let agents = desk.items(&["agents"]);
    assert_eq!(console.list("/agents", &[], "href=\"/agents/").await, ids(&agents));

    let ends = |end: fn(&[Value]) -> Option<&Value>| {
        risks.iter().filter_map(move |it| end(it["route"].as_array().unwrap())).map(text).unique()
    };
    for who in ends(<[Value]>::first) {
        let reach = desk.items(&["reach", who]);
        assert_eq!(console.ways(&format!("/entities/{who}/reach"), &[]).await, ways(&reach, false), "{who}");
        assert_eq!(console.ways("/blast", &[("who", who)]).await, ways(&desk.items(&["blast", who]), true), "{who}");

        let Some(way) = reach.iter().find(|it| it["actions"][0].as_str().is_some_and(|it| !it.contains('*'))) else {
            continue;
        };
        let (action, resource) = (text(&way["actions"][0]), text(&way["destination_id"]));
        let decided = desk.run(&["can", who, action, resource, "--json"]).exits(0).json();
        let page = console.page("/can", &[("who", who), ("action", action), ("resource", resource)]).await;
        assert!(page.to_lowercase().contains(&format!("<b>{}. </b>", text(&decided["decision"]))), "{who} {action}");
    }
    for what in ends(<[Value]>::last) {
        let (asked, tab) =
            (console.ways("/who-can", &[("resource", what)]).await, format!("/entities/{what}/reachable-by"));
        assert_eq!(asked, console.ways(&tab, &[]).await, "{what}");
        // One row stands for all of a person's ways, and the drawing has the rest.
        let (all, page) = (desk.items(&["who-can", what]), console.page(&tab, &[]).await);
        let expected = ways(&all, false);
        assert!(asked.iter().all(|way| expected.contains(way)), "{what}");
        assert!(asked == expected || page.contains("Best of "), "{what}");
    }
}
