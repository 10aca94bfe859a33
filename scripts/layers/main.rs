//! Fails if a module of `src/` imports from a layer above it, or if modules import in a circle.

mod imports;
mod rules;

use std::fs;
use std::path::Path;
use std::process::ExitCode;

use self::imports::Source;

fn main() -> ExitCode {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut sources = Vec::new();
    read_folder(&src, &src, &mut sources);
    let violations = rules::violations(&sources);
    if violations.is_empty() {
        return ExitCode::SUCCESS;
    }
    violations.iter().for_each(|violation| eprintln!("error: {violation}"));
    eprintln!("hint: move what both modules need into a lower one; see docs/architecture.md");
    ExitCode::FAILURE
}

fn read_folder(src: &Path, folder: &Path, sources: &mut Vec<Source>) {
    for entry in fs::read_dir(folder).expect("src/ can be listed") {
        let path = entry.expect("src/ can be listed").path();
        let file = path.strip_prefix(src).expect("it is in src/").to_string_lossy();
        // The two programs are crates of their own, which see only the library's interface.
        if file == "main.rs" || file == "bin" {
            continue;
        }
        if path.is_dir() {
            read_folder(src, &path, sources);
        } else if file.ends_with(".rs") {
            let text = fs::read_to_string(&path).expect("a source file can be read");
            sources.push(Source::parse(&file, &text));
        }
    }
}
