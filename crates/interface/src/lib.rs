//! The built interface, for a browser. The window gets the same files from Tauri.

/// Each file's path and content.
pub static FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/files.rs"));
