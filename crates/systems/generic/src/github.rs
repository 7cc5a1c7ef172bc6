//! The OIDC subjects that a GitHub repository's workflows can get a token for.

use selvage_authority::Reading;
use selvage_wildcards::globs_overlap;

use crate::tokens;

const ISSUER: &str = "https://token.actions.githubusercontent.com";
/// What follows the repository in a subject that is not customised. No `*` here takes in a colon.
const ENDINGS: [&[&str]; 3] = [&["ref", "refs/*"], &["environment", "*"], &["pull_request"]];

pub struct Repository {
    /// Both are in lower case, and may hold wildcards.
    owner: String,
    name: String,
}

impl Repository {
    /// `None` for text that does not start with `github:`.
    pub fn parse(text: &str) -> Option<Result<Self, &'static str>> {
        let text = text.to_lowercase();
        let (owner, name) = text.strip_prefix("github:")?.split_once('/').unwrap_or_default();
        let is_name = |it: &str| !it.is_empty() && it.chars().all(|c| c.is_ascii_alphanumeric() || "-_.*".contains(c));
        let repository = Self { owner: owner.to_owned(), name: name.to_owned() };
        let expected = "expected github:OWNER/REPO, or github:OWNER/* for all of an owner's";
        Some((is_name(owner) && is_name(name)).then_some(repository).ok_or(expected))
    }

    /// What GitHub's subjects are filed under.
    pub fn key(&self) -> String {
        tokens::subjects(ISSUER)
    }

    /// Whether one of its tokens can have this subject, or one that fits this pattern. The asker need not know how
    /// GitHub spells the names, so letter case and the ids after an `@` are ignored.
    pub fn can_present(&self, subject: &Reading) -> bool {
        let text = subject.properties.text("subject").unwrap_or_default().to_lowercase();
        let parts: Vec<_> = text.split(':').map(without_ids).collect();
        let whole = format!("{}/{}", self.owner, self.name);
        ENDINGS.iter().any(|ending| fits(&parts, &[&["repo", whole.as_str()], *ending].concat()))
            || self.is_named_by(&parts, &whole)
    }

    /// A customised subject is claims and their values. Some must name the repository or its owner, and none another.
    fn is_named_by(&self, parts: &[String], whole: &str) -> bool {
        let names = |pair: &[String]| match pair[0].as_str() {
            "repo" | "repository" => Some(globs_overlap(&pair[1], whole)),
            "repository_owner" => Some(globs_overlap(&pair[1], &self.owner)),
            _ => None,
        };
        let named: Vec<_> = parts.windows(2).filter_map(names).collect();
        !named.is_empty() && !named.contains(&false)
    }
}

/// Each part of a pattern takes one or more parts of the form.
fn fits(pattern: &[String], form: &[&str]) -> bool {
    let Some((first, rest)) = pattern.split_first() else { return form.is_empty() };
    (1..=form.len()).any(|taken| globs_overlap(first, &form[..taken].join(":")) && fits(rest, &form[taken..]))
}

/// `acme@12/web@34` is `acme/web`.
fn without_ids(part: &str) -> String {
    let bare = |name: &str| match name.rsplit_once('@') {
        Some((bare, id)) if id == "*" || id.parse::<u64>().is_ok() => bare.to_owned(),
        _ => name.to_owned(),
    };
    part.split('/').map(bare).collect::<Vec<_>>().join("/")
}
