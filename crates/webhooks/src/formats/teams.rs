//! An Adaptive Card for a Teams workflow.

use serde_json::{Value, json};

use super::{Summary, clipped};

const MAX_TEXT: usize = 1000;
/// What the lines may take of the 28 KB that Teams allows a message.
const LINES_BYTES: usize = 12_000;

pub(super) fn message(Summary { headline, title, lines, footer }: &Summary<'_>) -> Value {
    let mut body = vec![paragraph(headline, "bolder", "large"), paragraph(title, "bolder", "default")];
    let mut kept: Vec<_> = lines.iter().map(|line| paragraph(line, "default", "default")).collect();
    // The last line says what to do.
    while kept.len() > 1 && json!(kept).to_string().len() > LINES_BYTES {
        kept.remove(kept.len() - 2);
    }
    let left_out = lines.len() - kept.len();
    body.extend(kept);
    body.extend((left_out > 0).then(|| paragraph(&format!("{left_out} more lines did not fit."), "default", "small")));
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
    json!({"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": clipped(text, MAX_TEXT), "weight": weight, "size": size}]})
}
