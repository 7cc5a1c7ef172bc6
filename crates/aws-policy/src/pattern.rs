//! IAM wildcards: `*` is any run of characters and `?` is any one.

use std::borrow::Cow;
use std::collections::BTreeSet;

use wildmatch::WildMatch;

/// The actions or resources that a statement is about.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Patterns {
    /// Set for `NotAction` and `NotResource`: everything but the patterns.
    pub negated: bool,
    pub patterns: BTreeSet<String>,
    ignore_case: bool,
}

impl Patterns {
    /// Actions ignore case.
    pub fn actions(patterns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { ignore_case: true, ..Self::resources(patterns) }
    }

    pub fn resources(patterns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { negated: false, patterns: patterns.into_iter().map(Into::into).collect(), ignore_case: false }
    }

    /// Everything that these patterns leave out.
    #[must_use]
    pub fn negate(self) -> Self {
        Self { negated: !self.negated, ..self }
    }

    /// Whether one action or ARN is in the set.
    pub fn matches(&self, text: &str) -> bool {
        let text = self.fold(text);
        self.folded().any(|pattern| glob_matches(&pattern, &text)) != self.negated
    }

    /// Whether everything in `other` is surely in this set. A cover that takes several patterns together is missed.
    pub fn covers(&self, other: &Self) -> bool {
        match (self.negated, other.negated) {
            (false, false) => self.lists_all_of(other),
            (false, true) => self.patterns.contains("*"),
            (true, false) => !self.lists_some_of(other),
            (true, true) => other.lists_all_of(self),
        }
    }

    /// Whether something may be in both sets.
    pub fn overlaps(&self, other: &Self) -> bool {
        !other.clone().negate().covers(self) && !self.clone().negate().covers(other)
    }

    fn lists_all_of(&self, other: &Self) -> bool {
        other.folded().all(|inner| self.folded().any(|outer| glob_covers(&outer, &inner)))
    }

    fn lists_some_of(&self, other: &Self) -> bool {
        other.folded().any(|theirs| self.folded().any(|ours| globs_overlap(&ours, &theirs)))
    }

    fn folded(&self) -> impl Iterator<Item = Cow<'_, str>> {
        self.patterns.iter().map(|pattern| self.fold(pattern))
    }

    fn fold<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if self.ignore_case { text.to_lowercase().into() } else { text.into() }
    }
}

pub fn has_wildcard(pattern: &str) -> bool {
    pattern.contains(['*', '?'])
}

/// The pattern with `*` for each policy variable, such as `${aws:username}`: all that it could come to match.
pub fn widen_variables(pattern: &str) -> String {
    let mut pieces = pattern.split("${");
    let head = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(head, |widened, piece| widened + "*" + piece.split_once('}').map_or("", |(_, rest)| rest))
}

/// Whether `pattern` matches all of `text`, with case.
pub fn glob_matches(pattern: &str, text: &str) -> bool {
    if has_wildcard(pattern) { WildMatch::new(pattern).matches(text) } else { pattern == text }
}

/// Whether `outer` surely matches every text that `inner` does, with case.
pub fn glob_covers(outer: &str, inner: &str) -> bool {
    align(outer, inner, false, |ours, theirs| theirs != '*' && (ours == '?' || ours == theirs))
}

/// Whether some text matches both patterns, with case.
pub fn globs_overlap(a: &str, b: &str) -> bool {
    align(a, b, true, |ours, theirs| ours == '?' || theirs == '?' || ours == theirs)
}

/// Whether the two patterns can be consumed together. A `*` in `a` takes any run of `b`, and the other way round when
/// `both_stretch`. Other characters are consumed in pairs that `agree`.
fn align(a: &str, b: &str, both_stretch: bool, agree: impl Fn(char, char) -> bool) -> bool {
    let (a, b): (Vec<_>, Vec<_>) = (a.chars().collect(), b.chars().collect());
    let stretches = |i: usize, j: usize| a.get(i) == Some(&'*') || (both_stretch && b.get(j) == Some(&'*'));
    let mut above = vec![false; b.len() + 1];
    let mut row = above.clone();
    for i in 0..=a.len() {
        for j in 0..=b.len() {
            row[j] = (i == 0 && j == 0)
                || (i > 0 && above[j] && stretches(i - 1, j))
                || (j > 0 && row[j - 1] && stretches(i, j - 1))
                || (i > 0 && j > 0 && above[j - 1] && agree(a[i - 1], b[j - 1]));
        }
        if !row.contains(&true) {
            return false;
        }
        std::mem::swap(&mut above, &mut row);
    }
    above[b.len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(alphabet: &[char], longest: usize) -> Vec<String> {
        let mut words = vec![String::new()];
        for _ in 0..longest {
            let longer = words.iter().flat_map(|word| alphabet.iter().map(move |letter| format!("{letter}{word}")));
            words = longer.chain([String::new()]).collect();
        }
        words
    }

    #[test]
    fn overlap_is_exact_and_cover_is_sound_on_all_short_patterns() {
        let texts = words(&['a', 'b'], 6);
        let matched = |pattern: &str| texts.iter().filter(|text| glob_matches(pattern, text)).collect::<BTreeSet<_>>();
        let patterns: Vec<_> = words(&['a', 'b', '*', '?'], 3).into_iter().map(|p| (matched(&p), p)).collect();
        for (in_a, a) in &patterns {
            for (in_b, b) in &patterns {
                assert_eq!(globs_overlap(a, b), !in_a.is_disjoint(in_b), "{a} overlaps {b}");
                assert!(!glob_covers(a, b) || in_a.is_superset(in_b), "{a} covers {b}");
            }
        }
    }

    #[test]
    fn actions_ignore_case_and_resources_do_not() {
        assert!(Patterns::actions(["STS:assume*"]).matches("sts:AssumeRole"));
        assert!(!Patterns::resources(["arn:aws:s3:::Logs"]).matches("arn:aws:s3:::logs"));
    }

    #[test]
    fn negated_sets_cover_and_overlap_by_what_they_leave_out() {
        let only = |pattern: &str| Patterns::actions([pattern]);
        let but = |pattern: &str| only(pattern).negate();

        assert!(only("s3:*").covers(&only("s3:Get*")) && !only("s3:Get*").covers(&only("s3:*")));
        assert!(but("iam:*").covers(&only("s3:*")) && !but("s3:Put*").covers(&only("s3:*")));
        assert!(but("iam:Get*").covers(&but("iam:*")) && !but("iam:*").covers(&but("iam:Get*")));
        assert!(only("*").covers(&but("iam:*")) && !only("s3:*").covers(&but("iam:*")));
        assert!(but("s3:Put*").overlaps(&only("s3:*")) && !but("s3:*").overlaps(&only("s3:Get*")));
        assert!(but("s3:*").overlaps(&but("iam:*")) && !but("*").overlaps(&but("iam:*")));
        assert!(only("s3:Get*").overlaps(&only("*:*Object")) && !only("s3:*").overlaps(&only("iam:*")));
    }
}
