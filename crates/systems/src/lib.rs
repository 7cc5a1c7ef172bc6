//! The list of the systems that Selvage knows. Each is a crate in this folder, and one line here.
//!
//! This crate must not know how a graph is kept or searched.

pub use selvage_authority::SourceSystem;
use selvage_authority::linking::{Record, Rule};
use selvage_authority::{Address, InvalidAddress, Profile, Reading, System, Technique};
use selvage_domain::{Entity, EntityType};
pub use selvage_system_generic::Repository;
use selvage_system_generic::{EMAIL_LOWER, USER_EMAIL_TAG};

macro_rules! systems {
    ($($name:ident),* $(,)?) => {
        /// The first that reads an entity, or parses an address, has it.
        pub static SYSTEMS: &[&dyn System] = &[$(&$name::SYSTEM),*];

        /// Every rule. Where two links cannot both join a class, the rule that comes first here wins.
        pub static RULES: &[Rule] = &by_rank::<{ 0 $(+ $name::RULES.len())* }>(&[$($name::RULES),*]);
    };
}

systems![
    selvage_system_aws,
    selvage_system_microsoft,
    selvage_system_servicenow,
    selvage_system_okta,
    selvage_system_kubernetes,
    selvage_system_generic,
];

/// Decides for a destination that no system reads.
pub static GENERIC: &dyn System = &selvage_system_generic::SYSTEM;

pub fn read(record: &Record<'_>) -> Option<Reading> {
    SYSTEMS.iter().find_map(|system| system.read(record))
}

pub fn parse(text: &str, realm: Option<&str>) -> Result<Address, InvalidAddress> {
    SYSTEMS.iter().find_map(|system| system.parse(text, realm)).unwrap_or(Err(InvalidAddress::Unrecognised))
}

/// The addresses that a short name, such as a bucket's, may stand for.
pub fn spellings(name: &str) -> Vec<String> {
    SYSTEMS.iter().flat_map(|system| system.spellings(name)).collect()
}

pub fn profile(record: &Record<'_>) -> Profile {
    let mut profile = Profile::default();
    SYSTEMS.iter().for_each(|system| system.profile(record, &mut profile));
    profile
}

/// `None` for one that only another release knows.
pub fn technique(id: &str) -> Option<&'static Technique> {
    SYSTEMS.iter().flat_map(|system| system.techniques()).find(|technique| technique.id == id)
}

/// What the entity's own system calls it, as its connector spelt it.
pub fn spelling(entity: &Entity) -> Option<String> {
    let record = Record::new(entity);
    SYSTEMS.iter().find_map(|system| record.get(system.about().address_property?))
}

/// An account's email address, its user principal name and its user name, in lower case.
pub fn handles(record: &Record<'_>) -> [Option<String>; 3] {
    let email = match record.entity.entity_type {
        EntityType::HumanIdentity => &EMAIL_LOWER,
        EntityType::Identity => &USER_EMAIL_TAG,
        _ => return Default::default(),
    };
    let [upn, user_name] = ["upn", "user_name"].map(|name| Some(record.text(name)?.trim().to_lowercase()));
    [email.keys(record).first().map(|key| key.value.to_string()), upn, user_name]
}

/// Whether the action only calls or assumes something.
pub fn only_uses(action: &str) -> bool {
    SYSTEMS.iter().flat_map(|system| system.about().only_use).any(|known| known.eq_ignore_ascii_case(action))
}

/// What people call a source system.
pub fn source_name(id: &str) -> &str {
    source_systems().find(|source| source.id == id).map_or(id, |source| source.name)
}

pub fn source_systems() -> impl Iterator<Item = &'static SourceSystem> {
    SYSTEMS.iter().flat_map(|system| system.about().source_systems)
}

const fn by_rank<const N: usize>(lists: &[&[Rule]]) -> [Rule; N] {
    let (mut sorted, mut count, mut list) = ([lists[0][0]; N], 0, 0);
    while list < lists.len() {
        let mut next = 0;
        while next < lists[list].len() {
            let (rule, mut at) = (lists[list][next], count);
            while at > 0 && sorted[at - 1].rank > rule.rank {
                sorted[at] = sorted[at - 1];
                at -= 1;
            }
            sorted[at] = rule;
            (count, next) = (count + 1, next + 1);
        }
        list += 1;
    }
    sorted
}
