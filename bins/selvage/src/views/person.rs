//! A person's accounts, and the leaver's test.

use selvage_pipeline::{AccountState, CheckedSystem, Owned, Person, PersonAccount};

use super::entity::{Names, short_id};
use super::{access, owners, reachable, words};
use crate::output::{Block, Text, bold, caution, dim, good, row, text};

const WORST_SHOWN: usize = 5;

pub(crate) fn report(person: &Person) -> Block {
    let names = Names::of(&person.entities);
    let email = person.email.as_ref().filter(|&email| *email != person.name).map(|email| format!(" ({email})"));
    let live = person.accounts.iter().filter(|account| account.state.is_live()).count();
    let has = format!(" has {}, {live} of them live.", words::count(person.accounts.len(), "account"));
    let mut block = Block::of(text![bold(&person.name), Text::maybe(email), has]);
    let own = person.accounts.iter().map(|it| account(it, person, None));
    let possible = person.possible_accounts.iter().map(|it| account(&it.account, person, Some(&it.reason)));
    let owned = |it: &Owned| {
        let others = (!it.other_owners.is_empty()).then(|| text![dim("with "), owners::named(&it.other_owners)]);
        row![names.described(it.entity_id), others.unwrap_or_else(|| dim("alone"))]
    };
    let system = |it: &CheckedSystem| row![&it.name, it.accounts, Text::maybe(it.scanned_at.map(words::time))];
    block
        .section("Accounts", own.collect())
        .section("May be theirs, and not linked", possible.collect())
        .section("Owns", Block::columns(person.owns.iter().map(owned)))
        .section("Findings", reachable::briefs(&person.findings))
        .section(
            "Checked",
            Block::table(["SYSTEM", "ACCOUNTS", "OLDEST SCAN"], person.systems_checked.iter().map(system)),
        )
        .part(access::not_evaluated(&person.not_evaluated));
    block
}

pub(crate) fn verdict(person: &Person) -> String {
    let live = person.accounts.iter().filter(|account| account.state.is_live()).count();
    let possible = person.possible_accounts.iter().filter(|it| it.account.state.is_live()).count();
    let remaining =
        [(live, "live account"), (possible, "unconfirmed account")].into_iter().filter(|(count, _)| *count > 0);
    match Vec::from_iter(remaining.map(|(count, noun)| words::count(count, noun))).join(" and ") {
        none if none.is_empty() => {
            format!("No access remains in {}.", words::count(person.systems_checked.len(), "checked system"))
        }
        remaining => format!("Access remains: {remaining}."),
    }
}

fn account(account: &PersonAccount, person: &Person, reason: Option<&String>) -> Block {
    let state = match account.state {
        AccountState::Enabled => caution("enabled"),
        AccountState::Unknown => caution("not known to be disabled"),
        other => good(other),
    };
    let notes = [
        Names::of(&person.entities).described(account.entity_id),
        Text::maybe(account.login.as_ref().filter(|&login| *login != account.name)),
        state,
        Text::maybe((person.home_id == Some(account.entity_id)).then(|| dim("home"))),
        Text::maybe(account.last_used_at.map(|time| dim(format!("last used {}", words::time(time))))),
        dim(short_id(account.entity_id)),
    ];
    let mut block = Block::of(Text::join(notes.into_iter().filter(|note| !note.is_empty()), "  "));
    block.indent(reason.map(Text::from).into_iter().collect());
    let total = account.counts.values().sum();
    let access = match account.state {
        state if state.is_live() => {
            reachable::lines(&account.access, WORST_SHOWN, total).or(dim("It reaches nothing that the scans show."))
        }
        _ => Block::of(dim(format!("Enabling it would give back {}.", words::count(total, "resource"))))
            .only_if(total > 0),
    };
    block.indent(access);
    block
}
