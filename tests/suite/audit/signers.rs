//! Whose signature a record has, and how keys change.

use std::fs;

use selvage_audit::{KeyFile, Pins};
use tempfile::TempDir;

use super::{Export, estate, key, signing, trusting};
use crate::harness::{Backend, World};

/// One sync under each set of keys, exported under the last.
async fn signed_in_turn(key_sets: &[&[u8]]) -> (World, Export) {
    let mut world = World::start(Backend::InMemory).await.unwrap();
    for seeds in key_sets {
        world = signing(&world, seeds);
        world.send(&estate()).await;
    }
    let export = Export::whole(&world).await;
    (world, export)
}

#[tokio::test]
async fn a_wrong_key_fails() {
    let (_, export) = signed_in_turn(&[&[1]]).await;
    let signer = key(1).public().id();
    let expected =
        format!("the pinned key: revisions 1 to 2 are signed by key {signer}, which is not a key that you gave");
    assert_eq!(export.difference(&trusting(&[2])).await, expected);
}

#[tokio::test]
async fn either_key_of_a_rotation_vouches_for_the_whole_chain() {
    let (_, export) = signed_in_turn(&[&[1], &[1, 2], &[2]]).await;
    for pinned in [1, 2] {
        assert_eq!(export.verified(&trusting(&[pinned])).await.signers.len(), 1);
    }
}

#[tokio::test]
async fn a_key_that_was_not_handed_over_to_must_be_pinned_itself() {
    let (_, export) = signed_in_turn(&[&[1], &[2]]).await;
    assert!(export.difference(&trusting(&[1])).await.contains("revisions 3 to 4 are signed by"));
    assert!(export.difference(&trusting(&[2])).await.contains("revisions 1 to 2 are signed by"));
    assert_eq!(export.verified(&trusting(&[1, 2])).await.signers.len(), 2);
}

#[tokio::test]
async fn with_no_key_the_record_is_chained_and_says_that_it_is_unsigned() {
    let (world, export) = signed_in_turn(&[&[]]).await;
    assert!(!export.verified(&Pins::default()).await.signed);
    assert_eq!(export.difference(&trusting(&[1])).await, "the pinned key: revisions 1 to 2 are unsigned");

    let is_signed = async |world: &World| world.service.diagnostics(&world.tenant).await.unwrap().audit.signed;
    let with_key = signing(&world, &[1]);
    assert!(!is_signed(&world).await && !is_signed(&with_key).await);
    with_key.send(&estate()).await;
    assert!(is_signed(&with_key).await);
}

#[test]
fn a_key_file_reads_the_same_as_powershell_saves_it() {
    let folder = TempDir::new().unwrap();
    let text = format!("\u{feff}{}", key(1).to_pem().unwrap().replace('\n', "\r\n"));
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.into_bytes(), utf16] {
        fs::write(folder.path().join("key.pem"), bytes).unwrap();
        assert_eq!(KeyFile::new(folder.path().join("key.pem")).read().unwrap()[0].public(), key(1).public());
    }
}

#[test]
fn processes_that_start_together_agree_on_one_key() {
    let folder = TempDir::new().unwrap();
    let start = || KeyFile::of_store(folder.path()).read_or_create().unwrap()[0].public();
    let keys = std::thread::scope(|scope| [(); 8].map(|()| scope.spawn(start)).map(|thread| thread.join().unwrap()));
    assert_eq!(keys, [start(); 8]);
}
