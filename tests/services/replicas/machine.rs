//! What a client does to the machine that it runs on: its sockets, and its keychain.

use std::fs::File;
use std::process::Command;

use super::team::{Machine, Team};
use crate::support::{Junit, Outcome, wait_until};

/// Runs a shell script, and returns the calls by which it or a child opened a socket.
fn sockets_of(machine: &Machine, script: &str) -> String {
    let trace = machine.scratch.path().join("trace");
    let mut strace = machine.program("strace");
    strace.args(["-f", "-qq", "-e", "trace=socket,connect", "-e", "signal=none", "-o"]).arg(&trace);
    strace.args(["sh", "-ec", script, env!("CARGO_BIN_EXE_suitewatch")]).env("SUITEWATCH_SYNC_TOKEN", &machine.token);
    let outcome = Outcome::of(&mut strace);
    assert_eq!(outcome.code, Some(0), "{}", outcome.stderr);
    std::fs::read_to_string(trace).unwrap().lines().filter(|line| line.contains("AF_")).collect()
}

#[test]
fn a_project_without_sync_opens_no_connection() {
    let team = Team::start();
    let machine = team.machine("member");
    machine.write("old.xml", Junit::minutes_ago(9).fail("adds", "Error: no cart"));
    machine.write("new.txt", Junit::now().pass("adds"));
    let a_days_work = r#"
        "$0" ingest old.xml; "$0" quarantine add adds
        "$0" watch >../watched & until grep -q Watching ../watched; do sleep 0.1; done
        mkdir -p test-results; cp new.txt test-results/junit.xml
        until "$0" runs --json | grep -q '"total":2'; do sleep 0.1; done; kill $!; wait
        for command in summary show flaky errors gate metrics doctor "sync status" "sync preview"; do "$0" $command; done"#;
    assert_eq!(sockets_of(&machine, a_days_work), "");
    assert!(sockets_of(&machine, &format!(r#""$0" sync connect {} --yes"#, team.front.url)).contains("127.0.0.1"));
    machine.sync(&["disconnect"]);
    assert_eq!(sockets_of(&machine, a_days_work), "");
}

#[test]
fn a_typed_token_lives_in_the_keychain_until_the_project_disconnects() {
    let team = Team::start();
    let laptop = team.machine("member");
    let (socket, typed) = (laptop.scratch.path().join("bus"), laptop.write("../typed", format!("{}\n", laptop.token)));
    let address = format!("unix:path={}", socket.display());
    let on_bus = |mut command: Command| {
        command.env("DBUS_SESSION_BUS_ADDRESS", &address).env("XDG_RUNTIME_DIR", laptop.scratch.path());
        command
    };
    let connect = || {
        let line = format!("'{}' sync connect {} --yes", env!("CARGO_BIN_EXE_suitewatch"), team.front.url);
        Outcome::of(
            on_bus(laptop.program("script")).args(["-qec", &line, "/dev/null"]).stdin(File::open(&typed).unwrap()),
        )
    };
    assert!(connect().stdout.contains("no system keychain here"));

    let _bus = laptop.spawn(laptop.program("dbus-daemon").args(["--session", "--address", &address]));
    wait_until("the bus listens", || socket.exists());
    let mut keyring = on_bus(laptop.program("gnome-keyring-daemon"));
    let password = File::open(laptop.write("../password", "password")).unwrap();
    let _keyring = laptop.spawn(keyring.args(["--foreground", "--unlock", "--components=secrets"]).stdin(password));
    let keyring_file = laptop.scratch.path().join(".local/share/keyrings/login.keyring");
    let names = ["--session", "--print-reply", "--dest=org.freedesktop.DBus", "/", "org.freedesktop.DBus.ListNames"];
    let is_offered = || Outcome::of(on_bus(laptop.program("dbus-send")).args(names)).stdout.contains("secrets");
    wait_until("the keychain is open", || keyring_file.exists() && is_offered());
    let stored =
        || Outcome::of(on_bus(laptop.program("secret-tool")).args(["lookup", "service", "Suitewatch sync"])).stdout;

    let connected = connect();
    assert_eq!(connected.code, Some(0), "{}", connected.stdout);
    assert_eq!(stored(), laptop.token);
    laptop.ran(Junit::now().pass("adds"));
    assert_eq!(Outcome::of(&mut on_bus(laptop.command(&["sync", "--json"]))).json()["pushed"], 1);
    assert_eq!(Outcome::of(&mut on_bus(laptop.command(&["sync", "disconnect"]))).code, Some(0));
    assert_eq!(stored(), "");
}
