//! Labels on memory accesses. A label is an alias scope that no access excludes, so it means nothing to LLVM. But SROA
//! hands it from a copy to the loads that it makes of that. A pass that speculates a load drops its labels, and one that
//! merges two keeps those that both have.

use inkwell::values::{BasicMetadataValueEnum as Member, MetadataValue};

use super::handles::Inst;

const SCOPES: &str = "alias.scope";
const PREFIX: &str = "spacefold.";

fn members(node: MetadataValue<'static>) -> Vec<Member<'static>> {
    node.get_node_values().unwrap_or_default()
}

/// The name of a scope that is a label.
fn label_of(scope: &Member<'static>) -> Option<String> {
    let Member::MetadataValue(scope) = scope else { return None };
    let Member::MetadataValue(name) = *members(*scope).first()? else { return None };
    Some(String::from_utf8_lossy(name.get_string_value()?.strip_prefix(PREFIX.as_bytes())?).into_owned())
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

    pub fn has_label(self, name: &str) -> bool {
        self.scopes().iter().filter_map(label_of).any(|label| label == name)
    }

    /// Whether it is in an alias scope that is no label.
    pub fn has_alias_scope(self) -> bool {
        self.scopes().iter().any(|scope| label_of(scope).is_none())
    }

    /// Each label is in a domain of its own.
    pub fn add_label(self, name: &str) {
        if !self.has_label(name) {
            let context = self.ty().context();
            let name = context.metadata_string(&format!("{PREFIX}{name}")).into();
            let label = context.metadata_node(&[name, context.metadata_node(&[name]).into()]);
            self.set_scopes(&[self.scopes(), vec![label.into()]].concat());
        }
    }

    pub fn remove_labels(self) {
        let mut scopes = self.scopes();
        let count = scopes.len();
        scopes.retain(|scope| label_of(scope).is_none());
        (scopes.len() < count).then(|| self.set_scopes(&scopes));
    }
}
