//! The limits past which a scan is held, and how long what is missing is kept.

use std::collections::BTreeMap;
use std::str::FromStr;

use axum::response::{IntoResponse as _, Response};
use itertools::Itertools as _;
use maud::{Markup, html};
use selvage_domain::EntityType;
use selvage_pipeline::{SafetySettings, SettingsSection};
use strum::VariantArray as _;

use crate::extract::Fields;
use crate::failure::{Failure, Result};
use crate::gate::Visitor;
use crate::page::Page;
use crate::view::notice::Done;
use crate::view::{block, entity, field, text};

/// The form's values as text, by field name. A blank one means the default.
type Typed = BTreeMap<String, String>;

/// One number in the settings.
struct Dial {
    name: &'static str,
    /// The words before and after its box.
    sentence: (&'static str, &'static str),
    /// 100 when it is shown as a percentage.
    scale: f64,
    value: fn(&mut SafetySettings) -> &mut f64,
}

#[rustfmt::skip]
const DIALS: [Dial; 10] = [
    Dial { name: "deletion_threshold", sentence: ("Hold a scan that lacks over", "% of its entities"), scale: 100.0, value: |it| &mut it.deletion_threshold },
    Dial { name: "edge_threshold", sentence: ("Hold a scan that drops over", "% of its edges"), scale: 100.0, value: |it| &mut it.edge_threshold },
    Dial { name: "volume_threshold", sentence: ("Hold a scan with under", "% of the usual nodes"), scale: 100.0, value: |it| &mut it.volume_threshold },
    Dial { name: "erosion_threshold", sentence: ("Hold a scan with under", "% of the week's peak"), scale: 100.0, value: |it| &mut it.erosion_threshold },
    Dial { name: "growth_limit", sentence: ("Hold a scan with over", "times the usual nodes"), scale: 1.0, value: |it| &mut it.growth_limit },
    Dial { name: "duration_threshold", sentence: ("Hold a scan that took under", "% of the median time"), scale: 100.0, value: |it| &mut it.duration_threshold },
    Dial { name: "hold_score", sentence: ("Hold a scan scoring under", "for health"), scale: 1.0, value: |it| &mut it.hold_score },
    Dial { name: "reject_score", sentence: ("Reject a scan scoring under", "for health"), scale: 1.0, value: |it| &mut it.reject_score },
    Dial { name: "path_threshold", sentence: ("Hold the removal of over", "% of all paths"), scale: 100.0, value: |it| &mut it.path_threshold },
    Dial { name: "stitch_threshold", sentence: ("Halt a run that relinks over", "% of all entities"), scale: 100.0, value: |it| &mut it.stitch_threshold },
];
const MINIMUM_COUNT: &str = "minimum_count";
const MINIMUM_SENTENCE: (&str, &str) = ("Trip no guard over fewer than", "entities, edges or paths");
const MINIMUM_COUNTS: &str = "minimum_counts";
const MINIMUM_COUNTS_LABEL: &str = "The same for some connectors, one on each line";
const RETENTION: &str = "retention_days";
const RETENTION_SENTENCE: (&str, &str) = ("Keep history for", "days, or blank for ever");
const VERSION: &str = "version";

pub(crate) async fn show(visitor: Visitor) -> Result<Page> {
    let version = visitor.service.settings_version(visitor.tenant(), SettingsSection::Safety).await?;
    let current = visitor.service.safety_settings(visitor.tenant()).await?;
    let changed = html! {
        @if let Some((by, at)) = current.updated_by.zip(current.updated_at) {
            "Last changed by " (visitor.key_names().await?.of(&by)) ", " (text::moment(at))
        }
    };
    let mut typed = written(current.settings.clone());
    typed.insert(VERSION.to_owned(), version.to_string());
    Ok(form(&visitor, &typed, &current.settings, changed))
}

pub(crate) async fn save(visitor: Visitor, Fields(typed): Fields<Typed>) -> Response {
    let saved = async {
        let seen = super::seen(number(&typed, VERSION).map_err(Failure::bad_request)?);
        Ok::<_, Failure>(visitor.service.replace_safety_settings(&visitor.caller, checked(&typed)?, seen).await?)
    };
    match saved.await {
        Ok(_) => Done::Saved.then("/settings/safety").into_response(),
        Err(failure) => form(&visitor, &typed, &SafetySettings::default(), html! {}).failed(&failure).into_response(),
    }
}

fn type_fields(of: EntityType) -> [String; 2] {
    [format!("type_thresholds.{of}"), format!("grace_hours.{of}")]
}

/// Without the noise that scaling a binary fraction adds.
fn plain(number: f64) -> String {
    ((number * 1e9).round() / 1e9).to_string()
}

fn written(mut settings: SafetySettings) -> Typed {
    let mut typed: Typed =
        DIALS.iter().map(|dial| (dial.name.to_owned(), plain(*(dial.value)(&mut settings) * dial.scale))).collect();
    typed.insert(MINIMUM_COUNT.to_owned(), settings.minimum_count.to_string());
    let counts = settings.minimum_counts.iter().map(|(kind, count)| format!("{kind} = {count}")).join("\n");
    typed.insert(MINIMUM_COUNTS.to_owned(), counts);
    typed.extend(settings.retention_days.map(|days| (RETENTION.to_owned(), days.to_string())));
    for of in EntityType::VARIANTS {
        let [threshold, grace] = type_fields(*of);
        typed.extend(settings.type_thresholds.get(of).map(|share| (threshold, plain(share * 100.0))));
        typed.extend(settings.grace_hours.get(of).map(|&hours| (grace, plain(hours))));
    }
    typed
}

/// The settings have the rules, and speak of shares. Trying each box alone finds the one to name in the form's words.
fn checked(typed: &Typed) -> Result<SafetySettings> {
    let is_wrong = |&(name, text): &(&String, &String)| {
        read(&Typed::from([(name.clone(), text.clone())])).is_none_or(|alone| alone.validate().is_err())
    };
    let refusal = |(name, text): (&String, &String)| {
        let (label, range) = described(name);
        format!("“{label}” takes {range}, not “{text}”.")
    };
    let refusals = typed.iter().filter(is_wrong).map(refusal).join("\n");
    read(typed).filter(|_| refusals.is_empty()).ok_or_else(|| Failure::bad_request(refusals))
}

/// What a box is called on the form, and what it takes.
fn described(name: &str) -> (String, &'static str) {
    const PERCENTAGE: &str = "a number from 0 to 100";
    let sentence = |(before, after): (&str, &str)| format!("{before} … {after}");
    let by_type =
        EntityType::VARIANTS.iter().find_map(|&of| Some((of, type_fields(of).iter().position(|it| it == name)?)));
    match (name, DIALS.iter().find(|dial| dial.name == name), by_type) {
        ("growth_limit", Some(dial), _) => (sentence(dial.sentence), "a number of 1 or more"),
        (_, Some(dial), _) => {
            (sentence(dial.sentence), if dial.scale > 1.0 { PERCENTAGE } else { "a number from 0 to 1" })
        }
        (_, _, Some((of, 0))) => (format!("{}, % missing", entity::type_name(of)), PERCENTAGE),
        (_, _, Some((of, _))) => (format!("{}, hours", entity::type_name(of)), "a number of hours, up to ten years"),
        (RETENTION, ..) => (sentence(RETENTION_SENTENCE), "a whole number of days, from 1 up to a century"),
        (MINIMUM_COUNTS, ..) => (MINIMUM_COUNTS_LABEL.to_owned(), "lines such as aws-*-lambda = 5"),
        _ => (sentence(MINIMUM_SENTENCE), "a whole number"),
    }
}

/// `None` if a box does not hold what it takes.
fn read(typed: &Typed) -> Option<SafetySettings> {
    let mut settings = SafetySettings::default();
    for dial in &DIALS {
        if let Some(number) = number::<f64>(typed, dial.name).ok()? {
            *(dial.value)(&mut settings) = number / dial.scale;
        }
    }
    settings.minimum_count = number(typed, MINIMUM_COUNT).ok()?.unwrap_or(settings.minimum_count);
    settings.retention_days = number(typed, RETENTION).ok()?;
    for line in typed.get(MINIMUM_COUNTS).into_iter().flat_map(|it| it.lines()).filter(|it| !it.trim().is_empty()) {
        let (kind, count) = line.rsplit_once('=')?;
        settings.minimum_counts.insert(kind.trim().to_owned(), count.trim().parse().ok()?);
    }
    for &of in EntityType::VARIANTS {
        let [threshold, grace] = type_fields(of);
        settings.type_thresholds.extend(number::<f64>(typed, &threshold).ok()?.map(|percent| (of, percent / 100.0)));
        settings.grace_hours.extend(number(typed, &grace).ok()?.map(|hours| (of, hours)));
    }
    Some(settings)
}

fn number<T: FromStr>(typed: &Typed, name: &str) -> Result<Option<T>, T::Err> {
    typed.get(name).map(|text| text.parse()).transpose()
}

/// A blank box shows the value that is then in force.
fn form(visitor: &Visitor, typed: &Typed, in_force: &SafetySettings, changed: Markup) -> Page {
    let defaults = written(SafetySettings::default());
    let input = |name: &str, default: Option<&String>, label: Option<String>| {
        html! {
            input type="number" min="0" step="any" name=(name) value=[typed.get(name)] placeholder=[default]
                aria-label=[label];
        }
    };
    let dial = |name: &str, (before, after): (&str, &str)| {
        html! {
            label.dial { span { (before) } (input(name, defaults.get(name), None)) span { (after) } }
        }
    };
    let guards = html! {
        div.padded {
            @for it in &DIALS { (dial(it.name, it.sentence)) }
            (dial(MINIMUM_COUNT, MINIMUM_SENTENCE))
            (field::lines(MINIMUM_COUNTS, MINIMUM_COUNTS_LABEL, typed.get(MINIMUM_COUNTS).map(String::as_str), "aws-*-lambda = 5"))
        }
    };
    let by_type = html! {
        table.compared {
            thead {
                tr { td {} th scope="col" { "Hold if over, % missing" } th scope="col" { "Keep as stale, hours" } }
            }
            @for &of in EntityType::VARIANTS {
                @let ([threshold, grace], name) = (type_fields(of), entity::type_name(of));
                tr {
                    th scope="row" { (name) }
                    td {
                        (input(
                            &threshold, Some(
                                &plain(in_force.type_threshold(of) * 100.0)
                            ), Some(format!("{name}, % missing"))
                        ))
                    }
                    td {
                        (input(
                            &grace, Some(
                                &plain(in_force.grace(of).as_secs_f64() / 3600.0)
                            ), Some(format!("{name}, hours"))
                        ))
                    }
                }
            }
        }
    };
    super::page(
        visitor,
        html! {
            form method="post" {
                (visitor.csrf_field()) (super::version_field(typed.get(VERSION).and_then(|it| it.parse().ok())))
                fieldset.stack disabled[!visitor.is_admin()] {
                    div.columns {
                        (block::card("Guards", guards))
                        (block::card_with("By type of entity", "Blank means the default", by_type))
                    }
                    (block::card_with("History", "What is pruned cannot be brought back", html! {
                        div.padded { (dial(RETENTION, RETENTION_SENTENCE)) }
                    }))
                    div.filters { @if visitor.is_admin() { button.primary { "Save" } } span.muted { (changed) } }
                }
            }
        },
    )
}
