//! What every command is given: where to act, and where to print.

use std::collections::HashSet;
use std::fmt::Display;

use itertools::Itertools as _;
use selvage_domain::EntityId;
use selvage_pipeline::{CsvPage, EntityDetail, EntitySummary, TenantStatus};
use serde::de::DeserializeOwned;

use crate::client::{Client, IfMissing, Page, Request};
use crate::failure::{Failure, Result};
use crate::options::{Extent, Layout, Target};
use crate::output::{Block, Screen, dim};
use crate::suggestion::Suggestion;
use crate::views;

pub(crate) struct Context<'a> {
    pub(crate) target: Target,
    pub(crate) screen: &'a Screen,
}

impl Context<'_> {
    /// Connects to a store that already exists, or to the server.
    pub(crate) async fn connect(&self) -> Result<Client> {
        Client::connect(&self.target, IfMissing::Refuse).await
    }

    pub(crate) async fn connect_or_create(&self) -> Result<Client> {
        Client::connect(&self.target, IfMissing::Create).await
    }

    pub(crate) fn suggest(&self, command: &'static str) -> Suggestion {
        self.target.suggest(command)
    }

    /// Prints a list: page by page as JSON, or gathered and drawn by `view`.
    pub(crate) async fn list<P: Page + DeserializeOwned>(
        &self,
        client: &Client,
        request: Request,
        extent: &Extent,
        view: impl AsyncFnOnce(&P) -> Block,
    ) -> Result<()> {
        let most = extent.most(self.screen.is_json());
        if self.screen.is_json() {
            return self.screen.json_pages(client.pages(request, most)).await;
        }
        let mut list: P = client.pages(request, most).gather().await?;
        self.screen.print(view(&list).await);
        if list.parts().1.is_some() {
            self.screen.note(Block::of(dim(format!("There are more than the first {most}. Add --all for the rest."))));
        }
        Ok(())
    }

    /// [`Context::list`], or CSV page by page. What that could not take into account goes to stderr.
    pub(crate) async fn table<P: Page + CsvPage + DeserializeOwned>(
        &self,
        client: &Client,
        request: Request,
        (extent, layout): (&Extent, &Layout),
        view: impl AsyncFnOnce(&P) -> Block,
    ) -> Result<()> {
        if !layout.is_csv() {
            return self.list(client, request, extent, view).await;
        }
        let (mut pages, mut notes, mut is_first) = (client.pages(request, extent.most(true)), Vec::new(), true);
        while !self.screen.is_closed()
            && let Some(page) = pages.next::<P>().await?
        {
            let rows =
                page.to_csv(std::mem::take(&mut is_first)).map_err(|error| Failure::could_not("write CSV", &error))?;
            self.screen.lines(rows.as_slice()).map_err(|error| Failure::could_not("write CSV", &error))?;
            notes.extend_from_slice(page.not_evaluated());
        }
        self.screen.note(views::access::not_evaluated(&notes.into_iter().unique().collect_vec()));
        Ok(())
    }

    /// What to call an entity in a suggested command: its name if that picks it out, and otherwise its id.
    pub(crate) async fn handle(&self, client: &Client, entity: &EntitySummary) -> String {
        match client.entity(&entity.display_name, None).await {
            Ok(EntityDetail { document, .. }) if document.entity.id == entity.id => entity.display_name.clone(),
            _ => views::entity::short_id(entity.id),
        }
    }

    /// Adds a way to look for a name that was not found.
    pub(crate) fn or_search(&self, mut failure: Failure, name: &str) -> Failure {
        if failure.is_not_found() {
            failure
                .message
                .indent(Block::commands([(self.suggest("entities").operand(name), "names that contain it")]));
        }
        failure
    }

    /// Says why an answer may be out of date. The answer stands even if this cannot be found out.
    pub(crate) async fn warn_if_unsettled(&self, client: &Client) {
        self.warn(client, None).await;
    }

    /// The same after an answer that names the entities that it rests on. It leaves out the holds on others.
    pub(crate) async fn warn_about_answer(&self, client: &Client) {
        self.warn(client, Some(client.take_named())).await;
    }

    async fn warn(&self, client: &Client, named: Option<HashSet<EntityId>>) {
        if let Ok(mut status) = client.send::<TenantStatus>(Request::get("/status")).await {
            status.waiting_for_review.retain(|sync| {
                let lacking = sync.review.as_ref().and_then(|review| review.bears_on.as_ref());
                lacking.zip(named.as_ref()).is_none_or(|(lacking, named)| lacking.iter().any(|id| named.contains(id)))
            });
            views::status::concerns(&status, &self.target).into_iter().for_each(|concern| self.screen.warn(concern));
        }
    }

    pub(crate) fn note(&self, message: impl Display) {
        self.screen.note(Block::paragraph(message));
    }
}
