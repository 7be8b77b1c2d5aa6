//! Functions of every linkage, lambdas, function pointers and virtual methods, and the ways to pass them a row.

use super::writer::{Body, Home, NEVER, Pointer, Writer, when};

#[derive(Clone, Copy, PartialEq)]
enum Passing {
    Pointer,
    Restrict,
    Reference,
    Value,
    View,
    ViewReference,
    Bundle,
}

/// How a function learns of the flag that guards some writes.
#[derive(Clone, Copy)]
enum Flag {
    None,
    Bool,
    InOptions,
}

#[derive(Clone, Copy, PartialEq)]
enum Linkage {
    Static,
    Inline,
    Template,
    Exported,
    Weak,
    /// A template that only one file defines. The other counts on that file's implicit instantiation.
    TemplateInOneFile,
}

#[derive(Clone)]
struct Signature {
    /// Each row, with what the function may assume of it.
    rows: Vec<(Passing, Pointer)>,
    flag: Flag,
}

/// A function that later code may call again.
#[derive(Clone)]
pub struct Helper {
    name: String,
    signature: Signature,
    /// The header, if all code can name it.
    declared_in: Home,
}

impl Passing {
    fn parameter(self, row: &Pointer) -> String {
        let (word, name) = (row.word(), &row.name);
        match self {
            Self::Pointer => format!("{word} *{name}"),
            Self::Restrict => format!("{word} *__restrict__ {name}"),
            Self::Reference => format!("{}Row &{name}", row.qualifier()),
            Self::Value => format!("Row {name}"),
            Self::View => format!("View<{word}> {name}"),
            Self::ViewReference => format!("const View<{word}> &{name}"),
            Self::Bundle => format!("Bundle<{word}> {name}"),
        }
    }

    fn argument(self, row: &Pointer) -> String {
        match self {
            Self::Pointer | Self::Restrict => row.name.clone(),
            Self::Reference | Self::Value => row.row(),
            Self::View | Self::ViewReference => format!("{{{}, WORDS}}", row.name),
            Self::Bundle => format!("{{{{x}}, {}}}", row.name),
        }
    }

    /// The parameter, as the function sees it.
    fn inside(self, row: &Pointer) -> Pointer {
        match self {
            Self::Pointer | Self::Restrict => row.clone(),
            Self::Reference => row.named(format!("{}.v", row.name)),
            Self::Value => Pointer { writable: row.writable, ..Pointer::on_stack(format!("{}.v", row.name)) },
            Self::View | Self::ViewReference | Self::Bundle => row.named(format!("{}.data", row.name)),
        }
    }
}

impl Signature {
    fn parameters(&self) -> String {
        let rows: String = self.rows.iter().map(|(passing, row)| passing.parameter(row) + ", ").collect();
        let flag = match self.flag {
            Flag::None => "",
            Flag::Bool => "bool flag, ",
            Flag::InOptions => "const Options &flag, ",
        };
        format!("{rows}{flag}unsigned x")
    }

    /// The arguments with which a function passes on its own parameters, without `x`.
    fn forwarded(&self) -> String {
        let rows: String = self.rows.iter().map(|(_, row)| format!("{}, ", row.name)).collect();
        rows + if matches!(self.flag, Flag::None) { "" } else { "flag, " }
    }
}

impl Writer {
    pub fn call(&mut self, pointer: &Pointer) {
        let fits = |helper: &&Helper| {
            let is_visible = [Home::Header, self.body.home].contains(&helper.declared_in);
            is_visible && helper.signature.rows.iter().all(|(_, row)| pointer.can_replace(row))
        };
        if let Some(helper) = self.helpers.iter().rfind(fits).cloned()
            && self.chance(50)
        {
            return self.invoke(&helper.name, &helper.signature, &vec![pointer.clone(); helper.signature.rows.len()]);
        }
        let mut rows = vec![pointer.clone()];
        if self.chance(20) {
            rows.push(self.source());
        }
        self.pick::<fn(&mut Self, &[Pointer])>(&[
            (12, Self::direct_call),
            (3, Self::lambda),
            (3, Self::function_pointer),
            (2, Self::virtual_method),
        ])(self, &rows);
    }

    fn signature(&mut self, rows: &[Pointer]) -> Signature {
        let rows = rows.iter().map(|row| {
            let passing = self.pick(&[
                (10, Passing::Pointer),
                (when(rows.len() == 1, 2), Passing::Restrict),
                (4, Passing::Reference),
                (4, Passing::Value),
                (2, Passing::View),
                (2, Passing::ViewReference),
                (1, Passing::Bundle),
            ]);
            (passing, Pointer { writable: row.writable && self.chance(70), ..row.named(self.name("a")) })
        });
        Signature { rows: rows.collect(), flag: self.any(&[Flag::None, Flag::None, Flag::Bool, Flag::InOptions]) }
    }

    fn invoke(&mut self, callee: &str, signature: &Signature, rows: &[Pointer]) {
        let pairs = signature.rows.iter().zip(rows);
        let rows: String = pairs.map(|((passing, _), row)| passing.argument(row) + ", ").collect();
        let value = if self.chance(60) { "false".into() } else { format!("{} != 0", self.body.flag) };
        let flag = match signature.flag {
            Flag::None => String::new(),
            Flag::Bool => format!("{value}, "),
            Flag::InOptions => format!("{{{value}, {{x, sum}}}}, "),
        };
        line!(self, "sum = sum * 31 + {callee}({rows}{flag}x + {});", self.rng.u32(..8));
    }

    /// The braces of a function that exercises `rows`, then runs `last`.
    fn block(&mut self, home: Home, rows: &[Pointer], flag: &str, last: &str) -> String {
        let inner = Body::new(home, self.body.depth + 1, flag);
        let outer = std::mem::replace(&mut self.body, inner);
        let mut rows = rows.to_vec();
        if self.chance(20) && self.spend() {
            rows.push(self.source());
        }
        self.exercise(&rows);
        format!("{{\n{}  {last}return sum;\n}}", std::mem::replace(&mut self.body, outer).text)
    }

    fn function_body(&mut self, home: Home, signature: &Signature, last: &str) -> String {
        let rows: Vec<_> = signature.rows.iter().map(|(passing, row)| passing.inside(row)).collect();
        match signature.flag {
            Flag::None => self.block(home, &rows, NEVER, last),
            Flag::Bool => self.block(home, &rows, "flag", last),
            Flag::InOptions => self.block(home, &rows, "flag.mirror", &format!("sum += flag.gain[x & 3];\n  {last}")),
        }
    }

    /// Defines a function, and returns the expression that names it.
    fn function(&mut self, signature: &Signature) -> String {
        let linkage = self.pick(&[
            (8, Linkage::Static),
            (3, Linkage::Inline),
            (4, Linkage::Template),
            (7, Linkage::Exported),
            (1, Linkage::Weak),
            (when(self.build.files().len() > 1, 1), Linkage::TemplateInOneFile),
        ]);
        let (prefix, home) = match linkage {
            Linkage::Static => ("static ", self.body.home),
            Linkage::Inline => ("inline ", Home::Header),
            Linkage::Template => ("template <int N> ", Home::Header),
            Linkage::Exported => ("", self.any_file()),
            Linkage::Weak => ("__attribute__((weak)) ", self.any_file()),
            Linkage::TemplateInOneFile => ("template <int N> ", self.any_file()),
        };
        let inlining = match linkage {
            Linkage::TemplateInOneFile => "NOINLINE ",
            Linkage::Static | Linkage::Inline => self.pick(&[(6, "NOINLINE "), (3, ""), (1, "FORCEINLINE ")]),
            _ => self.any(&["NOINLINE ", ""]),
        };
        let (plain, parameters, forwarded) = (self.name("helper"), signature.parameters(), signature.forwarded());
        let name = if prefix.starts_with("template") { format!("{plain}<1>") } else { plain.clone() };
        let recurses = inlining != "FORCEINLINE " && self.chance(5);
        let last = if recurses { format!("if (x & 1) sum ^= {name}({forwarded}x + 1);\n  ") } else { String::new() };
        let body = self.function_body(home, signature, &last);
        let head = format!("{prefix}__device__ {inlining}unsigned {plain}({parameters})");
        let declared_in = if linkage == Linkage::Static { home } else { Home::Header };
        if declared_in != home {
            self.define(declared_in, &format!("{head};"));
        }
        self.define(home, &format!("{head} {body}"));
        if linkage == Linkage::TemplateInOneFile {
            let user = format!("__device__ unsigned use_{plain}({parameters})");
            self.define(home, &format!("{user} {{ return {name}({forwarded}x); }}"));
        }
        self.helpers.push(Helper { name: name.clone(), signature: signature.clone(), declared_in });
        name
    }

    /// One call, or two that differ in their first row.
    fn direct_call(&mut self, rows: &[Pointer]) {
        let (mut assumed, mut others) = (rows.to_vec(), rows.to_vec());
        let is_shared = self.chance(35);
        if is_shared {
            others[0] = self.source();
            assumed[0] = rows[0].or(&others[0]);
        }
        let signature = self.signature(&assumed);
        let name = self.function(&signature);
        self.invoke(&name, &signature, rows);
        if is_shared {
            self.invoke(&name, &signature, &others);
        }
    }

    fn lambda(&mut self, rows: &[Pointer]) {
        let captured: Vec<_> = rows.iter().map(|row| self.bind(row, &row.name)).collect();
        let (name, capture) = (self.name("lambda"), self.any(&['=', '&']));
        let body = self.block(self.body.home, &captured, NEVER, "").replace('\n', "\n  ");
        line!(self, "auto {name} = [{capture}] __device__(unsigned x) {body};");
        line!(self, "sum = sum * 31 + {}({name}, x);", self.any(&["apply", "apply_copy", "apply_twice"]));
    }

    fn function_pointer(&mut self, rows: &[Pointer]) {
        let signature = self.signature(rows);
        let [first, second] = [(); 2].map(|()| self.function(&signature));
        let declarator = |name: &str| format!("unsigned (*{name})({})", signature.parameters());
        let callee = if self.chance(30) {
            let table = self.any(&["const {}[2]", "{}[2]"]);
            let table = format!("__device__ {}", declarator(table));
            format!("{}[x & 1]", self.static_variable(&table, &format!(" = {{{first}, {second}}}")))
        } else {
            let name = self.name("filter");
            line!(self, "{} = {first};", declarator(&name));
            line!(self, "if {} {name} = {second};", self.condition());
            name
        };
        self.invoke(&callee, &signature, rows);
    }

    /// The object keeps the first row, and the method is given any other.
    fn virtual_method(&mut self, rows: &[Pointer]) {
        let (held, given) = (rows[0].named("data".into()), self.signature(&rows[1..]));
        let mut seen = given.clone();
        seen.rows.push((Passing::Pointer, held.clone()));
        let (base, derived, home) =
            (self.name("Shape"), self.name("Sphere"), self.any(&[Home::Header, self.body.home]));
        let method = format!("__device__ virtual unsigned run({}) const", given.parameters());
        let body = self.function_body(home, &seen, "");
        self.define(home, &format!("struct {base} {{\n{} *data;\n{method} {body}\n}};", held.word()));
        let body = self.function_body(home, &seen, "");
        self.define(home, &format!("struct {derived} : {base} {{\n{method} override {body}\n}};"));
        let [first, second, chosen] = ["shape", "sphere", "object"].map(|stem| self.name(stem));
        line!(self, "{base} {first}; {derived} {second}; {first}.data = {second}.data = {};", rows[0].name);
        line!(self, "const {base} *{chosen} = {} ? &{first} : &{second};", self.condition());
        self.invoke(&format!("{chosen}->run"), &given, &rows[1..]);
    }
}
