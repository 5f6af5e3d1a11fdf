//! Builds `ui/dist`, so that plain `cargo run` and `cargo install` give a whole app.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Named one by one, since watching `ui` whole would take in the build's own output.
const INPUTS: [&str; 6] =
    ["src", "index.html", "package-lock.json", "svelte.config.js", "vite.config.ts", "../icons/icon.svg"];

fn main() {
    println!("cargo:rerun-if-changed=build.rs");
    let folder = |name| PathBuf::from(env::var_os(name).expect("cargo sets it"));
    let ui = folder("CARGO_MANIFEST_DIR").ancestors().nth(2).expect("this crate is in the workspace").join("ui");
    let mut entries = String::new();
    if cfg!(feature = "built") {
        build(&ui);
        let dist = ui.join("dist");
        for file in
            walkdir::WalkDir::new(&dist).sort_by_file_name().into_iter().flatten().filter(|it| it.path().is_file())
        {
            let name =
                file.path().strip_prefix(&dist).expect("it was found there").to_string_lossy().replace('\\', "/");
            entries += &format!("({name:?}, include_bytes!({:?})),\n", file.path());
        }
    }
    fs::write(folder("OUT_DIR").join("files.rs"), format!("&[\n{entries}]")).expect("cargo's folder is writable");
}

fn build(ui: &Path) {
    for input in INPUTS {
        println!("cargo:rerun-if-changed=../../ui/{input}");
    }
    let modified = |path| fs::metadata(ui.join(path)).and_then(|file| file.modified()).ok();
    if modified("node_modules/.package-lock.json") < modified("package-lock.json") {
        npm(ui, &["ci", "--include=dev", "--no-audit", "--no-fund"]);
    }
    npm(ui, &["run", "build"]);
}

fn npm(ui: &Path, arguments: &[&str]) {
    let program = if cfg!(windows) { "npm.cmd" } else { "npm" };
    match Command::new(program).args(arguments).current_dir(ui).status() {
        Ok(status) => assert!(status.success(), "`npm {}` failed in ui/", arguments.join(" ")),
        Err(error) => panic!(
            "The interface is built with Node.js, but npm could not be started ({error}). \
             Use scripts/run, or leave the interface out with --no-default-features."
        ),
    }
}
