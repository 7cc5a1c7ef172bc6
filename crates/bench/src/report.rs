//! The results, as Markdown tables.

use std::time::Duration;

use crate::database::Backend;
use crate::estate::Counts;
use crate::linking::Linking;
use crate::load::Load;
use crate::native::Native;
use crate::native::process::Spent;
use crate::shapes::Shape;

pub(crate) fn linking(Linking { records, links, clusters, selvage, splink }: &Linking) {
    println!(
        "\n### Linking in memory\n\n| Records | Links | Clusters | Selvage | Splink (× Selvage) |\n|---|---|---|---|---|"
    );
    row([records.to_string(), links.to_string(), clusters.to_string(), time(*selvage), against(*splink, *selvage)]);
}

pub(crate) fn native(runs: &[Native]) {
    let line = |name: &str, cell: &dyn Fn(&Native) -> String| {
        row(std::iter::once(name.to_owned()).chain(runs.iter().map(cell)))
    };
    let size =
        |bytes: u64, run: &Native| format!("{} ({:.1})", mebibytes(bytes), bytes as f64 / run.input_bytes as f64);
    println!("\n### Native exports, in processor time\n");
    line("Accounts", &|run| run.accounts.to_string());
    println!("{}|", "|---".repeat(runs.len() + 1));
    line("Entities, paths", &|run| format!("{}, {}", run.status["entities"], run.status["paths"]));
    line("The files", &|run| format!("{:.1} MiB", run.input_bytes as f64 / f64::from(1 << 20)));
    line("`jq empty`", &|run| time(run.parse));
    line("First load (× `jq`)", &|run| spent(&run.first, run.parse));
    line("First load: by the clock, peak memory", &|run| {
        format!("{}, {}", time(run.first.clock), mebibytes(run.first.peak_bytes))
    });
    line("The store (× the files)", &|run| size(run.store_bytes, run));
    for (index, (name, _)) in runs.iter().take(1).flat_map(|run| run.later.iter().enumerate()) {
        let cell = |run: &Native| {
            let cost = |it: &Spent| format!("{}, {}", spent(it, run.first.processor), mebibytes(it.peak_bytes));
            run.later.get(index).map(|(_, it)| cost(it)).unwrap_or_default()
        };
        line(&format!("{name} (× the first load), peak memory"), &cell);
    }
    line("Services on MongoDB: by the clock", &|run| run.on_mongo.map(|it| time(it.0)).unwrap_or_default());
    line("Services on MongoDB: disk (× the files)", &|run| run.on_mongo.map(|it| size(it.1, run)).unwrap_or_default());
}

pub(crate) fn commands(title: &str, commands: &[(impl std::fmt::Display, Spent)]) {
    println!("\n### {title}\n\n| | By the clock | Processor time | Peak memory |\n|---|---|---|---|");
    for (name, it) in commands {
        let clock = format!("{}{}", if it.is_stopped { "stopped at " } else { "" }, time(it.clock));
        row([name.to_string(), clock, time(it.processor), mebibytes(it.peak_bytes)]);
    }
}

fn spent(spent: &Spent, reference: Duration) -> String {
    format!("{}{}", if spent.is_stopped { "stopped at " } else { "" }, against(spent.processor, reference))
}

pub(crate) fn loads(backend: &Backend, runs: &[Load]) {
    let Some(smallest) = runs.first() else { return };
    let line =
        |name: &str, cell: &dyn Fn(&Load) -> String| row(std::iter::once(name.to_owned()).chain(runs.iter().map(cell)));
    println!("\n### {backend}\n");
    line("Entities", &|run| run.counts.entities.to_string());
    println!("{}|", "|---".repeat(runs.len() + 1));
    line("Edges, links, paths", &|run| format!("{}, {}, {}", run.counts.edges, run.counts.links, run.counts.paths));
    line("Scans", &|run| mebibytes(run.scan_bytes));
    line("Floor", &|run| time(run.floor));
    line("First load (× the floor)", &|run| against(run.first.time, run.floor));
    line("First load: stored", &|run| mebibytes(run.first.bytes));
    line("First load: on disk", &|run| mebibytes(run.bytes_on_disk));
    line("First load: graph rows", &|run| run.first.graph_rows.to_string());
    line("Rescan (× the first load)", &|run| against(run.rescan.time, run.first.time));
    line("Rescan: stored (× the first load)", &|run| {
        format!("{:.4}", run.rescan.bytes as f64 / run.first.bytes as f64)
    });
    line("Rescan: graph rows", &|run| run.rescan.graph_rows.to_string());
    line("100 changes, median (× the smallest estate)", &|run| against(run.incremental, smallest.incremental));
    for (index, (name, least)) in smallest.reads.iter().enumerate() {
        line(&format!("{name}, p99 (× the smallest estate)"), &|run| against(run.reads[index].1, *least));
    }
    if smallest.collection_scans.is_some() {
        line("Collection scans during those reads", &|run| run.collection_scans.unwrap_or_default().to_string());
    }
    for (index, (name, _)) in smallest.peak_memory.iter().enumerate() {
        line(&format!("Peak memory, `{name}`"), &|run| {
            run.peak_memory.get(index).map_or_else(String::new, |it| mebibytes(it.1))
        });
    }
}

/// How each estate compares with the one before it.
pub(crate) fn growth(runs: &[Load]) {
    let most_memory = |run: &Load| run.peak_memory.iter().map(|(_, bytes)| *bytes).max().unwrap_or_default() as f64;
    for [small, large] in runs.array_windows() {
        println!(
            "\nFrom {} entities to {}: {:.1} × the first load's time, {:.1} × the floor, {:.1} × the memory.",
            small.counts.entities,
            large.counts.entities,
            large.first.time.div_duration_f64(small.first.time),
            large.floor.div_duration_f64(small.floor),
            most_memory(large) / most_memory(small),
        );
    }
}

pub(crate) fn shapes(backend: &Backend, shapes: &[Shape]) {
    let work = |counts: Counts| counts.entities + counts.edges + counts.links + counts.routes + counts.grants;
    println!("\n### {backend}: hard shapes\n");
    row(["Shape", "Input, links, routes and grants (× a tenth)", "Paths", "First load (× a tenth)"].map(str::to_owned));
    println!("|---|---|---|---|");
    for Shape { name, tenth, full } in shapes {
        let growth = format!("{} ({:.1})", work(full.0), work(full.0) as f64 / work(tenth.0) as f64);
        row([(*name).to_owned(), growth, full.0.paths.to_string(), against(full.1, tenth.1)]);
    }
}

fn row(cells: impl IntoIterator<Item = String>) {
    println!("| {} |", Vec::from_iter(cells).join(" | "));
}

fn against(taken: Duration, reference: Duration) -> String {
    format!("{} ({:.2})", time(taken), taken.div_duration_f64(reference))
}

fn time(taken: Duration) -> String {
    match taken.as_secs_f64() {
        seconds if seconds < 1.0 => format!("{:.1} ms", seconds * 1000.0),
        seconds => format!("{seconds:.1} s"),
    }
}

fn mebibytes(bytes: u64) -> String {
    format!("{} MiB", bytes >> 20)
}
