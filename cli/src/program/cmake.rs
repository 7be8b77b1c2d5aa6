//! Which of a CMake project's targets are linked together, from the reply of its file API.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;

#[derive(Deserialize)]
struct Index {
    objects: Vec<Reference>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reference {
    #[serde(default)]
    kind: String,
    json_file: String,
}

#[derive(Deserialize)]
struct Model {
    configurations: Vec<Configuration>,
}

#[derive(Deserialize)]
struct Configuration {
    targets: Vec<Reference>,
}

#[derive(Deserialize)]
struct Target {
    id: String,
    name: String,
    #[serde(rename = "type")]
    kind: String,
    /// Indirect ones too.
    #[serde(default)]
    dependencies: Vec<Dependency>,
}

#[derive(Deserialize)]
struct Dependency {
    id: String,
}

/// For each program and library, its name and those of the libraries that are linked into it. With no reply in the
/// build directory there are none.
pub fn links(build: &Path) -> Result<Vec<BTreeSet<String>>> {
    let reply = build.join(".cmake/api/v1/reply");
    let names = fs::read_dir(&reply).into_iter().flatten().flatten().filter_map(|it| it.file_name().into_string().ok());
    let Some(newest) = names.filter(|name| name.starts_with("index-")).max() else { return Ok(Vec::new()) };
    let mut targets = HashMap::new();
    for model in read::<Index>(&reply, &newest)?.objects.iter().filter(|object| object.kind == "codemodel") {
        for listed in read::<Model>(&reply, &model.json_file)?.configurations.iter().flat_map(|it| &it.targets) {
            let target: Target = read(&reply, &listed.json_file)?;
            targets.insert(target.id.clone(), target);
        }
    }
    let is_part = |target: &Target| ["STATIC_LIBRARY", "OBJECT_LIBRARY"].contains(&target.kind.as_str());
    let parts = |target: &Target| {
        let parts = target.dependencies.iter().filter_map(|it| targets.get(&it.id)).filter(|it| is_part(it));
        parts.map(|part| part.name.clone()).collect::<BTreeSet<_>>()
    };
    let used: BTreeSet<_> = targets.values().filter(|it| it.kind != "UTILITY").flat_map(parts).collect();
    let whole = targets.values().filter(|target| target.kind != "UTILITY" && !used.contains(&target.name));
    let links: BTreeSet<_> = whole.map(|it| parts(it).into_iter().chain([it.name.clone()]).collect()).collect();
    Ok(links.into_iter().collect())
}

fn read<T: DeserializeOwned>(reply: &Path, name: &str) -> Result<T> {
    let path = reply.join(name);
    serde_json::from_str(&crate::process::read_text(&path)?).with_context(|| format!("cannot read {}", path.display()))
}
