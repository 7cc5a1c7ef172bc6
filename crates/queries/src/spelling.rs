//! Text as people type it: without accents, in any letter case and in any order.

use deunicode::deunicode;

pub(crate) fn folded(text: &str) -> String {
    deunicode(text).to_lowercase()
}

/// The runs of letters and digits. An apostrophe parts no word.
pub(crate) fn words(text: &str) -> Vec<String> {
    let text = folded(text).replace('\'', "");
    text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}
