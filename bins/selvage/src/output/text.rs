//! One line's worth of text that is safe for a terminal.

use std::borrow::Cow;
use std::fmt::Display;

use console::Style;

/// Whatever goes in is made printable, so the only escape codes that it holds are those of the styles below.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Text(pub(super) String);

/// Joins values and styled pieces into one [`Text`].
macro_rules! text {
    ($($piece:expr),+ $(,)?) => { $crate::output::Text::join([$($crate::output::Text::from($piece)),+], "") };
}

/// The cells of a table's row.
macro_rules! row {
    ($($cell:expr),+ $(,)?) => { [$($crate::output::Text::from($cell)),+] };
}

pub(crate) use {row, text};

impl<T: Display> From<T> for Text {
    fn from(value: T) -> Self {
        Self(replace(&value.to_string(), is_unprintable, |c| c.escape_default().to_string()).into_owned())
    }
}

impl Text {
    pub(crate) fn join(pieces: impl IntoIterator<Item = impl Into<Self>>, separator: &'static str) -> Self {
        Self(pieces.into_iter().map(|piece| piece.into().0).collect::<Vec<_>>().join(separator))
    }

    /// Empty for `None`.
    pub(crate) fn maybe(value: Option<impl Into<Self>>) -> Self {
        value.map(Into::into).unwrap_or_default()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn styled(self, style: Style) -> Self {
        if self.is_empty() { self } else { Self(style.force_styling(true).apply_to(self.0).to_string()) }
    }
}

pub(crate) fn bold(text: impl Into<Text>) -> Text {
    text.into().styled(Style::new().bold())
}

pub(crate) fn dim(text: impl Into<Text>) -> Text {
    text.into().styled(Style::new().dim())
}

pub(crate) fn accent(text: impl Into<Text>) -> Text {
    text.into().styled(Style::new().cyan())
}

pub(crate) fn good(text: impl Into<Text>) -> Text {
    text.into().styled(Style::new().green())
}

pub(crate) fn caution(text: impl Into<Text>) -> Text {
    text.into().styled(Style::new().yellow())
}

pub(crate) fn bad(text: impl Into<Text>) -> Text {
    text.into().styled(Style::new().red().bold())
}

/// Whether the character can move the cursor, break a line, reorder its neighbours or hide between them.
pub(crate) fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
}

/// JSON already escapes the ASCII controls in its strings. Escaping the others too leaves its value as it was.
pub(super) fn printable_json(json: &str) -> Cow<'_, str> {
    replace(json, |c| c != '\n' && is_unprintable(c), |c| format!("\\u{:04x}", u32::from(c)))
}

fn replace(text: &str, is_unwanted: fn(char) -> bool, escape: fn(char) -> String) -> Cow<'_, str> {
    if !text.contains(is_unwanted) {
        return text.into();
    }
    text.chars().map(|c| if is_unwanted(c) { escape(c) } else { c.to_string() }).collect::<String>().into()
}
