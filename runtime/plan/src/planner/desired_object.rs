//! The desired objects of a node on one kind of warehouse.

use nodetype::ddl::{Table, View};
use nodetype::sql::tokenize_code;
use nodetype::{NativeObject, Node, Object, ObjectName, Sql};

use crate::digest::Digest;
use crate::state::{MAIN, ObjectStructure, Ownership};

pub(crate) enum DesiredObject<'a> {
    Table(Table),
    Derived(Derived<'a>),
    External,
}

/// An object that computes its rows, and so is replaced where a table would be altered.
pub(crate) enum Derived<'a> {
    View(View),
    Script(Vec<Sql>),
    Native(&'a NativeObject),
}

impl<'a> DesiredObject<'a> {
    /// Returns the desired objects of `node` with their purposes, the main object first.
    pub fn all(node: &'a Node, is_snowflake: bool) -> Vec<(&'static str, Self)> {
        let main = match (node.build_desired_object(), node.settings.native.as_ref().filter(|_| is_snowflake)) {
            (None, _) => return vec![(MAIN, Self::External)],
            (_, Some(native)) => Self::Derived(Derived::Native(native)),
            (Some(Object::Table(table)), _) => Self::Table(table),
            (Some(Object::View(view)), _) => Self::Derived(Derived::View(view)),
            (Some(Object::ScriptedView(script)), _) => Self::Derived(Derived::Script(script)),
        };
        let sides = node.side_tables().map(|(purpose, table)| (purpose, Self::Table(table)));
        std::iter::once((MAIN, main)).chain(sides).collect()
    }

    pub fn name(&'a self, node: &'a Node) -> &'a ObjectName {
        if let Self::Table(table) = self { &table.name } else { &node.object }
    }

    pub fn ownership(&self) -> Ownership {
        match self {
            Self::External => Ownership::External,
            Self::Derived(Derived::Native(native)) => Ownership::Native(native.kind.to_owned()),
            Self::Table(_) | Self::Derived(_) => Ownership::Owned,
        }
    }

    pub fn structure(&self, node: &Node) -> Option<ObjectStructure> {
        Some(match self {
            Self::External => return None,
            Self::Table(table) => ObjectStructure::from_table(table),
            Self::Derived(Derived::View(view)) => ObjectStructure::from_view(view),
            Self::Derived(Derived::Script(script)) => {
                ObjectStructure { query: Some(Digest::from_statements(script)), ..ObjectStructure::default() }
            }
            Self::Derived(Derived::Native(native)) => ObjectStructure {
                query: Some(Digest::from_statements([&native.fixed])),
                ..ObjectStructure::from_table(&node.build_table())
            },
        })
    }
}

impl Derived<'_> {
    /// Returns the SQL that defines the object.
    pub fn get_statements(&self) -> &[Sql] {
        match self {
            Self::View(view) => std::slice::from_ref(&view.query),
            Self::Script(script) => script,
            Self::Native(native) => std::slice::from_ref(&native.create),
        }
    }

    /// Returns `true` if the object selects `*`, which Snowflake expands only once.
    pub fn has_star(&self) -> bool {
        self.get_statements().iter().any(|statement| {
            let tokens = || tokenize_code(statement.as_str());
            let starts_item =
                |text: &str| ["SELECT", "DISTINCT", "ALL", ",", "."].iter().any(|word| word.eq_ignore_ascii_case(text));
            tokens().zip(tokens().skip(1)).any(|(before, token)| token.is("*") && starts_item(before.text))
        })
    }

    /// Returns `true` if the create statements fail when the object already exists.
    pub fn needs_free_name(&self) -> bool {
        let replaces = |statement: &Sql| {
            let tokens = || tokenize_code(statement.as_str());
            tokens().zip(tokens().skip(1)).any(|(or, token)| or.is("OR") && (token.is("REPLACE") || token.is("ALTER")))
        };
        matches!(self, Self::Script(script) if !script.iter().any(replaces))
    }
}
