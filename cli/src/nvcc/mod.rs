//! Asks nvcc what a command means. `nvcc --dryrun` lists its steps without running any, once it has read the option
//! files, expanded the architectures and sorted the flags by the tool that they are for.

mod dependencies;
mod translate;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow, ensure};

use crate::process::{self, Place};
pub use dependencies::{Dependencies, Request, check_sources};
pub use translate::Translation;

pub fn is_nvcc(program: &Path) -> bool {
    program.ends_with("nvcc")
}

/// The plugin's options where nvcc is the reference, as its atomics are relaxed. The environment's come after them.
pub fn options() -> String {
    format!("relaxed-atomics,{}", std::env::var("SPACEFOLD_OPTIONS").unwrap_or_default())
}

/// A program and its arguments.
#[derive(Clone)]
pub struct Step(pub Vec<String>);

/// A command that compiles one CUDA file to an object.
pub struct Compile {
    /// With the variables that nvcc sets for its steps.
    pub place: Place,
    pub source: String,
    pub object: String,
    pub dependency_file: Option<String>,
    pub relocatable: bool,
    /// The host compiler's run of the preprocessor, which has all of its flags.
    host: Step,
    pub devices: Vec<Device>,
    pub fatbinary: Step,
}

/// The steps for one virtual architecture.
pub struct Device {
    /// As clang names it.
    pub arch: String,
    preprocess: Step,
    cicc: Step,
    pub ptx: String,
    /// One for each real architecture.
    pub ptxas: Vec<Step>,
}

impl Compile {
    /// Nothing, if the command is of another kind. The steps' files are in `scratch`.
    pub fn of(nvcc: &Path, arguments: &[OsString], place: &Place, scratch: &Path) -> Result<Option<Self>> {
        let listing = process::run(place.command(nvcc).arg("--dryrun").args(arguments).env("TMPDIR", scratch))?.stderr;
        let listing = String::from_utf8(listing).ok().context("an argument is not UTF-8")?;
        let (mut place, mut steps, mut dependency_file) = (place.clone(), Vec::new(), None);
        for line in listing.lines().filter_map(|line| line.strip_prefix("#$ ")) {
            let is_name = |name: &str| name.chars().all(|c| c.is_ascii_uppercase() || c == '_');
            if let Some((name, value)) = line.split_once('=').filter(|(name, _)| is_name(name)) {
                place.variables.push((name.to_owned(), value.to_owned()));
            } else if let Some(file) = line.strip_prefix("-- Filter Dependencies -- > ") {
                dependency_file = Some(file.to_owned());
            } else if !line.starts_with("rm ") {
                steps.push(Step::parse(line, &place)?);
            }
        }
        Ok(Self::of_steps(place, &steps, dependency_file))
    }

    fn of_steps(place: Place, steps: &[Step], dependency_file: Option<String>) -> Option<Self> {
        let runs = |program: &'static str| steps.iter().filter(move |step| Path::new(&step.0[0]).ends_with(program));
        let maker =
            |user: &Step| steps.iter().find(|it| it.has("-E") && it.value("-o").is_some_and(|file| user.has(file)));
        let device = |cicc: &Step| {
            let ptx = cicc.value("-o")?.to_owned();
            Some(Device {
                arch: cicc.value("-arch")?.replace("compute_", "sm_"),
                preprocess: maker(cicc)?.clone(),
                cicc: cicc.clone(),
                ptxas: runs("ptxas").filter(|step| step.has(&ptx)).cloned().collect(),
                ptx,
            })
        };
        let devices = runs("cicc").map(device).collect::<Option<Vec<_>>>()?;
        let (front_end, last) = (runs("cudafe++").next()?, steps.last()?);
        // The host's two steps, its front end and `fatbinary` are all that there may be beside the devices' steps.
        let expected = 4 + devices.iter().map(|device| 2 + device.ptxas.len()).sum::<usize>();
        (steps.len() == expected && last.has("-c") && !devices.is_empty()).then_some(())?;
        Some(Self {
            source: front_end.value("--orig_src_file_name")?.to_owned(),
            object: last.value("-o")?.to_owned(),
            relocatable: front_end.has("--device-c"),
            host: maker(front_end)?.clone(),
            fatbinary: runs("fatbinary").next()?.clone(),
            place,
            dependency_file,
            devices,
        })
    }

    pub fn ptx(&self, device: &Device) -> Ptx {
        // The host's front end would have written this file.
        let mut cicc = device.cicc.clone();
        let id = cicc.value("--module_id_file_name").map(str::to_owned);
        cicc.0.iter_mut().filter(|word| Some(&**word) == id.as_ref()).for_each(|word| word.push_str(&device.arch));
        cicc.0.extend((!cicc.has("--gen_module_id_file")).then(|| "--gen_module_id_file".to_owned()));
        let steps = [device.preprocess.clone(), cicc];
        Ptx { place: self.place.clone(), steps, file: device.ptx.clone().into(), made: OnceLock::new() }
    }
}

impl Device {
    /// The first real architecture, and the flags of its `ptxas` without the files.
    pub fn assembler_flags(&self) -> (String, Vec<OsString>) {
        let Some(step) = self.ptxas.first() else {
            return (self.arch.clone(), vec![format!("-arch={}", self.arch).into()]);
        };
        let arch = step.0.iter().find_map(|word| word.strip_prefix("-arch=")).unwrap_or(&self.arch);
        let is_ours =
            |word: &str| ["-o", "--compile-only", &self.ptx].contains(&word) || step.value("-o") == Some(word);
        (arch.to_owned(), step.0[1..].iter().filter(|word| !is_ours(word)).map(Into::into).collect())
    }
}

impl Step {
    /// nvcc gives each line to a shell.
    fn parse(line: &str, place: &Place) -> Result<Self> {
        let line =
            line.replacen("\"$CICC_PATH/", &format!("\"{}/", place.variable("CICC_PATH").unwrap_or_default()), 1);
        ensure!(!line.replace("\\$", "").contains(['$', '`']), "nvcc would have a shell expand an argument");
        let mut words = shlex::split(&line).filter(|words| !words.is_empty()).context("an argument holds a newline")?;
        // With --threads it collects what each step prints.
        if let [.., arrow, _, errors] = &words[..]
            && arrow == ">"
            && errors.starts_with("2>")
        {
            words.truncate(words.len() - 3);
        }
        Ok(Self(words))
    }

    fn has(&self, flag: &str) -> bool {
        self.0.iter().any(|word| word == flag)
    }

    fn value(&self, flag: &str) -> Option<&str> {
        self.0.windows(2).rfind(|pair| pair[0] == flag).map(|pair| pair[1].as_str())
    }

    pub fn run(&self, place: &Place) -> Result<process::Printed> {
        process::run(place.command(&self.0[0]).args(&self.0[1..]))
    }
}

/// nvcc's own PTX for one architecture, which is made at most once.
pub struct Ptx {
    place: Place,
    steps: [Step; 2],
    file: PathBuf,
    made: OnceLock<Result<String, String>>,
}

impl Ptx {
    pub fn make(&self) -> Result<String> {
        let make = || {
            self.steps.iter().try_for_each(|step| step.run(&self.place).map(drop))?;
            process::read_text(&self.file)
        };
        self.made
            .get_or_init(|| make().map_err(|error| format!("{error:#}")))
            .clone()
            .map_err(|message| anyhow!(message))
    }
}
