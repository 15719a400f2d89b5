//! Lets a binary that links the prebuilt DuckDB find it with no environment set.

use std::env;

fn main() {
    println!("cargo::rerun-if-env-changed=DUCKDB_LIB_DIR");
    if let (None, Ok(library)) = (env::var_os("CARGO_FEATURE_BUNDLED"), env::var("DUCKDB_LIB_DIR"))
        && env::var_os("CARGO_CFG_UNIX").is_some()
    {
        let is_mac = env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "macos");
        for directory in [if is_mac { "@executable_path" } else { "$ORIGIN" }, &library] {
            println!("cargo::rustc-link-arg=-Wl,-rpath,{directory}");
        }
    }
}
