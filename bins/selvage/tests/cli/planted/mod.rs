//! The risks that are planted in a made-up company are on the first screen, and each row's fix closes that row.

mod cast;
mod exports;
mod fixes;
mod journey;

use std::collections::BTreeSet;
use std::env::var;

use selvage_estate::{Estate, ManagedPolicies, Options, PlantedRisk, finding_settings, generate};
use serde_json::Value;

use self::exports::{Exports, list, text};
use crate::desk::Desk;

const FIRST_SCREEN: usize = 15;

#[test]
fn on_a_small_estate() {
    let options = Options { planted: true, roles: 0, subscriptions: 1, ..Options::new(1, 3) };
    assert_eq!(faults(&generate(&options, &ManagedPolicies::stand_ins()).unwrap(), true), [""; 0]);
}

#[test]
#[ignore = "run `cargo xtask risks`"]
fn on_many_seeds() {
    let setting = |name: &str| var(format!("SELVAGE_TEST_{name}")).unwrap();
    let (accounts, roles) = (setting("ACCOUNTS").parse().unwrap(), setting("ROLES").parse().unwrap());
    let (managed, mut failed) = (ManagedPolicies::from_package(setting("POLICIES").as_ref()).unwrap(), Vec::new());
    for seed in setting("SEEDS").split(',').map(|seed| seed.parse().unwrap()) {
        let options = Options { planted: true, roles, subscriptions: 2, ..Options::new(seed, accounts) };
        println!("Seed {seed}");
        let faults = faults(&generate(&options, &managed).unwrap(), setting("TOGETHER") == "true");
        faults.iter().for_each(|fault| println!("  {fault}"));
        failed.extend((!faults.is_empty()).then_some(seed));
    }
    assert_eq!(failed, [0; 0], "these seeds failed");
}

fn faults(estate: &Estate, fixes_together: bool) -> Vec<String> {
    let (desk, exports) = (Desk::new(), Exports::of(estate));
    desk.run(&[&["settings", "set", "finding"][..], &finding_settings()].concat()).exits(0);
    exports.import(&desk, None);
    cast::check(&desk, estate);
    let rows = desk.items(&["risks", "--limit", "100"]);
    let (first, mut faults) = (&rows[..FIRST_SCREEN], misplaced(&estate.planted, &rows));
    for rows in first.chunks(if fixes_together { FIRST_SCREEN } else { 1 }) {
        let mut fixed = exports.clone();
        rows.iter().for_each(|row| fixes::apply(row, &desk, &mut fixed));
        let open = open_after(&desk, &exports, &fixed);
        let stays = |row: &&Value| list(&row["finding_ids"]).any(|id| open.contains(text(id)));
        faults.extend(rows.iter().filter(stays).map(|row| format!("not closed by {}: {}", row["fix"], row["title"])));
    }
    if !faults.is_empty() {
        println!("{}", desk.run(&["risks", "--limit", "30"]).stdout);
    }
    faults
}

fn misplaced(planted: &[PlantedRisk], rows: &[Value]) -> Vec<String> {
    let places = Vec::from_iter(planted.iter().map(|risk| rows.iter().position(|row| tells_of(row, risk))));
    println!("  Rows: {:?}", Vec::from_iter(places.iter().map(|place| place.map_or(0, |index| index + 1))));
    let leading = rows.iter().take_while(|row| row["exposure"] == "public").count();
    let limit = |risk: &PlantedRisk| if risk.exposure == "public" { leading.min(FIRST_SCREEN) } else { FIRST_SCREEN };
    let late = planted.iter().zip(&places).filter(|(risk, place)| place.is_none_or(|index| index >= limit(risk)));
    late.map(|(risk, _)| format!("not in the first {} rows: {}", limit(risk), risk.story)).collect()
}

/// It has the risk's exposure, passes where the risk does, and ends where it ends or says that it administers.
fn tells_of(row: &Value, risk: &PlantedRisk) -> bool {
    let names = Vec::from_iter(list(&row["route_names"]).map(text));
    let ends_there = match risk.target {
        Some(target) => names.last().is_some_and(|name| name.contains(target)),
        None => text(&row["title"]).contains("administer"),
    };
    row["exposure"] == risk.exposure && ends_there && names.iter().any(|name| name.contains(risk.through))
}

/// The ids of the open findings, in a copy of the store that has imported the fixed exports.
fn open_after(desk: &Desk, before: &Exports, fixed: &Exports) -> BTreeSet<String> {
    let copy = Desk::new();
    for entry in walkdir::WalkDir::new(desk.path(".selvage")).into_iter().map(Result::unwrap) {
        if entry.file_type().is_file() {
            let name = entry.path().strip_prefix(desk.path("")).unwrap();
            copy.write(name.to_str().unwrap(), std::fs::read(entry.path()).unwrap());
        }
    }
    fixed.import(&copy, Some(before));
    copy.items(&["findings", "--status", "open", "--all"]).iter().map(|it| text(&it["id"]).to_owned()).collect()
}
