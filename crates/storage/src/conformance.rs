//! The tests that every back end must pass. A back end's tests call [`conformance_tests!`](crate::conformance_tests).

#![expect(clippy::unwrap_used, reason = "this is test code that other crates run")]

pub mod concurrency;
mod deleting;
pub mod fairness;
mod fixture;
pub mod leases;
pub mod queue;
pub mod records;
pub mod revisions;
pub mod selections;
mod upgrades;

pub use deleting::deletes_only_what_is_named_and_only_under_a_lease;
pub use fixture::{Fixture, RECEIPTS, TABLES, THINGS, at, id, job, put, row};
pub use upgrades::{earlier_tables, fills_new_indexes, write_before_the_indexes};

/// Defines one `#[tokio::test]` for each promise of [`Store`](crate::Store).
///
/// `$open` is an async function that gives `Some((store, guard))`, or `None` to skip. The store is empty and has
/// [`TABLES`](crate::conformance::TABLES). The guard is dropped when the test ends.
///
/// With `in_turn` before `$open`, it is instead a block that awaits each case, for a server that is costly to start.
#[macro_export]
macro_rules! conformance_tests {
    (in_turn $open:path) => {
        $crate::conformance_tests! { @cases block $open }
    };
    ($open:path) => {
        $crate::conformance_tests! { @cases tests $open }
    };
    (@cases $form:ident $open:path) => {
        $crate::conformance_tests! { @$form $open;
            revisions {
                each_revision_stays_readable,
                nothing_is_seen_before_it_is_published,
                repeating_a_batch_changes_nothing,
                erase_deletes_only_closed_versions,
                tenants_share_nothing,
            }
            selections {
                every_selection_pages_as_a_plain_filter_would,
                versions_page_by_revision_and_then_key,
                a_selection_takes_a_thousand_values,
                hostile_bodies_come_back_unchanged,
            }
            records {
                a_record_counts_its_generations,
                an_unmet_expectation_applies_no_effect,
                a_changed_record_moves_in_its_index,
                blobs_are_kept_once_and_read_in_order,
            }
            leases {
                a_lease_lasts_as_long_as_its_heartbeats,
                a_holder_that_was_replaced_can_do_nothing,
                a_lease_ends_with_its_publish,
                the_next_holder_starts_from_the_head,
                another_queue_can_take_over_an_expired_lease,
                a_conflict_at_publish_keeps_the_lease,
            }
            queue {
                a_job_waits_until_it_is_due,
                enqueuing_an_id_again_changes_nothing,
                a_job_that_backs_off_blocks_only_its_lane,
                a_dead_letter_frees_its_lane_and_can_be_revived,
                release_takes_back_the_attempt,
                merging_puts_a_job_off_no_later_than_its_limit,
                a_job_that_has_started_takes_no_merge,
                one_tenants_jobs_run_in_the_order_of_enqueueing,
            }
            fairness {
                tenants_take_turns,
                a_stream_of_one_queue_does_not_starve_the_other,
                a_queue_with_no_worker_blocks_nothing,
                a_worker_that_stopped_asking_is_soon_forgotten,
                syncs_do_not_cost_a_tenant_its_turn_to_stitch,
            }
            concurrency {
                racing_workers_run_each_job_once_and_in_order,
                batches_that_race_are_written_once_and_undone_together,
                racing_commits_have_one_winner,
                racing_enqueues_merge_into_one_job,
                heartbeats_and_ingest_get_through_a_running_job,
            }
        }
    };
    (@block $open:path; $($module:ident { $($case:ident,)* })*) => {{
        $($(
            if let Some((store, _guard)) = $open().await {
                Box::pin($crate::conformance::$module::$case($crate::conformance::Fixture::new(&store))).await;
            }
        )*)*
    }};
    (@tests $open:path; $($module:ident { $($case:ident,)* })*) => {
        $($(
            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn $case() {
                if let Some((store, _guard)) = $open().await {
                    $crate::conformance::$module::$case($crate::conformance::Fixture::new(&store)).await;
                }
            }
        )*)*
    };
}
