//! The fixed facts about a system.

#[derive(Debug)]
pub struct About {
    pub name: &'static str,
    pub source_systems: &'static [SourceSystem],
    /// The property that has an entity's address.
    pub address_property: Option<&'static str>,
    /// The source system that has an entity for each realm, with the realm as its source id and a name.
    pub realm_source: Option<&'static str>,
    /// What it never takes into account, in one sentence.
    pub never_evaluated: &'static str,
    /// The hosts through which a scanned estate is itself reached.
    pub own_hosts: &'static [&'static str],
    /// Patterns, in lower case, for the kinds of resource that hold secrets or personal data, and what each kind is.
    pub probably_sensitive: &'static [(&'static str, &'static str)],
    /// Actions that only call or assume something, and leave it as it is.
    pub only_use: &'static [&'static str],
    /// Its directory of people, after its rank among such directories.
    pub directory: Option<(u8, &'static str)>,
    /// The source systems in which people have accounts.
    pub with_accounts: &'static [&'static str],
    /// A source system, and the properties for which that is the system of record.
    pub record_of: (&'static str, &'static [&'static str]),
    /// Properties that mean something only in this system.
    pub own_properties: &'static [&'static str],
}

#[derive(Debug)]
pub struct SourceSystem {
    pub id: &'static str,
    pub name: &'static str,
    /// On a light page and on a dark one.
    pub colours: [&'static str; 2],
    /// A command that makes a first export.
    pub sample: Option<&'static str>,
}

impl About {
    /// Fills in the fields that a system leaves out.
    pub const PLAIN: Self = Self {
        name: "",
        source_systems: &[],
        address_property: None,
        realm_source: None,
        never_evaluated: "",
        own_hosts: &[],
        probably_sensitive: &[],
        only_use: &[],
        directory: None,
        with_accounts: &[],
        record_of: ("", &[]),
        own_properties: &[],
    };
}
