use serde_json::{Value, json};

use crate::support::{Junit, Sandbox};

fn roll_up(sandbox: &Sandbox) -> Value {
    let suite = &sandbox.items(&["suites"])[0];
    json!([suite["state"], suite["tests"], suite["blocking"], suite["excused"]])
}

#[test]
fn membership_follows_the_data_and_the_roll_up_agrees_with_the_gate() {
    let sandbox = Sandbox::new();
    let gate = || sandbox.run(&["gate", "--suite", "smoke"]).code;
    sandbox.ingest(Junit::minutes_ago(30).fail("totals", "boom"), &[]);
    sandbox.json(&["suites", "save", "smoke", "--tag", "smoke"]);
    assert_eq!((roll_up(&sandbox), gate()), (json!(["empty", 0, 0, 0]), Some(1)));

    sandbox.ingest(Junit::minutes_ago(20).fail("totals", "boom").pass("adds @smoke"), &[]);
    assert_eq!((roll_up(&sandbox), gate()), (json!(["passed", 1, 0, 0]), Some(0)));

    sandbox.ingest(Junit::minutes_ago(10).fail("totals", "boom").pass("adds @smoke").fail("pays @smoke", "slow"), &[]);
    assert_eq!((roll_up(&sandbox), gate()), (json!(["failed", 2, 1, 0]), Some(1)));

    sandbox.json(&["quarantine", "add", "pays"]);
    assert_eq!((roll_up(&sandbox), gate()), (json!(["excused", 2, 0, 1]), Some(0)));
    assert_eq!(sandbox.items(&["tests", "--suite", "smoke"]).len(), 2);

    sandbox.json(&["suites", "remove", "smoke"]);
    assert_eq!(gate(), Some(2));
}

#[cfg(unix)]
#[test]
fn a_crashed_run_does_not_roll_up_as_passed() {
    let sandbox = Sandbox::new();
    sandbox.write("../report", Junit::now().pass("cart/adds"));
    sandbox.run(&["run", "--", "sh", "-c", "cp ../report junit.xml; exit 70"]);
    sandbox.json(&["suites", "save", "cart", "--file", "car*"]);
    assert_eq!(roll_up(&sandbox), json!(["incomplete", 1, 0, 0]));
}
