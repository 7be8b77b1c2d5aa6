//! Labels on memory accesses. A label is an alias scope that no access excludes, so it means nothing to LLVM. But SROA
//! hands it from a copy to the loads that it makes of that, and a pass that speculates or merges a load drops it.

use inkwell::values::{BasicMetadataValueEnum as Member, MetadataValue};

use super::handles::Inst;

const SCOPES: &str = "alias.scope";

fn members(node: MetadataValue<'static>) -> Vec<Member<'static>> {
    node.get_node_values().unwrap_or_default()
}

impl Inst {
    fn scopes(self) -> Vec<Member<'static>> {
        let list = self.has_metadata(SCOPES).then(|| self.0.get_metadata(self.ty().context().get_kind_id(SCOPES)));
        list.flatten().map(members).unwrap_or_default()
    }

    fn set_scopes(self, scopes: &[Member<'static>]) {
        let context = self.ty().context();
        match scopes {
            [] => self.remove_metadata(SCOPES),
            _ => self.0.set_metadata(context.metadata_node(scopes), context.get_kind_id(SCOPES)).expect("a node"),
        }
    }

    fn label(self, name: &str) -> Member<'static> {
        let context = self.ty().context();
        let name = context.metadata_string(name).into();
        context.metadata_node(&[name, context.metadata_node(&[name]).into()]).into()
    }

    pub fn has_label(self, name: &str) -> bool {
        self.scopes().into_iter().any(|scope| scope == self.label(name))
    }

    /// Whether it is in an alias scope that is none of these labels.
    pub fn has_scope_beside(self, names: &[&str]) -> bool {
        self.scopes().into_iter().any(|scope| names.iter().all(|name| scope != self.label(name)))
    }

    pub fn add_label(self, name: &str) {
        if !self.has_label(name) {
            self.set_scopes(&[self.scopes(), vec![self.label(name)]].concat());
        }
    }

    pub fn remove_labels(self, names: &[&str]) {
        let mut scopes = self.scopes();
        let count = scopes.len();
        scopes.retain(|&scope| names.iter().all(|name| scope != self.label(name)));
        (scopes.len() < count).then(|| self.set_scopes(&scopes));
    }
}
