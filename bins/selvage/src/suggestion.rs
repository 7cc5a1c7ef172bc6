//! Commands for the user to paste. They act on the same store or server, and hold no secret.

use std::fmt::{self, Display};

use crate::options::Target;
use crate::output::is_unprintable;

pub(crate) struct Suggestion {
    command: &'static str,
    operands: Vec<String>,
    /// Already quoted.
    options: Vec<String>,
    /// Already quoted.
    target: Vec<String>,
}

impl Target {
    /// `command` is printed as it is, so it can hold flags and placeholders.
    pub(crate) fn suggest(&self, command: &'static str) -> Suggestion {
        let place = match (&self.server, &self.store) {
            (Some(server), _) => Some(option("--server", server)),
            (None, Some(_)) if self.store_is_secret() => Some(r#"--store "$SELVAGE_STORE""#.to_owned()),
            (None, store) => store.as_ref().map(|store| option("--store", store)),
        };
        let tenant = (self.tenant_is_named && self.server.is_none()).then(|| option("--tenant", self.tenant.as_str()));
        Suggestion {
            command,
            operands: Vec::new(),
            options: Vec::new(),
            target: place.into_iter().chain(tenant).collect(),
        }
    }
}

impl Suggestion {
    pub(crate) fn operand(mut self, value: impl Display) -> Self {
        self.operands.push(value.to_string());
        self
    }

    pub(crate) fn option(mut self, name: &str, value: Option<impl Display>) -> Self {
        self.options.extend(value.map(|value| option(name, &value.to_string())));
        self
    }

    /// An option with two values, neither of which starts with a dash.
    pub(crate) fn pair(mut self, name: &str, values: [String; 2]) -> Self {
        self.options.push(format!("{name} {} {}", quote(&values[0]), quote(&values[1])));
        self
    }
}

impl Display for Suggestion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let operands = self.operands.iter().map(|operand| quote(operand));
        let options = self.options.iter().chain(&self.target).cloned();
        let words: Vec<_> = match self.operands.iter().any(|operand| operand.starts_with('-')) {
            true => options.chain(["--".to_owned()]).chain(operands).collect(),
            false => operands.chain(options).collect(),
        };
        write!(f, "selvage {}", self.command)?;
        words.iter().try_for_each(|word| write!(f, " {word}"))
    }
}

fn option(name: &str, value: &str) -> String {
    format!("{name}{}{}", if value.starts_with('-') { '=' } else { ' ' }, quote(value))
}

fn quote(word: &str) -> String {
    match shlex::try_quote(word) {
        Ok(quoted) if !word.contains(is_unprintable) => quoted.into_owned(),
        // Ordinary quotes would have to hold the very character that must not reach the terminal.
        _ => format!("$'{}'", word.as_bytes().escape_ascii()),
    }
}
