//! A Block Kit message for an incoming webhook.

use serde_json::{Value, json};

use super::{Summary, clipped};

/// Slack's limit on the text of a block. A message has at most 50 blocks, and an alert at most 21 reasons.
const MAX_TEXT: usize = 3000;

pub(super) fn message(Summary { headline, title, lines, footer }: &Summary<'_>) -> Value {
    let plain = |text: &str| json!({"type": "plain_text", "text": escaped(text), "emoji": false});
    let sections = std::iter::once(*title).chain(lines.iter().map(String::as_str));
    let mut blocks = vec![json!({"type": "header", "text": plain(headline)})];
    blocks.extend(sections.map(|text| json!({"type": "section", "text": plain(text)})));
    blocks.push(json!({"type": "context", "elements": [plain(footer)]}));
    json!({"text": escaped(title), "mrkdwn": false, "unfurl_links": false, "unfurl_media": false, "blocks": blocks})
}

/// Slack reads `<!channel>` as a mention, and `<url|words>` as a link.
fn escaped(text: &str) -> String {
    clipped(&text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"), MAX_TEXT)
}
