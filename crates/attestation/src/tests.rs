use std::collections::{BTreeMap, BTreeSet};

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use selvage_domain::{Digest, Revision, Time};

use crate::*;

/// The example keys of RFC 8410, section 10.
const RFC_PRIVATE: &str = "-----BEGIN PRIVATE KEY-----\nMC4CAQAwBQYDK2VwBCIEINTuctv5E1hK1bbY8fdp+K06/nwoy/HU++CXqI9EdVhC\n-----END PRIVATE KEY-----\n";
const RFC_PUBLIC: &str = "-----BEGIN PUBLIC KEY-----\nMCowBQYDK2VwAyEAGb9ECWmEzf6FQbrBZ9w7lshQhqowtrbLDFw4rXAxZuE=\n-----END PUBLIC KEY-----\n";

fn key(seed: u8) -> SigningKey {
    SigningKey::from_seed(&[seed; 32]).unwrap()
}

fn header(previous: Option<&Attested<Manifest>>) -> Header {
    let trigger = Trigger {
        trigger_type: "timer".into(),
        trigger_source_id: None,
        triggered_at: Time::EPOCH,
        trigger_principal: None,
    };
    Header {
        tenant_id: "t".parse().unwrap(),
        revision: previous.map_or(Revision(1), |it| it.predicate.header.revision.next()),
        previous_sha256: previous.map(|it| it.sha256),
        run_id: "run".into(),
        parent_run_id: None,
        kind: "timer".into(),
        sync_id: None,
        connector_id: None,
        connector_version: None,
        connector_run_id: None,
        trigger,
        submitter: None,
        reason: None,
        scan_signer: None,
        windows: Vec::new(),
        replay_mode: false,
        inputs: Vec::new(),
    }
}

fn manifest(header: Header) -> Manifest {
    let (header_sha256, journal_sha256) = (header.sha256().unwrap(), Digest::of("journal"));
    let stage = |name: &str, output_sha256| StageReport {
        name: name.into(),
        status: "completed".into(),
        finished_at: Time::EPOCH,
        counts: BTreeMap::new(),
        output_sha256,
    };
    let stages = [stage("decide", Digest::of("rows")), stage("publish", journal_sha256)];
    let (table, uri, sha256) = ("entities".into(), "tables/entities@1".into(), Digest::of("rows"));
    let mut manifest = Manifest {
        header,
        header_sha256,
        stages: Stage::chain(header_sha256, Digest::of("task"), stages).unwrap(),
        outputs: vec![Output { table, uri, written: 1, closed: 0, sha256, run_id: "run".into(), header_sha256 }],
        totals: Totals::default(),
        journal_sha256,
        equations: vec![Equation { name: "entities".into(), decided: 1, written: 1 }],
        invariants: Vec::new(),
        recorder: Recorder { selvage_version: "1".into(), rule_set_hash: sha256, signers: vec![key(1).public()] },
    };
    manifest.invariants = manifest.check_invariants(&sound_rows(&manifest)).unwrap();
    manifest
}

fn sound_rows(manifest: &Manifest) -> Evidence {
    Evidence { journal_tag: Some(("run".into(), manifest.header_sha256)), ..Evidence::default() }
}

fn signed(manifest: Manifest) -> Attested<Manifest> {
    Attested::sign(manifest.subjects(), manifest, &[key(1)]).unwrap()
}

fn flaw_in(manifests: &[&Attested<Manifest>]) -> String {
    let mut chain = Chain::new("t".parse().unwrap());
    manifests
        .iter()
        .try_for_each(|manifest| chain.extend(manifest))
        .err()
        .map(|flaw| flaw.to_string())
        .unwrap_or_default()
}

fn moving(mut header: Header, before: Option<i64>, after: i64) -> Header {
    let (watermark_before, watermark_after) = (before.map(Time::from_millis), Some(Time::from_millis(after)));
    let (window_start_utc, window_end_utc) = (Time::EPOCH, Time::from_millis(after));
    header.windows = vec![WatermarkMove {
        source: "logs".into(),
        window_start_utc,
        window_end_utc,
        watermark_before,
        watermark_after,
    }];
    header
}

#[test]
fn keys_read_and_write_as_the_standard_says() {
    let private: SigningKey = RFC_PRIVATE.replace('\n', "\r\n").parse().unwrap();
    assert_eq!((private.to_pem().unwrap().as_str(), private.public().to_pem().as_str()), (RFC_PRIVATE, RFC_PUBLIC));
    assert_eq!(RFC_PUBLIC.parse(), Ok(private.public()));
    assert_eq!(private.public().to_string().parse(), Ok(private.public()));
    assert_eq!(RFC_PRIVATE.parse::<PublicKey>(), Err(InvalidKey::Public));
    assert_eq!(RFC_PUBLIC.parse::<SigningKey>().err(), Some(InvalidKey::Private));
}

#[test]
fn the_signature_is_over_the_dsse_encoding_of_an_in_toto_statement() {
    let envelope = serde_json::to_value(signed(manifest(header(None))).envelope).unwrap();
    let payload = String::from_utf8(BASE64_STANDARD.decode(envelope["payload"].as_str().unwrap()).unwrap()).unwrap();
    assert!(payload.starts_with(r#"{"_type":"https://in-toto.io/Statement/v1","subject":[{"name":"journal/"#));
    let message = format!("DSSEv1 28 application/vnd.in-toto+json {} {payload}", payload.len());
    let signature = envelope["signatures"][0]["sig"].as_str().unwrap().parse().unwrap();
    assert!(key(1).public().has_signed(message.as_bytes(), &signature));
}

#[test]
fn no_byte_of_an_envelope_can_change() {
    let bytes = signed(manifest(header(None))).envelope.to_bytes().unwrap();
    let opens = |bytes: &[u8]| Envelope::from_bytes(bytes).and_then(Attested::<Manifest>::open).is_ok();
    assert!(opens(&bytes));
    for index in 0..bytes.len() {
        let mut changed = bytes.clone();
        changed[index] ^= 1;
        assert!(!opens(&changed), "byte {index}");
    }
}

#[test]
fn a_signature_cannot_be_stripped() {
    let mut envelope = serde_json::to_value(signed(manifest(header(None))).envelope).unwrap();
    envelope["signatures"] = serde_json::json!([]);
    let flaw = Attested::<Manifest>::open(serde_json::from_value(envelope).unwrap()).unwrap_err();
    assert_eq!(flaw.to_string(), "it has 0 signatures, and its statement names 1 signers");
}

#[test]
fn a_chain_takes_no_gap_swap_or_replacement() {
    let first = signed(manifest(header(None)));
    let second = signed(manifest(header(Some(&first))));
    let other_first = signed(manifest(Header { reason: Some("other".into()), ..header(None) }));
    assert_eq!(flaw_in(&[&first, &second]), "");
    assert_eq!(flaw_in(&[&second]), "it is the manifest of revision 2, not 1");
    assert!(flaw_in(&[&other_first, &second]).starts_with("it does not follow the manifest of revision 1"));
}

#[test]
fn a_changed_stage_breaks_the_one_after_it() {
    let mut changed = manifest(header(None));
    changed.stages[0].report.status = "held".into();
    assert_eq!(flaw_in(&[&signed(changed)]), "its stage `publish` does not follow from what came before");
}

#[test]
fn each_invariant_fails_alone_on_its_own_breach() {
    let broken = |change: fn(&mut Manifest, &mut Evidence)| {
        let mut manifest = manifest(header(None));
        let mut rows = sound_rows(&manifest);
        change(&mut manifest, &mut rows);
        manifest.invariants = manifest.check_invariants(&rows).unwrap();
        let failed: Vec<_> = manifest.invariants.iter().filter(|it| !it.holds).map(|it| it.invariant).collect();
        assert!(flaw_in(&[&signed(manifest)]).contains("does not hold"));
        failed
    };
    assert_eq!(broken(|_, rows| rows.underived_id = Some("x".into())), [Invariant::DeterministicIds]);
    assert_eq!(broken(|_, rows| rows.orphan_evidence = Some("x".into())), [Invariant::EvidenceHasEntity]);
    assert_eq!(broken(|manifest, _| manifest.equations[0].written = 2), [Invariant::CountsReconcile]);
    assert_eq!(broken(|manifest, _| manifest.outputs[0].run_id.clear()), [Invariant::OutputsTagged]);
    assert_eq!(broken(|_, rows| rows.journal_tag = None), [Invariant::OutputsTagged]);
}

#[test]
fn a_watermark_moves_back_only_in_a_replay() {
    let first = signed(manifest(moving(header(None), None, 5)));
    let next = |before, after, replay_mode| {
        flaw_in(&[&first, &signed(manifest(Header { replay_mode, ..moving(header(Some(&first)), before, after) }))])
    };
    assert_eq!((next(Some(5), 6, false), next(Some(5), 4, true)), Default::default());
    assert!(next(Some(5), 4, false).ends_with("the watermark of `logs` moved back"));
    assert!(next(Some(3), 4, false).ends_with("does not start where the last run left it"));
}

#[test]
fn trust_passes_only_between_keys_that_signed_together() {
    let is_trusted = |statements: &[&[u8]], pinned: u8| {
        let mut signers = Signers::default();
        for (revision, seeds) in (1..).zip(statements) {
            signers.note(Revision(revision), &seeds.iter().map(|&seed| key(seed).public()).collect::<Vec<_>>());
        }
        signers.check_trusted(&BTreeSet::from([key(pinned).public().id()])).is_ok()
    };
    assert!(is_trusted(&[&[1], &[1, 2], &[2]], 1) && is_trusted(&[&[1], &[1, 2], &[2]], 2));
    assert!(!is_trusted(&[&[1], &[2]], 1) && !is_trusted(&[&[1], &[2]], 2));
    assert!(!is_trusted(&[&[1], &[], &[1]], 1) && !is_trusted(&[&[1]], 2));
}

#[test]
fn a_scan_signature_holds_for_one_key_and_one_body() {
    let (body, other) = (Digest::of("body"), Digest::of("other"));
    let signature: ScanSignature = ScanSignature::new(&key(1), body).to_string().parse().unwrap();
    assert!(signature.verify(key(1).public(), body).is_some());
    assert!(signature.verify(key(1).public(), other).is_none() && signature.verify(key(2).public(), body).is_none());
}
