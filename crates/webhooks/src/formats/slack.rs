//! A Block Kit message for an incoming webhook.

use serde_json::{Value, json};

use super::Summary;

pub(super) fn message(Summary { headline, title, lines, footer }: &Summary<'_>) -> Value {
    let plain = |text: &str| json!({"type": "plain_text", "text": escaped(text), "emoji": false});
    // One block a line keeps each under Slack's 3,000 characters.
    let sections = std::iter::once(*title).chain(lines.iter().map(String::as_str));
    let mut blocks = vec![json!({"type": "header", "text": plain(headline)})];
    blocks.extend(sections.map(|text| json!({"type": "section", "text": plain(text)})));
    blocks.push(json!({"type": "context", "elements": [plain(footer)]}));
    json!({"text": escaped(title), "mrkdwn": false, "unfurl_links": false, "unfurl_media": false, "blocks": blocks})
}

/// Slack reads `<!channel>` as a mention, and `<url|words>` as a link.
fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
