//! The ways in which users build a program, and the commands for each.

use crate::Target;
use crate::llvm::Plugins;
use fastrand::Rng;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Level {
    O1,
    O2,
    O3,
    Os,
}

impl Level {
    /// The level that clang gives the link and the back end.
    pub fn number(self) -> u8 {
        match self {
            Self::O1 => 1,
            Self::O2 | Self::Os => 2,
            Self::O3 => 3,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Way {
    /// One file, from source to machine code in clang.
    Alone,
    /// One file, through `-emit-llvm`, a stock `opt -O3` and `llc`.
    Again,
    /// CUDA's `-fgpu-rdc`: each file becomes machine code, and that is linked.
    Separate,
    /// HIP's `-fgpu-rdc`: each file is optimised as if no link followed, and the link optimises the bitcode again.
    Relocatable(Plugins),
    /// `-foffload-lto`, with or without the plugin in the link.
    Lto(Plugins),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Build {
    pub target: Target,
    pub processor: &'static str,
    pub level: Level,
    pub way: Way,
}

impl Build {
    pub fn pick(target: Target, rng: &mut Rng) -> Self {
        let link = if rng.bool() { Plugins::Loaded } else { Plugins::Stock };
        let (processors, rdc) = match target {
            Target::Nvptx => (["sm_60", "sm_75", "sm_86", "sm_90", "sm_90"], Way::Separate),
            Target::Amdgpu => (["gfx906", "gfx942", "gfx942", "gfx1100", "gfx1250"], Way::Relocatable(link)),
        };
        let levels = [Level::O1, Level::O2, Level::O3, Level::O3, Level::Os];
        let ways = [Way::Alone, Way::Alone, Way::Again, rdc, Way::Lto(link), Way::Lto(link)];
        Self {
            target,
            processor: processors[rng.usize(..processors.len())],
            level: levels[rng.usize(..levels.len())],
            way: ways[rng.usize(..ways.len())],
        }
    }

    /// The names of the source files.
    pub fn files(self) -> &'static [&'static str] {
        match self.way {
            Way::Alone | Way::Again => &["first.cu"],
            _ => &["first.cu", "second.cu"],
        }
    }

    /// Whether clang goes on to machine code. If not, it writes bitcode.
    pub fn ends_in_clang(self) -> bool {
        matches!(self.way, Way::Alone | Way::Separate)
    }

    /// The file that clang makes of `source`.
    pub fn output(self, source: &str) -> String {
        source.replace(".cu", if self.ends_in_clang() { ".s" } else { ".bc" })
    }

    /// The flags for clang's driver.
    pub fn flags(self) -> Vec<String> {
        let language = match self.target {
            Target::Nvptx => "-x cuda -nocudainc -nocudalib --cuda-feature=+ptx80",
            Target::Amdgpu => "-x hip -nogpuinc -nogpulib --no-gpu-bundle-output",
        };
        let way = match self.way {
            Way::Alone => "-S",
            Way::Again => "-c -emit-llvm",
            Way::Separate => "-S -fgpu-rdc",
            Way::Relocatable(_) => "-c -fgpu-rdc",
            Way::Lto(_) => "-c -fgpu-rdc -foffload-lto --offload-new-driver",
        };
        let Self { processor, level, .. } = self;
        let flags = format!("{language} --cuda-device-only --offload-arch={processor} -w -{level:?} {way}");
        flags.split(' ').map(str::to_owned).collect()
    }

    /// The passes that run on the linked output of clang, if any do. A link leaves the names in `kept` visible.
    pub fn later_passes(self, kept: &[String]) -> Option<(String, Plugins)> {
        match self.way {
            Way::Alone | Way::Separate => None,
            Way::Again => Some(("default<O3>".into(), Plugins::Stock)),
            Way::Relocatable(plugins) | Way::Lto(plugins) => {
                let kept: Vec<_> = kept.iter().map(|name| format!("preserve-gv={name}")).collect();
                Some((format!("internalize<{}>,lto<O{}>", kept.join(";"), self.level.number()), plugins))
            }
        }
    }

    /// A shell script that makes this build with LLVM's own tools, in the folder that holds it and the sources.
    pub fn script(self, plugin: Option<&Path>, kept: &[String]) -> String {
        let plugin = plugin.map(|path| format!("'{}'", path.display().to_string().replace('\'', r"'\''")));
        let load = |flag: &str| plugin.as_ref().map(|path| format!(" {flag}={path}")).unwrap_or_default();
        let mut script = format!("#!/bin/sh\n# {self}\nset -e\ncd \"$(dirname \"$0\")\"\n");
        script += &format!("PATH={}:$PATH\n", env!("LLVM_BIN"));
        for file in self.files() {
            let (flags, output) = (self.flags().join(" "), self.output(file));
            script += &format!("clang {flags}{} {file} -o {output}\n", load("-fpass-plugin"));
        }
        if let Some((passes, plugins)) = self.later_passes(kept) {
            let load = if plugins == Plugins::Loaded { load("-load-pass-plugin") } else { String::new() };
            let (processor, level) = (self.processor, self.level.number());
            let mut input = "first.bc";
            if self.files().len() > 1 {
                script += "llvm-link first.bc second.bc -o linked.bc\n";
                input = "linked.bc";
            }
            script += &format!("opt{load} -mcpu={processor} '-passes={passes}' {input} -S -o optimised.ll\n");
            let features = if self.target == Target::Nvptx { " -mattr=+ptx80" } else { "" };
            script += &format!("llc -O{level} -mcpu={processor}{features} optimised.ll -o optimised.s\n");
        }
        if self.target == Target::Amdgpu {
            let assembly = if self.ends_in_clang() { "first.s" } else { "optimised.s" };
            script += &format!(
                "llvm-mc -triple=amdgcn-amd-amdhsa -mcpu={} -filetype=obj {assembly} -o code.o\n",
                self.processor
            );
        }
        script
    }
}

impl std::fmt::Display for Build {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let way = match self.way {
            Way::Alone => "alone",
            Way::Again => "then stock -O3",
            Way::Separate => "-fgpu-rdc",
            Way::Relocatable(Plugins::Loaded) => "-fgpu-rdc, linked with the plugin",
            Way::Relocatable(Plugins::Stock) => "-fgpu-rdc, linked without the plugin",
            Way::Lto(Plugins::Loaded) => "LTO, linked with the plugin",
            Way::Lto(Plugins::Stock) => "LTO, linked without the plugin",
        };
        write!(out, "{} -{:?} {way}", self.processor, self.level)
    }
}
