//! The table of AWS's actions. Each has a number, and those of one service or prefix are neighbours.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use roaring::RoaringBitmap;
use selvage_authority::Level;
use selvage_wildcards::{glob_covers, has_wildcard, literal_start};

use super::levels;
use crate::arns;

/// Other services' actions list these services' resources as what they use, which gives nothing on them.
const SELF_CONTAINED: [&str; 9] = ["s3", "kms", "secretsmanager", "sqs", "sns", "lambda", "dynamodb", "ecr", "iam"];

/// Actions, by number.
pub(crate) type Set = RoaringBitmap;

/// Whether two sets share an action. One is often a single action and the other thousands, which are not walked.
pub(crate) fn meet(one: &Set, other: &Set) -> bool {
    let (few, many) = if one.len() <= other.len() { (one, other) } else { (other, one) };
    if few.len() * 16 <= many.len() { few.iter().any(|number| many.contains(number)) } else { !few.is_disjoint(many) }
}

pub(crate) static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| Catalogue::read(include_str!("table.txt")));

#[derive(Default)]
pub(crate) struct Catalogue {
    names: Vec<&'static str>,
    services: Vec<(&'static str, Range<u32>)>,
    /// By the service in their ARNs: each type of resource, and the actions on it.
    types: HashMap<&'static str, Vec<([&'static str; 6], Set)>>,
    /// By the same: all that [`Self::fitting`] can give.
    by_service: HashMap<&'static str, Set>,
    by_level: [Set; 4],
    pub(crate) all: Set,
    /// The actions to which resource control policies apply.
    pub(crate) under_rcps: Set,
}

impl Catalogue {
    fn read(table: &'static str) -> Self {
        let mut catalogue = Self::default();
        for section in table.split("\n[").skip(1) {
            let (service, rest) = section.split_once(']').unwrap_or_default();
            catalogue.add(service, rest);
        }
        catalogue.all.insert_range(0..catalogue.len());
        catalogue
    }

    fn add(&mut self, service: &'static str, section: &'static str) {
        let (start, mut types) = (self.len(), Vec::new());
        for line in section.lines().skip(1) {
            if let Some(arns) = line.strip_prefix("= ") {
                types.push((arns, Set::new()));
                continue;
            }
            let (number, mut words) = (self.len(), line.split(' '));
            let (name, level) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
            self.names.push(name);
            self.by_level[levels::judge(service, name, level) as usize].insert(number);
            words.filter_map(|word| word.parse::<usize>().ok()).for_each(|index| _ = types[index].1.insert(number));
        }
        for (arns, actions) in types {
            let is_own = |arn: &[&str; 6]| !SELF_CONTAINED.contains(&arn[2]) || arn[2] == service || service == "sts";
            for arn in arns.split(' ').map(arns::segments).filter(is_own) {
                *self.by_service.entry(arn[2]).or_default() |= &actions;
                let types = self.types.entry(arn[2]).or_default();
                match types.iter_mut().find(|(known, _)| *known == arn) {
                    Some((_, known)) => *known |= &actions,
                    None => types.push((arn, actions.clone())),
                }
            }
        }
        if section.starts_with(" rcp") {
            self.under_rcps.insert_range(start..self.len());
        }
        let own = start..self.len();
        self.by_service.entry(service).or_default().insert_range(own.clone());
        self.services.push((service, own));
    }

    pub(crate) fn len(&self) -> u32 {
        self.names.len() as u32
    }

    /// The service and the name.
    pub(crate) fn name(&self, number: u32) -> (&'static str, &'static str) {
        (self.service_of(number).0, self.names[number as usize])
    }

    pub(crate) fn service_of(&self, number: u32) -> &(&'static str, Range<u32>) {
        &self.services[self.services.partition_point(|(_, range)| range.end <= number)]
    }

    pub(crate) fn at_level(&self, level: Level) -> &Set {
        &self.by_level[level as usize]
    }

    /// The actions that a pattern in lower case matches.
    pub(crate) fn matching(&self, pattern: &str) -> Set {
        let mut set = Set::new();
        let Some((service, name)) = pattern.split_once(':').or((pattern == "*").then_some(("*", "*"))) else {
            return set;
        };
        let first = self.services.partition_point(|(known, _)| *known < literal_start(service));
        let candidates = self.services[first..].iter().take(if has_wildcard(service) { usize::MAX } else { 1 });
        for (_, range) in candidates.filter(|(known, _)| glob_covers(service, known)) {
            let starting = self.starting_with(range, literal_start(name));
            if name.strip_suffix('*') == Some(literal_start(name)) {
                set.insert_range(starting);
            } else {
                set.extend(starting.filter(|&number| glob_covers(name, &self.names[number as usize].to_lowercase())));
            }
        }
        set
    }

    /// Those of one service's actions whose names start so, whatever the case.
    pub(crate) fn starting_with(&self, service: &Range<u32>, start: &str) -> Range<u32> {
        let names = &self.names[service.start as usize..service.end as usize];
        let fold = |byte: u8| byte.to_ascii_lowercase();
        let order = |name: &str| name.bytes().take(start.len()).map(fold).cmp(start.bytes().map(fold));
        let end = |last: Ordering| service.start + names.partition_point(|name| order(name) <= last) as u32;
        end(Ordering::Less)..end(Ordering::Equal)
    }

    /// The actions that can be about something that the ARN or pattern matches. For a type of resource that the table
    /// lacks, those of its service.
    pub(crate) fn fitting(&self, arn: &str) -> Set {
        let Some(service) = arns::service(arn) else { return self.all.clone() };
        let fitting = self.types_of(arn).fold(Set::new(), |all, actions| all | actions);
        if fitting.is_empty() { self.matching(&format!("{service}:*")) } else { fitting }
    }

    /// Whether any of the actions is among the [fitting](Self::fitting) ones.
    pub(crate) fn fits(&self, arn: &str, actions: &Set) -> bool {
        self.may_fit(arn, actions)
            && (self.types_of(arn).any(|fitting| meet(fitting, actions)) || meet(&self.fitting(arn), actions))
    }

    /// The same for any resource of the ARN's service, which is far quicker to tell.
    pub(crate) fn may_fit(&self, arn: &str, actions: &Set) -> bool {
        let possible = arns::service(arn).map_or(Some(&self.all), |service| self.by_service.get(service));
        possible.is_some_and(|possible| meet(possible, actions))
    }

    /// The actions of each type of resource that the ARN or pattern may be.
    fn types_of(&self, arn: &str) -> impl Iterator<Item = &Set> {
        let asked = arns::segments(arn);
        // A bucket's name has no slash, though its pattern would match one.
        let is_object = asked[5].contains('/');
        let fits = move |known: &[&str; 6]| {
            arns::segments_overlap(known, &asked) && !(is_object && known[2..] == ["s3", "", "", "*"])
        };
        let types = arns::service(arn).and_then(|service| self.types.get(service)).into_iter().flatten();
        types.filter(move |(known, _)| fits(known)).map(|(_, actions)| actions)
    }

    /// The known actions that are spelt most like this one, the likeliest first.
    pub(crate) fn nearest(&self, action: &str, among: &Set) -> Vec<String> {
        let action = action.to_lowercase();
        let distance = |(service, name): (&str, &str)| match action.contains(':') {
            true => strsim::osa_distance(&action, &format!("{service}:{name}").to_lowercase()),
            false => strsim::osa_distance(&action, &name.to_lowercase()),
        };
        let scored = self.all.iter().map(|number| (distance(self.name(number)), !among.contains(number), number));
        let mut near: Vec<_> = scored.filter(|&(distance, ..)| distance <= 1 + action.len() / 6).collect();
        near.sort_unstable();
        let best = near.first().map(|&(distance, unfit, _)| (distance, unfit));
        let names = near.iter().take_while(|it| Some((it.0, it.1)) == best).take(3).map(|it| self.name(it.2));
        names.map(|(service, name)| format!("{service}:{name}")).collect()
    }
}
