use serde_json::json;

use crate::support::{Junit, Sandbox};

pub fn properties(all: &[(&str, &str)]) -> String {
    let properties = all.iter().map(|(name, value)| format!("<property name='{name}' value='{value}'/>"));
    format!("<properties>{}</properties>", properties.collect::<String>())
}

#[test]
fn the_meter_counts_controls_and_each_execution_once() {
    let sandbox = Sandbox::new();
    let report = Junit::at("2026-03-01T23:30:00Z".parse().unwrap()).pass("adds");
    sandbox.ingest(&report, &[]);
    sandbox.ingest(report.clone().pass("grows"), &[]);
    sandbox.ingest(report.pass("grows"), &[]);
    sandbox.ingest(Junit::at("2026-03-02T00:30:00Z".parse().unwrap()).fail("adds", "meant to"), &["--control"]);
    let usage = crate::support::Outcome::of(sandbox.command(&["usage", "--json"]).env("TZ", "Asia/Tokyo")).json();
    let days = usage["items"].as_array().unwrap();
    let seconds: Vec<_> = days.iter().map(|day| json!([day["date"], day["testSeconds"]])).collect();
    assert_eq!(seconds, [json!(["2026-03-02", 0.01]), json!(["2026-03-01", 0.02])]);
    assert!(days.iter().all(|day| day["storedBytes"].as_u64() > Some(0)));
    let chart = json!({ "chart": { "kind": "testTime" }, "until": "2026-03-02T12:00:00Z", "days": 3, "width": 600, "height": 200, "theme": "light" });
    let points = crate::retention::call(&sandbox, "chart", chart)["points"].clone();
    assert_eq!([0, 1, 2].map(|day| points[day]["value"].as_f64().unwrap()), [0.0, 20.0, 10.0]);
    assert!(usage["ai"].is_null());
    assert_eq!(sandbox.json(&["summary"]).get("roi"), None);
}

#[test]
fn roi_follows_tags_healings_and_its_two_settings() {
    let sandbox = Sandbox::new();
    let healed = properties(&[("healed", "#pay"), ("healed", "#cart")]);
    sandbox.ingest(Junit::days_ago(45).case("pays", &healed).fail("adds @ai", "boom"), &[]);
    sandbox.ingest(Junit::days_ago(2).case("pays", &healed).fail("adds @ai", "boom"), &[]);
    sandbox.ingest(Junit::days_ago(1).pass("pays").pass("adds @ai"), &[]);
    sandbox.ingest(Junit::minutes_ago(5).case("pays", &healed), &["--control"]);
    sandbox.json(&["config", "set", "ai.minutes-per-heal", "4"]);
    let roi = &sandbox.json(&["summary"])["roi"];
    assert_eq!(json!([roi["aiTests"], roi["aiPassRate"], roi["healed"], roi["minutesSaved"]]), json!([1, 0.5, 2, 38]));
}

#[test]
fn cost_is_never_understated_and_has_its_own_clock() {
    let sandbox = Sandbox::new();
    let ai = || sandbox.json(&["usage"])["ai"].clone();
    let cost = || json!([ai()["cost"], ai()["costIsLowerBound"], ai()["unpricedCalls"]]);
    let calls = [("ai-usage", "large, 1000000, 100000"), ("ai-usage", "small, 2000000, 0"), ("healed", "#pay")];
    sandbox.ingest(Junit::days_ago(10).case("pays", &properties(&calls)), &[]);
    assert_eq!(cost(), json!([null, true, 2]));
    assert!(!sandbox.run(&["usage"]).stdout.contains('$'));

    sandbox.json(&["usage", "price", "large", "9", "9", "--global"]);
    sandbox.json(&["usage", "price", "large", "3", "15"]);
    assert_eq!(cost(), json!([4.5, true, 1]));
    sandbox.json(&["usage", "price", "small", "0.25", "1"]);
    assert_eq!(cost(), json!([5.0, false, 0]));
    assert_eq!(sandbox.run(&["usage", "price", "small", "NaN", "1"]).code, Some(2));
    sandbox.ingest(Junit::days_ago(1).case("pays", &properties(&[("ai-usage", "large")])), &[]);
    assert!(sandbox.run(&["usage"]).stdout.contains("AI cost in 30 days: at least $5.00"));

    assert!(sandbox.run(&["config", "set", "retention.ai-usage-days", "7"]).stderr.contains("2 AI call records"));
    sandbox.json(&["config", "set", "retention.ai-usage-days", "7", "--yes"]);
    assert_eq!((&ai()["calls"], &sandbox.json(&["summary"])["roi"]["healed"]), (&json!(1), &json!(1)));
}
