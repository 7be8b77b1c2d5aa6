//! Rows that any function can make or name: on its stack, in tables, and in shared and global variables.

use super::writer::{Home, Pointer, THREADS, Writer, when};
use crate::Target;
use crate::job::Region;

impl Writer {
    pub fn source(&mut self) -> Pointer {
        let kernel = self.in_kernel();
        self.pick::<fn(&mut Self) -> Pointer>(&[
            (8, Self::filled_row),
            (12, Self::literal_table),
            (8, Self::constant_table),
            (6, Self::device_table),
            (2, Self::table_of_tables),
            (when(kernel, 60), Self::launch_source),
        ])(self)
    }

    /// A row of the thread's own, not yet initialised.
    pub fn empty_row(&mut self, stack_weight: u32) -> Pointer {
        self.pick::<fn(&mut Self) -> Pointer>(&[
            (stack_weight, Self::stack_row),
            (6, Self::shared_row),
            (2, Self::dynamic_row),
            (2, Self::device_row),
            (when(self.build.target == Target::Nvptx, 1), Self::heap_row),
        ])(self)
    }

    pub fn filled_row(&mut self) -> Pointer {
        let row = self.empty_row(6);
        self.fill(&row);
        row
    }

    fn stack_row(&mut self) -> Pointer {
        let name = self.name("mine");
        line!(self, "Row {name};");
        Pointer::on_stack(format!("{name}.v"))
    }

    /// Declares a shared variable, in the function or beside it. `declarator` has `{}` for the name.
    pub fn shared(&mut self, declarator: &str) -> String {
        let name = self.name("tile");
        let declaration = format!("__shared__ {};", declarator.replace("{}", &name));
        if self.chance(70) {
            self.line(&declaration);
        } else {
            self.define(self.body.home, &format!("static {declaration}"));
        }
        name
    }

    pub fn shared_row(&mut self) -> Pointer {
        Pointer::own(format!("{}[TID].v", self.shared("Row {}[THREADS]")))
    }

    fn dynamic_row(&mut self) -> Pointer {
        self.dynamic_rows += THREADS;
        Pointer::own(format!("dynamic[{} + TID].v", self.dynamic_rows - THREADS))
    }

    pub fn device_row(&mut self) -> Pointer {
        Pointer::own(format!("{}[ME].v", self.variable("__device__ Row {}[ALL]", "")))
    }

    fn heap_row(&mut self) -> Pointer {
        self.bind(&Pointer::own(String::new()), "(unsigned *)malloc(sizeof(Row))")
    }

    /// Defines a variable that is static, or that any file exports. `declarator` has `{}` for the name.
    pub fn variable(&mut self, declarator: &str, initialiser: &str) -> String {
        if self.chance(40) {
            self.exported_variable(declarator, initialiser)
        } else {
            self.static_variable(declarator, initialiser)
        }
    }

    pub fn static_variable(&mut self, declarator: &str, initialiser: &str) -> String {
        let name = self.name("table");
        self.define(self.body.home, &format!("static {}{initialiser};", declarator.replace("{}", &name)));
        name
    }

    fn exported_variable(&mut self, declarator: &str, initialiser: &str) -> String {
        let (name, home) = (self.name("table"), self.any_file());
        let declaration = declarator.replace("{}", &name);
        self.define(Home::Header, &format!("extern {declaration};"));
        self.define(home, &format!("{declaration}{initialiser};"));
        name
    }

    pub fn row_initialiser(&mut self) -> String {
        format!(" = {{{}}}", self.literal())
    }

    fn literal_table(&mut self) -> Pointer {
        let (name, words) = (self.name("weights"), self.literal());
        let qualifier = self.pick(&[(6, ""), (2, "const "), (1, "static const ")]);
        line!(self, "alignas(Row) {qualifier}unsigned {name}[WORDS] = {words};");
        if qualifier.is_empty() {
            Pointer { writable: self.chance(50), ..Pointer::on_stack(name) }
        } else {
            Pointer { stack: true, ..Pointer::in_constant(name) }
        }
    }

    fn constant_table(&mut self) -> Pointer {
        let name = if self.chance(50) {
            let (name, data) = (self.exported_variable("__constant__ Row {}", ""), self.random_rows(1));
            self.job.variables.push(Region { name: name.clone(), data, compare: false });
            name
        } else {
            let initialiser = self.row_initialiser();
            self.variable("__constant__ Row {}", &initialiser)
        };
        Pointer::in_constant(format!("{name}.v"))
    }

    fn device_table(&mut self) -> Pointer {
        let (initialiser, is_const) = (self.row_initialiser(), self.chance(70));
        let home = self.body.home;
        let name = match home {
            _ if !is_const => self.variable("__device__ Row {}", &initialiser),
            // No other file declares it: clang would put that declaration in another space than the definition.
            Home::File(_) if self.chance(30) => {
                let name = self.name("table");
                self.define(home, &format!("extern const __device__ Row {name}{initialiser};"));
                name
            }
            _ => self.static_variable("const __device__ Row {}", &initialiser),
        };
        Pointer { constant: is_const, ..Pointer::read_only(format!("{name}.v")) }
    }

    /// Addresses that an initialiser holds.
    fn table_of_tables(&mut self) -> Pointer {
        let [first, second] = [(); 2].map(|()| {
            let table = if self.chance(30) { self.constant_table() } else { self.device_table() };
            table.name
        });
        let declarator = self.any(&[
            "__device__ const unsigned *{}[2]",
            "__device__ const unsigned *const {}[2]",
            "__constant__ const unsigned *{}[2]",
        ]);
        let name = self.static_variable(declarator, &format!(" = {{{first}, {second}}}"));
        self.bind(&Pointer::in_constant(String::new()), &format!("{name}[x & 1]"))
    }
}
