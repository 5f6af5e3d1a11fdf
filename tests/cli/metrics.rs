use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;

use crate::support::{Junit, Sandbox};

fn sample(sandbox: &Sandbox, metric: &str, title: &str) -> Option<f64> {
    let series = format!("{metric}{{test=\"shop > {title}\"}} ");
    sandbox.run(&["metrics"]).stdout.lines().find_map(|line| line.strip_prefix(&series)?.parse().ok())
}

fn counters(sandbox: &Sandbox, title: &str) -> Option<(f64, f64)> {
    sample(sandbox, "test_run_total", title).zip(sample(sandbox, "test_pass_total", title))
}

#[test]
fn counters_count_each_attempt_once_and_gauges_keep_to_thirty_days() {
    let sandbox = Sandbox::new();
    sandbox.ingest(Junit::days_ago(40).pass("pays"), &[]);
    let report =
        Junit::now().pass_on_retry("pays", "timeout").fail("totals", "boom").skip("ships").fail("x @control", "y");
    sandbox.ingest(&report, &[]);
    sandbox.ingest(&report, &[]);
    sandbox.ingest(Junit::minutes_ago(60).fail("pays", "as planned"), &["--control"]);
    sandbox.json(&["quarantine", "add", "pays"]);
    assert_eq!(
        ["pays", "totals", "ships", "x @control"].map(|title| counters(&sandbox, title)),
        [Some((3.0, 2.0)), Some((1.0, 0.0)), Some((0.0, 0.0)), None]
    );
    let gauges = |title| {
        ["flake_rate", "runs", "quarantined"].map(|it| sample(&sandbox, &format!("suitewatch_test_{it}"), title))
    };
    assert_eq!(gauges("pays"), [Some(0.5), Some(2.0), Some(1.0)]);
    assert_eq!(gauges("ships"), [None, Some(0.0), Some(0.0)]);
}

#[test]
fn counters_never_fall() {
    let sandbox = Sandbox::new();
    let red = sandbox.ingest(Junit::minutes_ago(60).fail("pays", "timeout"), &[]);
    assert_eq!(counters(&sandbox, "pays"), Some((1.0, 0.0)));
    sandbox.json(&["mark", red["runIds"][0].as_str().unwrap(), "control"]);
    assert_eq!(counters(&sandbox, "pays"), Some((1.0, 0.0)));
    sandbox.ingest(Junit::now().pass("pays"), &[]);
    assert_eq!(counters(&sandbox, "pays"), Some((2.0, 1.0)), "a pass raises both, or the rate would be negative");
}

/// A gateway that is in trouble. Returns its address, and the heads of the requests that it gets.
fn failing_gateway() -> (String, std::sync::mpsc::Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, (sender, heads)) = (listener.local_addr().unwrap().to_string(), std::sync::mpsc::channel());
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let mut reader = BufReader::new(&stream);
            let head: Vec<String> =
                reader.by_ref().lines().map(Result::unwrap).take_while(|it| !it.is_empty()).collect();
            let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok()).unwrap();
            reader.read_exact(&mut vec![0; length]).unwrap();
            sender.send(head.join("\n")).unwrap();
            (&stream).write_all(b"HTTP/1.1 503 Service Unavailable\r\ncontent-length: 9\r\n\r\ndisk full").unwrap();
        }
    });
    (address, heads)
}

#[test]
fn a_failed_push_is_told_of_and_fails_no_import() {
    let (sandbox, (address, heads)) = (Sandbox::new(), failing_gateway());
    let url = format!("http://ci:hunter2@{address}/");
    assert_eq!(sandbox.run(&["config", "set", "metrics.push-url", &address]).code, Some(2));
    sandbox.json(&["config", "set", "metrics.push-url", &url]);
    let imported = sandbox.ingest(Junit::now().pass("adds"), &[]);
    assert_eq!(imported["newRuns"], 1);
    assert!(imported["warnings"][0].as_str().unwrap().contains("503 Service Unavailable disk full"));
    let head = heads.try_recv().unwrap();
    assert!(head.starts_with("PUT /metrics/job/suitewatch/") && head.contains("Basic Y2k6aHVudGVyMg=="), "{head}");

    let asked = sandbox.run(&["metrics", "--push", &url]);
    assert_eq!(asked.code, Some(2));
    assert!(asked.stderr.contains(&address) && !asked.stderr.contains("hunter2"));
}
