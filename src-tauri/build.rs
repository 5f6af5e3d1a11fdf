fn main() {
    println!("cargo:rerun-if-changed=src-tauri/build.rs");
    // The interface that Tauri embeds is built by crates/interface.
    #[cfg(feature = "desktop")]
    tauri_build::build();
}
