//! A token fits every trust that its subject matches. So a subject leads to each pattern that covers it.

use selvage_authority::linking::Record;
use selvage_authority::{Award, Evaluator, Explanation, Passage, Plain, Question, Reading};
use selvage_domain::{EdgeType, EntityId, EntityType};
use selvage_wildcards::{glob_covers, has_wildcard};

use crate::SYSTEM;

/// A holder that may be an OIDC subject.
pub(crate) struct Bearer<'a>(pub(crate) Plain<'a>);

struct Token {
    issuer: String,
    subject: String,
}

pub(crate) fn read(record: &Record<'_>) -> Option<Reading> {
    (record.entity.source_system == "oidc").then_some(())?;
    let (issuer, subject) = (record.text("issuer")?, record.text("subject")?);
    let mut reading = Reading::new(&SYSTEM, record);
    reading.keys = [subjects(&issuer)].into_iter().chain(has_wildcard(&subject).then(|| patterns(&issuer))).collect();
    reading.is_outsider = record.entity.entity_type != EntityType::Workload;
    Some(reading)
}

/// Where to find the subjects that a pattern may cover.
pub(crate) fn narrower_keys(pattern: &Reading) -> Vec<String> {
    token(pattern).filter(|it| has_wildcard(&it.subject)).map(|it| subjects(&it.issuer)).into_iter().collect()
}

impl<'a> Evaluator<'a> for Bearer<'a> {
    fn awards(&self, question: &Question<'_>) -> Vec<Award> {
        self.0.awards(question)
    }

    fn explain(&self, question: &Question<'_>) -> Explanation {
        self.0.explain(question)
    }

    fn passages(&self) -> Vec<(EntityId, EdgeType, Passage)> {
        let Some(own) = self.0.holder.reading.and_then(token) else { return Vec::new() };
        let covers = |wider: &Token| wider.subject != own.subject && glob_covers(&wider.subject, &own.subject);
        let mut wider = self.0.around.under(&patterns(&own.issuer));
        wider.retain(|pattern| token(pattern.reading).is_some_and(covers));
        let open = Passage::Open { doubt: None, is_final: true, by_code: false, rests_on: Vec::new() };
        wider.iter().map(|pattern| (pattern.id, EdgeType::AUTHENTICATES_AS, open.clone())).collect()
    }
}

fn token(reading: &Reading) -> Option<&Token> {
    reading.detail(&SYSTEM, |reading| {
        let [issuer, subject] = ["issuer", "subject"].map(|key| reading.properties.text(key).unwrap_or_default());
        Token { issuer, subject }
    })
}

/// The issuer, and the subject or pattern, that an entity stands for.
pub fn token_of(reading: &Reading) -> Option<(&str, &str)> {
    token(reading).map(|token| (token.issuer.as_str(), token.subject.as_str()))
}

/// The key of all an issuer's subjects and patterns.
pub fn subjects(issuer: &str) -> String {
    format!("oidc:subjects:{issuer}")
}

fn patterns(issuer: &str) -> String {
    format!("oidc:patterns:{issuer}")
}
