//! The manual's ways to report AI usage, run by the real runners, and CTRF checked by its own library.

#![cfg(unix)]

use serde_json::{Value, json};

use crate::manual::{REPOSITORY, code_blocks};
use crate::support::{Junit, Outcome, Sandbox, fixture};

fn with_node_modules() -> Sandbox {
    let sandbox = Sandbox::new();
    let modules = format!("{REPOSITORY}/tests/services/playwright/node_modules");
    std::os::unix::fs::symlink(modules, sandbox.root.join("node_modules")).unwrap();
    sandbox
}

#[track_caller]
fn succeed(sandbox: &Sandbox, script: &str) {
    let outcome = Outcome::of(sandbox.program("sh").args(["-ec", script]));
    assert_eq!(outcome.code, Some(0), "{}{}", outcome.stdout, outcome.stderr);
}

/// AI tests, healed selectors, calls and input tokens.
fn reported(sandbox: &Sandbox) -> Value {
    sandbox.json(&["ingest", "test-results"]);
    let (roi, ai) = (&sandbox.json(&["summary"])["roi"], &sandbox.json(&["usage"])["ai"]);
    json!([roi["aiTests"], roi["healed"], ai["calls"], ai["inputTokens"]])
}

#[test]
fn playwright_reports_ai_usage_once_and_for_every_attempt() {
    let sandbox = with_node_modules();
    let retried = "test('retried', () => {
        test.info().annotations.push({ type: 'ai-usage', description: 'small-model, 50, 1' });
        test.expect(test.info().retry).toBe(1);
    });";
    sandbox.write("cart.spec.ts", code_blocks("usage.md", "Playwright", "ts").concat() + retried);
    let reporters =
        "[['json', { outputFile: 'test-results/a.json' }], ['junit', { outputFile: 'test-results/a.xml' }]]";
    sandbox.write("playwright.config.js", format!("module.exports = {{ retries: 1, reporter: {reporters} }}"));
    succeed(&sandbox, "node_modules/.bin/playwright test");
    assert_eq!(reported(&sandbox), json!([1, 1, 3, 1300]));
}

#[test]
fn pytest_reports_ai_usage() {
    let sandbox = Sandbox::new();
    sandbox.write("test_cart.py", code_blocks("usage.md", "pytest", "python").concat());
    succeed(&sandbox, &code_blocks("usage.md", "pytest", "sh").concat());
    assert_eq!(reported(&sandbox), json!([1, 1, 1, 1200]));
}

#[test]
fn ctrf_exports_are_valid() {
    let sandbox = with_node_modules();
    let fixtures = ["playwright.json", "playwright-interrupted.json", "playwright-load-error.json", "cucumber.json"];
    let odd = Junit::now().pass_on_retry("=1+1/<b>支払い</b>", "boom").skip("later").to_string();
    for (index, report) in fixtures.map(fixture).into_iter().chain([odd]).enumerate() {
        let run = &sandbox.ingest(report, &["--job", &index.to_string()])["runIds"][0];
        sandbox.json(&["export", "--run", run.as_str().unwrap(), "--output", &format!("{index}.ctrf")]);
    }
    let check = "import { validateStrict } from 'ctrf'; import { readFileSync } from 'node:fs';
        for (const file of process.argv.slice(2)) validateStrict(JSON.parse(readFileSync(file)));";
    sandbox.write("check.mjs", check);
    succeed(&sandbox, "node check.mjs *.ctrf");
    succeed(&sandbox, "sed 's/\"passed\"/\"fine\"/' 0.ctrf > spoilt.json; ! node check.mjs spoilt.json");
}
