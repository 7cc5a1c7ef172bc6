//! What selectors can ask of an entity, and where in an organisation it is.

use foldhash::HashMap;
use selvage_authority::linking::Record;
use selvage_domain::{Entity, EntityType};
use selvage_systems::SYSTEMS;

use crate::tags::tags_of;
use crate::{Exposure, Traits};

/// An account, five units, a root and an organisation. It also ends a loop in bad input.
const MAX_DEPTH: usize = 8;

/// Accounts and the units above them, each with its name and its parent.
#[derive(Debug, Clone, Default)]
pub struct Units(HashMap<String, (String, Option<String>)>);

impl Traits {
    /// Its account has no name and no units until [`Units::place`] gives them.
    #[doc(hidden)]
    pub fn of(entity: &Entity) -> Self {
        let record = Record::new(entity);
        let address = selvage_systems::read(&record).and_then(|reading| reading.address);
        let mut about = SYSTEMS.iter().map(|system| system.about());
        let about = about.find(|it| it.source_systems.iter().any(|it| it.id == entity.source_system));
        let systems = [selvage_systems::source_name(&entity.source_system), &entity.source_system];
        let also = [
            (selvage_systems::profile(&record).exposure == Exposure::Agent).then_some("agent"),
            (entity.entity_type == EntityType::HumanIdentity).then_some("person"),
        ];
        let types = [entity.entity_type.to_string()].into_iter().chain(record.text("subtype"));
        let mut addresses = vec![entity.source_id.clone(), entity.display_name.clone()];
        addresses.extend(selvage_systems::handles(&record).into_iter().flatten());
        addresses.extend(selvage_systems::spelling(entity));
        if let Some(address) = &address {
            let whole = address.system.whole(address);
            addresses.extend(address.system.label(&whole).map(|(_, name)| name.to_owned()));
            addresses.extend([address.text.clone(), whole]);
        }
        addresses.sort_unstable();
        addresses.dedup();
        let realm = address.and_then(|address| address.realm).or_else(|| record.text("account_id"));
        Self {
            accounts: Vec::from_iter(realm.or_else(|| record.text("tenant_id"))),
            systems: about.map(|it| it.name).into_iter().chain(systems).map(str::to_owned).collect(),
            types: types.chain(also.into_iter().flatten().map(str::to_owned)).collect(),
            tags: tags_of(&record),
            addresses,
            ..Self::default()
        }
    }
}

impl Units {
    /// The source systems that have them.
    pub fn sources() -> impl Iterator<Item = &'static str> {
        SYSTEMS.iter().filter_map(|system| system.about().realm_source)
    }

    /// Returns whether anything changed.
    pub fn stage(&mut self, entity: &Entity) -> bool {
        if entity.entity_type != EntityType::Resource || Self::sources().all(|it| it != entity.source_system) {
            return false;
        }
        let unit = entity.is_live().then(|| (entity.display_name.clone(), entity.properties.text("parent_id")));
        let before = self.0.remove(&entity.source_id);
        self.0.extend(unit.clone().map(|unit| (entity.source_id.clone(), unit)));
        before != unit
    }

    /// The ids of an account and of each unit above it, as far as they are known.
    pub fn lineage<'a>(&'a self, account: &'a str) -> impl Iterator<Item = &'a str> {
        std::iter::successors(Some(account), |id| self.0.get(*id)?.1.as_deref()).take(MAX_DEPTH)
    }

    pub fn place(&self, traits: &mut Traits) {
        let Some(account) = traits.accounts.first().cloned() else { return };
        let names = |id: &str| [id.to_owned()].into_iter().chain(self.0.get(id).map(|(name, _)| name.clone()));
        traits.units = self.lineage(&account).skip(1).flat_map(names).collect();
        traits.accounts = names(&account).collect();
    }
}
