//! Following a list's cursors.

use selvage_pipeline::{AccessChange, AccessChanges, AccessList, Cursor, List};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{Client, Request};
use crate::failure::Result;

const LARGEST_PAGE: usize = 1000;

pub(crate) struct Pages<'a> {
    client: &'a Client,
    request: Request,
    wanted: usize,
    cursor: Option<Cursor>,
}

/// A document with `items` and `next_cursor`.
pub(crate) trait Page {
    type Item;

    fn parts(&mut self) -> (&mut Vec<Self::Item>, &mut Option<Cursor>);
}

/// A page of any list, for passing on as JSON with every field that the server sent.
#[derive(Deserialize)]
pub(crate) struct OpenPage {
    pub(crate) items: Vec<Value>,
    pub(crate) next_cursor: Option<Cursor>,
    #[serde(flatten)]
    pub(crate) rest: Map<String, Value>,
}

impl<'a> Pages<'a> {
    pub(super) fn new(client: &'a Client, request: Request, wanted: usize) -> Self {
        Self { client, request, wanted, cursor: None }
    }

    pub(crate) async fn next<P: Page + DeserializeOwned>(&mut self) -> Result<Option<P>> {
        if self.wanted == 0 { Ok(None) } else { self.fetch().await.map(Some) }
    }

    /// One page that holds the items of all.
    pub(crate) async fn gather<P: Page + DeserializeOwned>(mut self) -> Result<P> {
        let mut whole: P = self.fetch().await?;
        while let Some(mut page) = self.next::<P>().await? {
            let ((items, cursor), (more, next)) = (whole.parts(), page.parts());
            items.append(more);
            *cursor = next.take();
        }
        Ok(whole)
    }

    async fn fetch<P: Page + DeserializeOwned>(&mut self) -> Result<P> {
        let request = self.request.clone().param("limit", Some(self.wanted.min(LARGEST_PAGE)));
        let mut page: P = self.client.send(request.param("cursor", self.cursor.take())).await?;
        let (items, cursor) = page.parts();
        self.wanted = if cursor.is_some() { self.wanted.saturating_sub(items.len()) } else { 0 };
        self.cursor.clone_from(cursor);
        Ok(page)
    }
}

macro_rules! page {
    ($(<$generic:ident>)? $page:path, $item:ty) => {
        impl$(<$generic>)? Page for $page {
            type Item = $item;

            fn parts(&mut self) -> (&mut Vec<$item>, &mut Option<Cursor>) {
                (&mut self.items, &mut self.next_cursor)
            }
        }
    };
}

page!(<T> List<T>, T);
page!(<T> selvage_pipeline::PathList<T>, T);
page!(AccessList, selvage_pipeline::Access);
page!(selvage_pipeline::Blast, selvage_pipeline::BlastItem);
page!(AccessChanges, AccessChange);
page!(selvage_pipeline::AccessSummary, selvage_pipeline::SummaryRow);
page!(selvage_pipeline::AgentList, selvage_pipeline::Agent);
page!(selvage_pipeline::EntityList, selvage_pipeline::EntityDocument);
page!(selvage_pipeline::RiskList, selvage_pipeline::Risk);
page!(OpenPage, Value);
