use super::*;

#[test]
fn the_start_is_that_of_the_suite() {
    assert_eq!(fixture("testng.xml").header.started_at.to_rfc3339(), "2027-01-02T13:18:44+00:00");
}

#[test]
fn a_retry_joins_its_own_data_row_wherever_it_is_listed() {
    let call = |attributes: &str, row: u32| {
        format!("<test-method name='m' {attributes}><params><param><value>{row}</value></param></params></test-method>")
    };
    let calls = [call("status='PASS'", 1), call("status='PASS'", 2), call("status='SKIP' retried='true'", 1)].concat();
    let report = read(format!(
        "<testng-results><suite started-at='2027-01-02T14:18:44 CET'>
         <groups><group name='smoke'><method class='C' name='m'/></group></groups><test><class name='C'>{calls}
         <test-method name='close' is-config='true' status='FAIL'>
           <exception class='IOException'><message>locked</message></exception>
         </test-method></class></test></suite></testng-results>"
    ));
    assert_eq!(report.results.iter().map(|it| it.outcome.passed_on_retry()).collect::<Vec<_>>(), [true, false]);
    assert_eq!(detail(&report, "m").tags, ["smoke"]);
    assert_eq!(report.header.run_errors, ["C.close: IOException: locked"]);
    assert!(report.header.start_is_stated);
}
