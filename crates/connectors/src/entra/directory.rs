//! What the files given together say about a tenant, for the few joins that source ids cannot make.

use std::collections::{BTreeMap, BTreeSet};

use selvage_connector_kit::{Record, ids};
use selvage_domain::{EntityType, Time};
use serde_json::Value;

use super::SOURCE_SYSTEM;
use super::applications::{APPLICATIONS, Application};
use super::directory_roles::{ELIGIBLE_ROLES, ROLE_ASSIGNMENTS, ROLE_DEFINITIONS, RoleDefinition};
use super::principals::{GROUPS, SERVICE_PRINCIPALS, ServicePrincipal};
use crate::guid::Guid;
use crate::import::{Draft, ImportError, Listing, Page};

pub(super) const WHOLE_TENANT: &str = "/";

pub(super) struct Directory {
    pub(super) tenant: Option<Guid>,
    pub(super) now: Time,
    /// The service principals that cannot be given a credential.
    secretless: BTreeSet<Record>,
    /// Application ids, by object id and by themselves.
    app_ids: BTreeMap<Guid, Guid>,
    /// For each service principal that was given, its app roles that stand for an AWS role.
    aws_app_roles: BTreeMap<Guid, BTreeSet<Guid>>,
    pub(super) role_names: BTreeMap<Guid, String>,
    /// True for the groups that say so, and for whatever has a directory role, which no other group can.
    role_assignable: BTreeMap<Record, bool>,
}

impl Directory {
    pub(super) fn of(listing: &Listing<'_>, draft: &mut Draft) -> Result<Self, ImportError> {
        let tenant = Guid::parse(&listing.instance);
        if tenant.is_none() {
            draft.warn("the export does not name its tenant: pass --entra-tenant, so that tenants are told apart");
        }
        let (batch, (secretless, app_ids, aws_app_roles, role_names, role_assignable)) =
            (listing.batch, Default::default());
        let now = batch.options.scanned_at();
        let mut directory = Self { tenant, now, secretless, app_ids, aws_app_roles, role_names, role_assignable };
        batch.rows_of(&APPLICATIONS)?.iter().for_each(|row| directory.learn_application(row));
        batch.rows_of(&SERVICE_PRINCIPALS)?.iter().for_each(|row| directory.learn_service_principal(row));
        batch.rows_of(&ROLE_DEFINITIONS)?.into_iter().for_each(|row| directory.learn_role(row));
        let rows = [&GROUPS, &ROLE_ASSIGNMENTS, &ELIGIBLE_ROLES].into_iter().flat_map(|format| batch.pages_of(format));
        rows.flat_map(|page| &page.document.rows).for_each(|row| directory.learn_role_assignable(row));
        Ok(directory)
    }

    /// From a group or a directory role assignment.
    pub(super) fn learn_role_assignable(&mut self, row: &Value) {
        let holder = row["principalId"].as_str();
        if let Some(id) = holder.or(row["id"].as_str()) {
            let known = self.role_assignable.entry(ids::entra_principal(id)).or_default();
            *known |= holder.is_some() || row["isAssignableToRole"] == true;
        }
    }

    /// A group that is not in the batch may turn out to be.
    pub(super) fn may_be_role_assignable(&self, group: &Record) -> bool {
        self.role_assignable.get(group).is_none_or(|&is| is)
    }

    /// The tenant for `/`, or a unit or an object in it.
    pub(super) fn scope(&self, scope: &str) -> Record {
        let id = format!("directories/{}{scope}", self.tenant_id().unwrap_or("default"));
        Record::new(EntityType::Resource, SOURCE_SYSTEM, id.trim_end_matches('/'))
    }

    pub(super) fn claim_scope(&self, draft: &mut Draft, scope: &str) -> Record {
        let resource = self.scope(scope);
        let place = if scope == WHOLE_TENANT { self.tenant_id().unwrap_or_default() } else { scope };
        let node = draft.scan.claim(&resource).name(format!("Entra directory {place}")).set("subtype", "directory");
        node.set("tenant_id", self.tenant_id()).set("directory_scope", scope);
        resource
    }

    pub(super) fn claim_unit(&self, draft: &mut Draft, id: &Guid) -> Record {
        self.claim_scope(draft, &format!("/administrativeunits/{id}"))
    }

    pub(super) fn learn_application(&mut self, row: &Application) {
        self.app_ids.extend(row.id.iter().chain([&row.app_id]).map(|id| (id.clone(), row.app_id.clone())));
    }

    pub(super) fn learn_service_principal(&mut self, row: &ServicePrincipal) {
        let aws_roles = row.app_roles.iter().filter(|role| role.is_for_aws()).map(|role| role.id.clone());
        self.aws_app_roles.insert(row.id.clone(), aws_roles.collect());
        self.secretless.extend((!row.takes_secrets()).then(|| ids::entra_principal(row.id.as_str())));
    }

    pub(super) fn takes_secrets(&self, owned: &Record) -> bool {
        !self.secretless.contains(owned)
    }

    pub(super) fn learn_role(&mut self, row: RoleDefinition) {
        self.role_names.insert(row.id, row.display_name);
    }

    pub(super) fn tenant_id(&self) -> Option<&str> {
        self.tenant.as_ref().map(Guid::as_str)
    }

    pub(super) fn has_application(&self, id: &Guid) -> bool {
        self.app_ids.contains_key(id)
    }

    /// By either of its ids. Without the applications there is no telling which it is. An application id then names
    /// the application itself, and an object id a record that a correlation rule leads on to it.
    pub(super) fn application(&self, draft: &mut Draft, id: &Guid) -> Record {
        let record = ids::entra_application(self.app_ids.get(id).unwrap_or(id).as_str());
        if !self.has_application(id) {
            draft.scan.claim(&record).set("listed_under_id", id.as_str());
        }
        record
    }

    /// `None` when the service principal that defines the role was not given.
    pub(super) fn is_aws_app_role(&self, service_principal: &Guid, role: &Guid) -> Option<bool> {
        self.aws_app_roles.get(service_principal).map(|roles| roles.contains(role))
    }
}

/// The object whose owners, members or credentials a page lists.
pub(super) struct Parent {
    pub(super) id: Guid,
    /// The text that named it, in lower case, which may also say what it is.
    label: String,
}

impl Parent {
    pub(super) fn of(page: &Page, example: &str) -> Result<Self, ImportError> {
        let read = |label: String| Some(Self { id: Guid::last_in(&label)?, label });
        let document = &page.document;
        let from_context = document.graph_context().and_then(|context| read(context.to_lowercase()));
        from_context.or_else(|| read(document.file_name())).ok_or_else(|| {
            document.invalid(format!("the listing does not say whose it is. Put the id in the file's name: {example}"))
        })
    }

    pub(super) fn is_labelled(&self, words: &[&str]) -> bool {
        self.label.split(|letter: char| !letter.is_alphabetic()).any(|word| words.contains(&word))
    }
}
