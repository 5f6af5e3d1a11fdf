use super::*;

#[test]
fn a_failure_is_placed_outside_the_gems() {
    let report = fixture("rspec.json");
    assert_eq!(counts(&report), [3, 2, 2, 0, 0]);
    let error = failure(&report, "are accepted for 30 days");
    assert_eq!(error.kind, "RSpec::Expectations::ExpectationNotMetError");
    assert_eq!(place(&error.location), "spec/returns_spec.rb:3");
}

#[test]
fn errors_outside_examples_are_read_from_the_messages() {
    let report = read(
        r#"{"version":"3.13.0","messages":["Run options: include {:focus=>true}",
            "\nAn error occurred while loading ./spec/a_spec.rb.\nFailure/Error: require 'x'\n\nLoadError:\n  no x",
            "An error occurred in an `after(:suite)` hook."],"examples":[],"summary":{"example_count":0}}"#,
    );
    assert_eq!(failure(&report, "spec/a_spec.rb").stack, "LoadError: no x");
    assert_eq!(report.header.run_errors, ["An error occurred in an `after(:suite)` hook."]);
}
