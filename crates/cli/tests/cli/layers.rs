//! The top modules of each crate do not import each other in a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::Regex;

/// Of a file or a folder, without its tests.
fn code(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| code(&entry.unwrap().path())).collect(),
        Err(_) => fs::read_to_string(path).unwrap_or_default().split("#[cfg(test)]\nmod").next().unwrap().to_owned(),
    }
}

#[test]
fn no_modules_import_each_other() {
    let (path, name) = (Regex::new(r"crate::(\{[^;]*\}|\w+)").unwrap(), Regex::new(r"(?:^|[{,])\s*(\w+)").unwrap());
    for package in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("..")).unwrap() {
        let mut imports = BTreeMap::<String, BTreeSet<String>>::new();
        for module in fs::read_dir(package.unwrap().path().join("src")).unwrap().map(|entry| entry.unwrap().path()) {
            let (own, code) = (module.file_stem().unwrap().to_str().unwrap(), code(&module));
            let paths = path.captures_iter(&code).map(|found| found.get(1).unwrap().as_str());
            let named = paths.flat_map(|path| name.captures_iter(path)).map(|found| found[1].to_owned());
            imports.insert(own.to_owned(), named.filter(|other| other != own).collect());
        }
        assert!(imports.len() > 1);
        // What imports none of the rest is taken away, until nothing or a circle is left.
        while let Some((free, _)) = imports.iter().find(|(_, used)| !used.iter().any(|used| imports.contains_key(used)))
        {
            imports.remove(&free.clone());
        }
        assert!(imports.is_empty(), "{imports:#?}");
    }
}
