//! Lines that belong together: paragraphs, tables and the commands to try next.

use std::fmt::Display;

use comfy_table::Table;
use comfy_table::presets::NOTHING;

use super::{Text, accent, bold, dim, row, text};
use crate::suggestion::Suggestion;

#[derive(Debug, Clone, Default)]
pub(crate) struct Block(Vec<Text>);

impl Block {
    pub(crate) fn of(line: impl Into<Text>) -> Self {
        Self(vec![line.into()])
    }

    /// A message of several lines. Those after the first are indented, so none can pass for a message of its own.
    pub(crate) fn paragraph(message: impl Display) -> Self {
        let indent = |(index, line): (usize, &str)| text![if index == 0 { "" } else { "  " }, line.trim_start()];
        message.to_string().lines().enumerate().map(indent).collect()
    }

    /// Columns that are empty in every row are left out.
    pub(crate) fn table<const N: usize>(header: [&'static str; N], rows: impl IntoIterator<Item = [Text; N]>) -> Self {
        let rows: Vec<_> = rows.into_iter().collect();
        let is_used: [bool; N] = std::array::from_fn(|column| rows.iter().any(|row| !row[column].is_empty()));
        let header = (!rows.is_empty()).then(|| header.map(dim));
        let used = |row: [Text; N]| row.into_iter().zip(is_used).filter_map(|(cell, is_used)| is_used.then_some(cell));
        Self::columns(header.into_iter().chain(rows).map(used))
    }

    /// Labels and their values. A label with no value is left out.
    pub(crate) fn fields(fields: impl IntoIterator<Item = (impl Into<Text>, Text)>) -> Self {
        Self::columns(
            fields.into_iter().filter(|(_, value)| !value.is_empty()).map(|(label, value)| [dim(label), value]),
        )
    }

    /// Cells are never wrapped or cut, so that an id can be copied whole.
    pub(crate) fn columns(rows: impl IntoIterator<Item = impl IntoIterator<Item = Text>>) -> Self {
        let mut table = Table::new();
        table
            .load_style(NOTHING)
            .add_rows(rows.into_iter().map(|row| row.into_iter().map(|cell| cell.0).collect::<Vec<_>>()));
        table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
        table.lines().map(Text).collect()
    }

    /// Commands, each with what it is for as a shell comment, so that a whole line can be pasted.
    pub(crate) fn commands(commands: impl IntoIterator<Item = (Suggestion, &'static str)>) -> Self {
        Self::columns(commands.into_iter().map(|(command, purpose)| row![accent(command), dim(text!["# ", purpose])]))
    }

    pub(crate) fn line(&mut self, line: impl Into<Text>) -> &mut Self {
        self.0.push(line.into());
        self
    }

    pub(crate) fn append(&mut self, other: Self) -> &mut Self {
        self.0.extend(other.0);
        self
    }

    pub(crate) fn indent(&mut self, other: Self) -> &mut Self {
        self.append(other.0.into_iter().map(|line| text!["  ", line]).collect())
    }

    /// Appends after a blank line.
    pub(crate) fn part(&mut self, other: Self) -> &mut Self {
        if !self.is_empty() && !other.is_empty() {
            self.line("");
        }
        self.append(other)
    }

    /// A heading and its body, or nothing if the body is empty.
    pub(crate) fn section(&mut self, heading: impl Into<Text>, body: Self) -> &mut Self {
        if body.is_empty() { self } else { self.part(Self::of(bold(heading))).indent(body) }
    }

    pub(crate) fn next_steps(&mut self, commands: impl IntoIterator<Item = (Suggestion, &'static str)>) -> &mut Self {
        self.section("Next", Self::commands(commands))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// This, or one line that says why there is nothing.
    pub(crate) fn or(self, line: impl Into<Text>) -> Self {
        if self.is_empty() { Self::of(line) } else { self }
    }

    pub(crate) fn only_if(self, is_shown: bool) -> Self {
        if is_shown { self } else { Self::default() }
    }

    pub(crate) fn labelled(mut self, label: impl Into<Text>) -> Self {
        if let Some(first) = self.0.first_mut() {
            *first = text![label.into(), std::mem::take(first)];
        }
        self
    }

    pub(super) fn render(&self, with_colour: bool) -> String {
        let paint = |line: &Text| match with_colour {
            true => format!("{}\n", line.0.trim_end()),
            false => format!("{}\n", console::strip_ansi_codes(&line.0).trim_end()),
        };
        self.0.iter().map(paint).collect()
    }
}

impl FromIterator<Text> for Block {
    fn from_iter<I: IntoIterator<Item = Text>>(lines: I) -> Self {
        Self(lines.into_iter().collect())
    }
}

/// The blocks with a blank line between each two.
impl FromIterator<Block> for Block {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        let mut whole = Self::default();
        parts.into_iter().for_each(|part| _ = whole.part(part));
        whole
    }
}
