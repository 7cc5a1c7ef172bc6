//! An Adaptive Card for a Teams workflow.

use serde_json::{Value, json};

use super::Summary;

pub(super) fn message(Summary { headline, title, lines, footer }: &Summary<'_>) -> Value {
    let mut body = vec![paragraph(headline, "bolder", "large"), paragraph(title, "bolder", "default")];
    body.extend(lines.iter().map(|line| paragraph(line, "default", "default")));
    body.push(paragraph(footer, "lighter", "small"));
    json!({
        "type": "message",
        "attachments": [{
            "contentType": "application/vnd.microsoft.card.adaptive",
            "content": {"type": "AdaptiveCard", "version": "1.2", "body": body},
        }],
    })
}

/// A `TextBlock` or a fact would render Markdown. A `TextRun` does not.
fn paragraph(text: &str, weight: &str, size: &str) -> Value {
    json!({"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": text, "weight": weight, "size": size}]})
}
