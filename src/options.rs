//! The options that every pass accepts, and their spelling.

/// What the user chose. `docs/passes.md` describes each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// The plugin joins the default pipelines.
    pub auto: bool,
    /// A generic address that comes from outside the launch is global.
    pub launch_contract: bool,
    /// Nothing outside this module calls its device functions.
    pub closed_world: bool,
    /// Other modules are still to be linked in, so claims wait.
    pub before_link: bool,
    /// Volatile accesses move on AMDGPU even where that may change their order.
    pub volatile: bool,
    /// CUDA's atomic functions order nothing, as with nvcc.
    pub relaxed_atomics: bool,
    /// `spacefold-load-casts` also folds `inttoptr` and `ptrtoint`.
    pub int_ptr: bool,
    /// `spacefold-propagate` also narrows functions that LLVM's own inference would finish.
    pub local: bool,
    /// The most specialised copies of one function.
    pub max_clones: usize,
    /// The most that copies may add to the module's instructions, in percent.
    pub max_growth: usize,
    /// The most constants in a set of offsets, before it becomes a range.
    pub max_offsets: usize,
    /// The most objects that one pointer is known to point to, before only their spaces are kept.
    pub max_targets: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            auto: true,
            launch_contract: true,
            closed_world: false,
            before_link: false,
            volatile: false,
            relaxed_atomics: false,
            int_ptr: false,
            local: true,
            max_clones: 8,
            max_growth: 25,
            max_offsets: 8,
            max_targets: 64,
        }
    }
}

type Field<T> = (&'static str, fn(&mut Options) -> &mut T);

const SWITCHES: &[Field<bool>] = &[
    ("auto", |options| &mut options.auto),
    ("launch-contract", |options| &mut options.launch_contract),
    ("closed-world", |options| &mut options.closed_world),
    ("before-link", |options| &mut options.before_link),
    ("volatile", |options| &mut options.volatile),
    ("relaxed-atomics", |options| &mut options.relaxed_atomics),
    ("int-ptr", |options| &mut options.int_ptr),
    ("local", |options| &mut options.local),
];

const BUDGETS: &[Field<usize>] = &[
    ("max-clones", |options| &mut options.max_clones),
    ("max-growth", |options| &mut options.max_growth),
    ("max-offsets", |options| &mut options.max_offsets),
    ("max-targets", |options| &mut options.max_targets),
];

impl Options {
    /// Applies a list such as `closed-world;max-clones=2`. Commas and white space separate options too.
    pub fn apply(&mut self, list: &str) -> Result<(), String> {
        let words = list.split(|c: char| c == ';' || c == ',' || c.is_whitespace());
        words.filter(|word| !word.is_empty()).try_for_each(|word| self.set(word))
    }

    fn set(&mut self, word: &str) -> Result<(), String> {
        let switch = word.strip_prefix("no-").unwrap_or(word);
        if let Some((_, field)) = SWITCHES.iter().find(|(name, _)| *name == switch) {
            *field(self) = switch == word;
            return Ok(());
        }
        let (budget, number) = word.split_once('=').unwrap_or((word, ""));
        if let Some((_, field)) = BUDGETS.iter().find(|(name, _)| *name == budget) {
            let number: u32 =
                number.parse().map_err(|_| format!("option '{word}' needs a whole number, as in {budget}=4"))?;
            *field(self) = number as usize;
            return Ok(());
        }
        let switches = SWITCHES.iter().map(|(name, _)| format!("[no-]{name}"));
        let valid: Vec<_> = switches.chain(BUDGETS.iter().map(|(name, _)| format!("{name}=N"))).collect();
        Err(format!("unknown option '{word}'; the valid options are {}", valid.join(", ")))
    }

    /// The options that differ from any of `bases`, as pass parameters: `<a;b>`, or nothing.
    pub fn parameters(&self, bases: &[&Self]) -> String {
        let mut ours = *self;
        let mut bases: Vec<Self> = bases.iter().copied().copied().collect();
        let mut words = Vec::new();
        for (name, field) in SWITCHES {
            let on = *field(&mut ours);
            if bases.iter_mut().any(|base| on != *field(base)) {
                words.push(format!("{}{name}", if on { "" } else { "no-" }));
            }
        }
        for (name, field) in BUDGETS {
            if bases.iter_mut().any(|base| field(&mut ours) != field(base)) {
                words.push(format!("{name}={}", field(&mut ours)));
            }
        }
        if words.is_empty() { String::new() } else { format!("<{}>", words.join(";")) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parameters_spell_what_was_parsed() {
        let mut options = Options::default();
        options.apply(" max-clones=2, closed-world;no-launch-contract\r\n").unwrap();
        assert!(options.closed_world && !options.launch_contract);
        let spelled = options.parameters(&[&Options::default()]);
        assert_eq!(spelled, "<no-launch-contract;closed-world;max-clones=2>");
    }

    #[test]
    fn a_bad_option_is_named() {
        let error = |list| Options::default().apply(list).unwrap_err();
        assert!(error("closed").starts_with("unknown option 'closed'; the valid options are [no-]auto,"));
        assert!(error("max-clones=-1").contains("'max-clones=-1' needs a whole number"));
        assert!(error("volatile=1").starts_with("unknown option 'volatile=1'"));
    }
}
