//! Makes room for the deepest script. The linker's default stack is 1 MiB.

#[expect(clippy::disallowed_methods, reason = "this runs in the build, and not in the core")]
fn main() {
    if std::env::var("TARGET").is_ok_and(|target| target.starts_with("wasm")) {
        println!("cargo::rustc-link-arg-cdylib=-zstack-size=16777216");
    }
}
