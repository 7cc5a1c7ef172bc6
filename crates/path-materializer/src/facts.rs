//! The little that paths need to know about an entity.

use std::collections::HashSet;
use std::hash::Hash;
use std::sync::Arc;

use selvage_domain::{ConnectorId, Entity, EntityStatus, EntityType};

use crate::rights::{Limits, Permit};

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Facts {
    pub entity_type: EntityType,
    pub system: Arc<str>,
    pub stale: bool,
    pub disabled: bool,
    /// Set on a `role` that a principal can become, as opposed to one that is only a bundle of permissions.
    pub assumable: bool,
    /// Only on resources.
    pub arn: Option<Box<str>>,
    /// A permission has one, and a role definition one for each of its blocks.
    permits: Option<Arc<[Permit]>>,
    pub limits: Option<Arc<Limits>>,
}

/// Values that thousands of entities and edges repeat, kept once.
#[derive(Debug, Clone, Default)]
pub(crate) struct Interner {
    systems: HashSet<Arc<str>>,
    connectors: HashSet<ConnectorId>,
    permits: HashSet<Arc<[Permit]>>,
}

impl Facts {
    pub(crate) fn of(entity: &Entity, interner: &mut Interner) -> Self {
        let Entity { entity_type, ref properties, .. } = *entity;
        let is = |wanted| entity_type == wanted;
        let permits = match entity_type {
            EntityType::Permission => vec![Permit::read(&properties.to_map())],
            EntityType::Role => Permit::of_definition(properties),
            _ => Vec::new(),
        };
        Self {
            entity_type,
            system: intern(&mut interner.systems, entity.source_system.as_str().into()),
            stale: entity.status == EntityStatus::Stale,
            disabled: properties.flag("enabled") == Some(false),
            assumable: is(EntityType::Role) && properties.get("trust_policy").is_some(),
            arn: is(EntityType::Resource).then(|| properties.text("arn")).flatten().map(Into::into),
            permits: (!permits.is_empty()).then(|| intern(&mut interner.permits, permits.into())),
            limits: Limits::read(properties).map(Arc::new),
        }
    }

    /// What it says as a permission.
    pub(crate) fn own_permit(&self) -> Option<&Permit> {
        self.permits_as(EntityType::Permission).first()
    }

    /// What it says as a role definition.
    pub(crate) fn defined_permits(&self) -> &[Permit] {
        self.permits_as(EntityType::Role)
    }

    fn permits_as(&self, entity_type: EntityType) -> &[Permit] {
        self.permits.as_deref().filter(|_| self.entity_type == entity_type).unwrap_or_default()
    }
}

impl Interner {
    pub(crate) fn connector(&mut self, id: &ConnectorId) -> ConnectorId {
        intern(&mut self.connectors, id.clone())
    }
}

fn intern<T: Clone + Eq + Hash>(known: &mut HashSet<T>, value: T) -> T {
    known.get(&value).cloned().unwrap_or_else(|| {
        known.insert(value.clone());
        value
    })
}
