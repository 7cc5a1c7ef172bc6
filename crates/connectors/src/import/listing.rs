//! The pages that make one scan, and the other files that came with them.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use itertools::Itertools;
use serde::de::DeserializeOwned;

use super::{Document, Extent, Format, ImportError, ImportOptions, Shape, cause};
use crate::aws::Origin;
use crate::collect::Failure;
use crate::guid::Guid;

/// One file, or one reply of a live system.
#[derive(Clone)]
pub(crate) struct Page {
    pub(crate) format: &'static Format,
    pub(crate) document: Document,
    /// Only a collector knows this. For a saved file, it is worked out from the content.
    pub(crate) instance: Option<String>,
    /// Only AWS's pages have one.
    pub(crate) origin: Origin,
}

/// How the collection of one listing went. A listing can be live and have no pages.
pub(crate) struct Live {
    pub(crate) format: &'static Format,
    pub(crate) instance: String,
    /// Each may have left records out.
    pub(crate) failures: Vec<Failure>,
    pub(crate) warnings: Vec<String>,
}

/// Every page that was given together.
#[derive(Clone, Copy)]
pub(crate) struct Batch<'a> {
    pub(crate) pages: &'a [Page],
    pub(crate) options: &'a ImportOptions,
    pub(crate) shared: &'a Shared,
}

/// What is worked out from all the pages, once, since each listing may ask for it.
#[derive(Default)]
pub(crate) struct Shared {
    /// By system and kind of instance, the one that all pages agree on.
    instances: RefCell<BTreeMap<(&'static str, &'static str), Option<String>>>,
    pub(crate) azure_role_names: OnceCell<Rc<BTreeMap<Guid, String>>>,
}

/// The pages of one format from one instance.
pub(crate) struct Listing<'a> {
    pub(crate) format: &'static Format,
    pub(crate) instance: String,
    pub(crate) pages: Vec<&'a Page>,
    pub(crate) batch: Batch<'a>,
    pub(crate) live: Option<&'a Live>,
}

impl Page {
    pub(crate) fn new(format: &'static Format, document: Document) -> Self {
        Self { format, document, instance: None, origin: Origin::default() }
    }

    /// `T` is the allow-list: a field that it does not name is never read.
    pub(crate) fn rows<T: DeserializeOwned>(&self) -> Result<Vec<T>, ImportError> {
        self.document.rows.iter().enumerate().map(|(index, row)| self.read(index, row)).collect()
    }

    /// Reads the record at `index`, or a part of it.
    pub(crate) fn read<T: DeserializeOwned>(&self, index: usize, value: &serde_json::Value) -> Result<T, ImportError> {
        serde_path_to_error::deserialize(value).map_err(|error| {
            let list = self.document.wrapper.unwrap_or("$");
            let record = if self.document.is_single { list.to_owned() } else { format!("{list}[{index}]") };
            let place = format!("{record}.{}", error.path());
            let id = cause::id_along(value, error.path()).map(|id| format!(" (in {id})")).unwrap_or_default();
            let problem = match cause::is_cut_by_powershell(value) {
                true => cause::CUT_BY_POWERSHELL.to_owned(),
                false => unquoted(&error.inner().to_string()),
            };
            self.document.invalid(format!("{}: {problem}{id}", place.trim_end_matches('.')))
        })
    }

    /// One object that is not among its like in an operation's folder.
    fn stands_alone(&self) -> bool {
        self.document.is_single && !self.marks_gaps() && self.origin.subject.is_none()
    }

    /// A bare array is what `--query` leaves, and that may have filtered it or dropped the marker.
    fn marks_gaps(&self) -> bool {
        let is_bare = matches!(self.format.shape, Shape::Wrapped(..)) && self.document.wrapper.is_none();
        self.format.extent == Extent::MarksGaps && !is_bare
    }
}

impl<'a> Batch<'a> {
    pub(crate) fn instance_of(&self, page: &Page) -> Result<String, ImportError> {
        page.instance.clone().map_or_else(|| (page.format.instance)(page, self), Ok)
    }

    pub(crate) fn pages_of(&self, format: &'static Format) -> impl Iterator<Item = &'a Page> + use<'a> {
        self.pages.iter().filter(move |page| std::ptr::eq(page.format, format))
    }

    pub(crate) fn rows_of<T: DeserializeOwned>(&self, format: &'static Format) -> Result<Vec<T>, ImportError> {
        rows_of(self.pages_of(format))
    }

    /// The one instance that the page names, or else the option, or else the one that its system's other pages name.
    /// The option counts only if it `fits`, because it may be meant for another system's files in the same import.
    pub(crate) fn find_instance(
        &self,
        page: &Page,
        named_by: impl Fn(&Page) -> BTreeSet<String>,
        fits: fn(&str) -> bool,
        what: &'static str,
    ) -> Result<String, ImportError> {
        let only = |mut names: BTreeSet<String>| names.pop_first().filter(|_| names.is_empty());
        let siblings = self.pages.iter().filter(|other| std::ptr::eq(other.format.system, page.format.system));
        let given = self.options.instance.as_deref().map(str::to_lowercase);
        let shared = || {
            let mut known = self.shared.instances.borrow_mut();
            let entry = known.entry((page.format.system.title, what));
            entry.or_insert_with(|| only(siblings.flat_map(&named_by).collect())).clone()
        };
        only(named_by(page))
            .or_else(|| given.clone().filter(|given| fits(given)))
            .or_else(shared)
            .ok_or_else(|| self.lacks_instance(page, what))
    }

    pub(crate) fn lacks_instance(&self, page: &Page, what: &'static str) -> ImportError {
        match self.options.instance.as_deref().map(str::to_lowercase) {
            Some(given) => page.document.invalid(format!("it names no {what}, and neither does --instance {given}")),
            None => ImportError::NeedsInstance { file: page.document.name.clone(), what },
        }
    }
}

impl Listing<'_> {
    pub(crate) fn rows<T: DeserializeOwned>(&self) -> Result<Vec<T>, ImportError> {
        rows_of(self.pages.iter().copied())
    }

    /// The records of another kind that came from the same instance.
    pub(crate) fn rows_beside<T: DeserializeOwned>(&self, format: &'static Format) -> Result<Vec<T>, ImportError> {
        let is_ours = |page: &&Page| self.batch.instance_of(page).is_ok_and(|instance| instance == self.instance);
        rows_of(self.batch.pages_of(format).filter(is_ours))
    }

    pub(crate) fn is_live(&self) -> bool {
        self.live.is_some()
    }

    pub(crate) fn failures(&self) -> impl Iterator<Item = &Failure> {
        self.live.iter().flat_map(|live| &live.failures)
    }

    /// Why the pages may not hold every record. `None` when they do.
    pub(crate) fn doubt(&self) -> Option<&'static str> {
        let continuing = self.pages.iter().filter(|page| page.document.continues()).count();
        if self.is_live() {
            self.failures().next().map(|_| "a call failed")
        } else if self.lacks_a_last_page() {
            Some("the listing goes on past the pages given")
        } else if self.pages.iter().all(|page| page.stands_alone()) {
            Some("the export is of single objects, not a listing")
        } else if self.batch.options.complete || (continuing == 0 && self.pages.iter().all(|page| page.marks_gaps())) {
            None
        } else {
            Some("the export cannot show that it is whole (pass --complete if it is)")
        }
    }

    /// Members and the like are listed for one parent at a time, and each parent's pages must come to an end.
    fn lacks_a_last_page(&self) -> bool {
        let by_parent = self.pages.iter().into_group_map_by(|Page { document, origin, .. }| {
            let parent = document.graph_context().and_then(Guid::last_in);
            (parent.or_else(|| Guid::last_in(&document.file_name())), origin.operation.map(|it| it.command))
        });
        by_parent.values().any(|pages| pages.iter().all(|page| page.document.continues()))
    }
}

/// Serde quotes text that it did not expect, and that text may be a secret.
fn unquoted(message: &str) -> String {
    match (message.split_once("string \""), message.rsplit_once("\", expected")) {
        (Some((before, _)), Some((_, after))) => format!("{before}string, expected{after}"),
        _ => message.to_owned(),
    }
}

fn rows_of<'a, T: DeserializeOwned>(pages: impl Iterator<Item = &'a Page>) -> Result<Vec<T>, ImportError> {
    pages.map(Page::rows).collect::<Result<Vec<_>, _>>().map(|pages| pages.into_iter().flatten().collect())
}
