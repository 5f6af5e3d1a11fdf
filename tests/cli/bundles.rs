use std::fs;

use serde_json::{Value, json};

use crate::retention::{call, with_steps};
use crate::support::{Junit, Sandbox, fixture};
use crate::usage::properties;

/// What every reading command says, and the detail of every run, error and test.
fn answers(sandbox: &Sandbox, until: &str) -> Vec<(String, Value)> {
    let mut answers = Vec::new();
    let mut ask = |args: &[&str]| {
        let outcome = sandbox.run(&[args, &["--json"]].concat());
        assert_ne!(outcome.code, Some(2), "{args:?}: {}", outcome.stderr);
        answers.push((args.join(" "), outcome.json()));
        outcome.json()["items"].as_array().into_iter().flatten().map(|it| it["id"].clone()).collect::<Vec<_>>()
    };
    let [runs, tests, errors, ..] = ["runs", "tests", "errors", "flaky", "clusters", "attention", "usage"]
        .map(|list| ask(&[list, "--all", "--until", until]));
    for command in ["summary", "trends"] {
        ask(&[command, "--until", until, "--days", "90"]);
    }
    for command in [&["suites"][..], &["quarantine", "list"], &["show"], &["projects"], &["gate"]] {
        ask(command);
    }
    ask(&["compare", runs[1].as_str().unwrap(), runs[0].as_str().unwrap()]);
    answers.push(("metrics".to_owned(), sandbox.run(&["metrics"]).stdout.into()));

    let app = suitewatch_app::App::open(&sandbox.data).unwrap();
    let mut ask = |operation: &str, mut request: Value| {
        (request["project"], request["until"]) = (json!(sandbox.root), json!(until));
        let answer = suitewatch_app::call(&app.context(), operation, request.clone()).unwrap();
        answers.push((format!("{operation} {request}"), answer.clone()));
        answer
    };
    for run in runs {
        ask("showRun", json!({ "run": run }));
        for result in ask("listResults", json!({ "run": run, "limit": 3 }))["items"].as_array().unwrap() {
            ask("showResult", json!({ "run": run, "test": result["id"] }));
        }
    }
    for test in tests {
        for operation in ["showTest", "testHistory", "listDefinitions"] {
            ask(operation, json!({ "test": test }));
        }
    }
    errors.iter().for_each(|error| drop(ask("showError", json!({ "error": error }))));
    answers
}

#[test]
fn a_bundle_gives_the_same_answers_in_an_empty_store() {
    let mut sandbox = Sandbox::new();
    sandbox.json(&["demo"]);
    sandbox.json(&["export", "--project", "Sample shop", "--output", "../sample.suitewatch"]);
    sandbox.json(&["projects", "remove", "Sample shop", "--yes"]);
    sandbox.json(&["import", "../sample.suitewatch"]);
    for name in ["playwright.json", "playwright.xml", "cucumber.json", "pytest-reruns.xml", "go.jsonl", "lcov.info"] {
        sandbox.ingest(fixture(name), &[]);
    }
    for days in [300, 290, 80, 70, 20] {
        sandbox.ingest(with_steps(days, &["Open", "Pay"], days % 20 == 0, &[days as u64]), &["--job", "pay"]);
    }
    sandbox.ingest(
        Junit::days_ago(2).case("asks @ai", &properties(&[("ai-usage", "large, 9, 1"), ("healed", "#a")])),
        &[],
    );
    // Two tests that show one error in other words, in the opposite order to their first appearance.
    sandbox.ingest(Junit::days_ago(4).pass("one").pass("two"), &["--job", "order"]);
    sandbox.ingest(
        Junit::days_ago(3).fail("two", "Error: took 20ms").fail("one", "Error: took 10ms"),
        &["--job", "order"],
    );
    let settings = [("retention.run-days", "200"), ("retention.attachment-days", "75"), ("retention.active-runs", "1")];
    for (key, value) in settings.into_iter().chain([("analytics.flaky-threshold", "0.3"), ("ai.prices", "large 3 15")])
    {
        sandbox.json(&["config", "set", key, value, "--yes"]);
    }
    let until = chrono::Utc::now().to_rfc3339();
    let before = answers(&sandbox, &until);
    assert!(sandbox.items(&["runs"]).iter().any(|run| run["archived"] == true));
    assert!(before.iter().any(|(question, answer)| question.starts_with("listDefinitions") && answer["total"] == 1));

    sandbox.json(&["export", "--format", "bundle", "--output", "../all"]);
    sandbox.data.set_file_name("empty");
    sandbox.json(&["import", "../all"]);
    let again = sandbox.json(&["import", "../all"]);
    assert_eq!(json!([again["newReports"], again["newDecisions"]]), json!([0, 0]));
    let after = answers(&sandbox, &until);
    assert_eq!(after.len(), before.len());
    before.iter().zip(&after).for_each(|(before, after)| assert_eq!(before, after));
    assert!(!sandbox.json(&["doctor"]).to_string().contains("never arrived"));
    let clock = sandbox.items(&["config", "list"]).into_iter().find(|it| it["key"] == "retention.run-days");
    assert_eq!(clock.unwrap()["value"], "off");
}

#[test]
fn a_damaged_bundle_is_refused_with_the_store_untouched() {
    let mut sandbox = Sandbox::new();
    sandbox.ingest(Junit::days_ago(2).pass("adds"), &[]);
    sandbox.ingest(with_steps(1, &[], false, &[1]), &[]);
    sandbox.json(&["export", "--output", "good.suitewatch"]);
    let good = fs::read(sandbox.root.join("good.suitewatch")).unwrap();
    sandbox.data.set_file_name("empty");
    sandbox.json(&["projects"]);
    let before = fs::read(sandbox.data.join("suitewatch.db")).unwrap();
    let flipped = |at: usize| [&good[..at], &[!good[at]], &good[at + 1..]].concat();
    for bad in [vec![], good[..good.len() / 2].to_vec(), flipped(100), flipped(good.len() / 2)] {
        fs::write(sandbox.root.join("bad"), bad).unwrap();
        let outcome = sandbox.run(&["import", "bad"]);
        assert!(outcome.code == Some(2) && outcome.stderr.contains("damaged"), "{}", outcome.stderr);
    }
    assert!(fs::read(sandbox.data.join("suitewatch.db")).unwrap() == before);
}

#[test]
fn two_projects_merge_only_when_asked_and_keep_both_their_decisions() {
    let sandbox = Sandbox::new();
    sandbox.write("../other/a.xml", Junit::days_ago(2).pass("theirs"));
    for args in
        [&["ingest", "../other/a.xml"][..], &["quarantine", "add", "theirs"], &["export", "-o", "../b.suitewatch"]]
    {
        sandbox.json(&[args, &["--project", "../other"]].concat());
    }
    sandbox.json(&["projects", "remove", "other", "--yes"]);
    sandbox.ingest(Junit::days_ago(1).pass("ours"), &[]);
    sandbox.json(&["quarantine", "add", "ours"]);

    assert!(sandbox.run(&["import", "../b.suitewatch"]).stderr.contains("--project"));
    for new in [1, 0] {
        assert_eq!(sandbox.json(&["import", "../b.suitewatch", "--project", "shop"])["newDecisions"], new);
    }
    assert_eq!(call(&sandbox, "listQuarantine", json!({}))["total"], 2);
}

#[test]
fn a_bundle_brings_back_what_retention_deleted() {
    let sandbox = Sandbox::new();
    let calls = properties(&[("ai-usage", "large, 9, 1"), ("healed", "#a")]);
    sandbox.ingest(Junit::days_ago(25).case("asks", &calls), &[]);
    for days in [20, 8, 1] {
        sandbox.ingest(with_steps(days, &[], false, &[days as u64]), &[]);
    }
    let until = chrono::Utc::now().to_rfc3339();
    let before = answers(&sandbox, &until);
    let set_clocks = |runs, attachments| {
        sandbox.json(&["config", "set", "retention.run-days", runs, "--global", "--yes"]);
        sandbox.json(&["config", "set", "retention.attachment-days", attachments, "--yes"]);
    };
    sandbox.json(&["export", "--output", "whole.suitewatch"]);
    set_clocks("10", "5");
    sandbox.json(&["export", "--output", "pruned.suitewatch"]);
    assert!(sandbox.run(&["import", "whole.suitewatch"]).stdout.contains("then deleted 2 runs, 2 attachments"));

    set_clocks("off", "off");
    assert_eq!(sandbox.json(&["import", "whole.suitewatch"])["restoredReports"], 3);
    for bundle in ["whole.suitewatch", "pruned.suitewatch"] {
        assert_eq!(sandbox.json(&["import", bundle])["restoredReports"], 0);
    }
    assert_eq!(answers(&sandbox, &until), before);
    assert!(sandbox.json(&["doctor"]).to_string().contains("3 stored, none damaged"));
}
