//! Whether an account that is not linked to a person looks like theirs, and why.

use std::collections::BTreeSet;

use itertools::Itertools as _;
use selvage_authority::linking::Record;
use selvage_domain::Entity;

use crate::spelling::words;

/// Words that people add to their own name for a second account.
const SECOND: [&str; 14] = [
    "a",
    "adm",
    "admin",
    "administrator",
    "ca",
    "cli",
    "da",
    "elevated",
    "ext",
    "old",
    "priv",
    "privileged",
    "sa",
    "test",
];
/// Those that are also written with nothing between them and the name.
const JOINED: [&str; 2] = ["admin", "adm"];
/// Shorter names are too many people's.
const FEWEST_LETTERS: usize = 3;

/// The ways to write one person, each with its words run together.
#[derive(Default)]
pub(super) struct Likeness {
    logins: BTreeSet<String>,
    /// Each with its words sorted.
    names: BTreeSet<Vec<String>>,
    /// What a login would be if it were made from the whole name.
    from_names: BTreeSet<String>,
    /// The same with an initial.
    initialled: BTreeSet<String>,
}

impl Likeness {
    pub(super) fn of<'a>(handles: &BTreeSet<String>, accounts: impl Iterator<Item = &'a Entity>) -> Self {
        let mut likeness = Self::default();
        let logins = handles.iter().map(|handle| words(local_part(handle))).collect_vec();
        likeness.logins = logins.iter().map(|words| words.concat()).filter(|it| it.len() >= FEWEST_LETTERS).collect();
        let names = accounts.map(|account| words(local_part(&account.display_name))).chain(logins);
        for name in names.map(|words| without_marks(&words)) {
            if let [first, .., last] = &name[..] {
                likeness.from_names.extend([name.concat(), format!("{first}{last}"), format!("{last}{first}")]);
                likeness.initialled.insert(format!("{first:.1}{last}"));
                likeness.names.insert(name.into_iter().sorted().collect());
            }
        }
        likeness
    }

    /// The best reason, as a whole sentence.
    pub(super) fn reason(&self, other: &Entity) -> Option<String> {
        let record = Record::new(other);
        let handles = selvage_systems::handles(&record).into_iter().flatten().collect_vec();
        let has_address = handles.iter().any(|handle| handle.contains('@'));
        let spellings = handles.iter().chain([&other.display_name]).map(|it| (it, words(local_part(it)))).collect_vec();
        let is_theirs = |text: &String| self.logins.contains(text) || self.from_names.contains(text);
        let is_second = |words: &[String]| {
            let (whole, bare) = (words.concat(), without_marks(words).concat());
            let mut cut = JOINED.iter().flat_map(|mark| [whole.strip_prefix(mark), whole.strip_suffix(mark)]).flatten();
            (bare != whole && is_theirs(&bare)) || cut.any(|rest| is_theirs(&rest.to_owned()))
        };
        let find = |test: &dyn Fn(&[String]) -> bool| spellings.iter().find(|(_, words)| test(words)).map(|it| it.0);
        let has_name = |words: &[String]| self.names.contains(&words.iter().cloned().sorted().collect_vec());
        let is_initialled = |words: &[String]| !has_address && self.initialled.contains(&without_marks(words).concat());
        (find(&is_second).map(|it| format!("`{it}` is their name with the mark of a second account.")))
            .or_else(|| has_name(&words(&other.display_name)).then(|| "It has the same full name.".to_owned()))
            .or_else(|| find(&|words| is_theirs(&words.concat())).map(|it| format!("`{it}` has their user name.")))
            .or_else(|| {
                find(&is_initialled).map(|it| format!("`{it}` is their initial and surname, and has no address."))
            })
    }
}

/// Before the domain, and before a `+` that makes another address of one mailbox. A guest's has its domain after `_`.
fn local_part(handle: &str) -> &str {
    let guest = handle.split_once("#ext#").map(|(own, _)| own.rsplit_once('_').map_or(own, |(name, _)| name));
    guest.or_else(|| handle.split_once('@')?.0.split('+').next()).unwrap_or(handle)
}

fn without_marks(words: &[String]) -> Vec<String> {
    words.iter().filter(|word| !SECOND.contains(&word.as_str())).cloned().collect()
}
