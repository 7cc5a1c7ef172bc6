//! `selvage explain`

use selvage_domain::{CorrelationKind, EntityType};
use selvage_pipeline::{
    Access, AccessList, AsOf, AuthorityPath, Correlation, EntityDetail, EntitySummary, Lineage, LinkExplanation, List,
    PathId,
};
use serde::Serialize;

use crate::client::{Client, Request};
use crate::context::Context;
use crate::failure::{Exit, Result};
use crate::options::Moment;
use crate::output::{Block, Text, bold, text};
use crate::views::entity::{self, Names};
use crate::views::trail::{self, Actions};
use crate::views::{links, profile, words};

const MOST_BRIDGES: usize = 1000;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// An entity's name, source id, ARN, id or id prefix, or a path's id
    a: String,
    /// A second entity: show how A gets to it, and why the two are linked or not
    b: Option<String>,
    #[command(flatten)]
    moment: Moment,
}

#[derive(Serialize)]
struct Profile {
    entity: EntityDetail,
    /// Null for a removed entity.
    lineage: Option<Lineage>,
    bridges: Vec<Correlation>,
}

#[derive(Serialize)]
struct Connection {
    #[serde(flatten)]
    link: LinkExplanation,
    /// The ways from A to B.
    access: Vec<Access>,
}

pub(super) async fn run(args: Args, context: &Context<'_>) -> Result<Exit> {
    let (client, as_of) = (context.connect().await?, args.moment.as_of);
    match (args.a.parse(), &args.b) {
        (_, Some(b)) => two(&args.a, b, as_of, &client, context).await?,
        (Ok(id), None) => path(id, as_of, &client, context).await?,
        (Err(_), None) => one(&args.a, as_of, &client, context).await?,
    }
    context.warn_about_answer(&client).await;
    Ok(Exit::Done)
}

async fn path(id: PathId, as_of: Option<AsOf>, client: &Client, context: &Context<'_>) -> Result<()> {
    let path: AuthorityPath = client.send(Request::get(format!("/authority-paths/{id}")).param("as_of", as_of)).await?;
    context.screen.show(&path, || {
        let by = Text::maybe(path.opened_by_sync_id.as_ref().map(|sync| text![" by sync ", sync]));
        let mut block = trail::path(&path, Actions::All);
        block.part(Block::of(text!["It opened at ", words::time(path.opened_at), by, "."]));
        block
    });
    Ok(())
}

async fn one(name: &str, as_of: Option<AsOf>, client: &Client, context: &Context<'_>) -> Result<()> {
    let entity = client.entity(name, as_of).await.map_err(|failure| context.or_search(failure, name))?;
    let id = entity.document.entity.id;
    let lineage = match client.send(Request::get(format!("/identities/{id}/lineage")).param("as_of", as_of)).await {
        Err(failure) if failure.is_not_found() => None,
        lineage => Some(lineage?),
    };
    let request = Request::get("/correlations").param("entity_id", Some(id)).param("as_of", as_of);
    let mut bridges = client.pages(request, MOST_BRIDGES).gather::<List<Correlation>>().await?.items;
    bridges.retain(|correlation| correlation.link.kind != CorrelationKind::SameEntity);

    let profile = Profile { entity, lineage, bridges };
    context.screen.show(&profile, || {
        let command = |command| context.suggest(command).operand(name).option("--as-of", as_of);
        let mut block = profile.view();
        block.next_steps([(command("reach"), "what it can reach"), (command("who-can"), "who can get to it")]);
        block
    });
    Ok(())
}

impl Profile {
    fn view(&self) -> Block {
        let mut block = profile::heading(&self.entity.document.entity);
        if let Some(lineage) = &self.lineage {
            let heading = match lineage.canonical.entity_ids.len() {
                1 => "Source records".to_owned(),
                _ => format!("Source records: one identity in {}", lineage.canonical.source_systems.join(", ")),
            };
            block.section(heading, profile::source_records(lineage));
            block.section("Links", lineage.correlations.iter().map(links::correlation).collect());
            block.section("Properties", profile::properties(&lineage.canonical.property_provenance));
        }
        block.section("Bridges", self.bridges.iter().map(links::correlation).collect());
        block.section("Relationships", profile::relationships(&self.entity));
        block
    }
}

async fn two(a: &str, b: &str, as_of: Option<AsOf>, client: &Client, context: &Context<'_>) -> Result<()> {
    let request = Request::get("/explain").param("a", Some(a)).param("b", Some(b)).param("as_of", as_of);
    let link: LinkExplanation = client.send(request).await?;
    let connection = Connection { access: ways(&link.a, &link.b, as_of, client).await?, link };

    context.screen.show(&connection, || {
        let Connection { link, access } = &connection;
        let (from, to) = (bold(entity::described(&link.a)), bold(entity::described(&link.b)));
        let mut block = Block::of(match access.len() {
            0 => text![from, " has no way to ", to, " that the scans show."],
            ways => text![from, " has ", words::count(ways, "way"), " to ", to, "."],
        });
        block.part(
            access.iter().map(|way| trail::draw(&way.trail, Names::of(&way.trail.entities), Actions::All)).collect(),
        );
        block.section("Are they linked?", links::explanation(link));
        block
    });
    Ok(())
}

async fn ways(a: &EntitySummary, b: &EntitySummary, as_of: Option<AsOf>, client: &Client) -> Result<Vec<Access>> {
    // Searching back from B finds wildcard grants and ways to act as B. It cannot find a policy, which only leads on.
    let mut ways =
        search(Request::get("/who-can").param("resource", Some(b.id)), as_of, client, |way| way.origin_id == a.id)
            .await?;
    if ways.is_empty() && matches!(b.entity_type, EntityType::Role | EntityType::Permission) {
        let passes = |way: &Access| way.trail.entities.contains_key(&b.id);
        ways = search(Request::get(format!("/entities/{}/reach", a.id)), as_of, client, passes).await?;
    }
    Ok(ways)
}

async fn search(
    request: Request,
    as_of: Option<AsOf>,
    client: &Client,
    keep: impl Fn(&Access) -> bool,
) -> Result<Vec<Access>> {
    let (mut pages, mut found) =
        (client.pages(request.param("as_of", as_of).doing("Searching"), usize::MAX), Vec::new());
    while let Some(page) = pages.next::<AccessList>().await? {
        found.extend(page.items.into_iter().filter(&keep));
    }
    Ok(found)
}
