//! A project model that applies random edits, and tracks the values that each edit must preserve.

use nodetype_testkit::{Result, Sandbox, Value, json};
use proptest::prelude::*;
use strum::VariantArray;

const TYPES: [&str; 5] = ["NUMBER(8,0)", "NUMBER(12,0)", "NUMBER(12,2)", "VARCHAR(20)", "VARCHAR(30)"];
const KINDS: [&str; 3] = ["dimension", "persistent-stage", "fact"];
const FORMS: [&str; 3] = ["table", "transient_table", "view"];

/// Two tables with history, each read by a view that selects `*`.
#[derive(Clone, Debug)]
pub struct Model {
    pub tables: Vec<Table>,
    /// Generates unique names and identities.
    counter: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Table {
    pub identity: u32,
    pub name: String,
    pub location: &'static str,
    pub kind: &'static str,
    pub form: &'static str,
    /// The columns other than the key `ID`.
    pub columns: Vec<Column>,
    renamed_from: Option<String>,
    /// Whether it has a primary and a clustering key, which use its first column.
    has_keys: bool,
    description: String,
}

#[derive(Clone, Debug, Default)]
pub struct Column {
    pub identity: u32,
    pub name: String,
    data_type: &'static str,
    default: Option<u8>,
    renamed_from: Option<String>,
}

#[derive(Clone, Copy, Debug, VariantArray)]
pub enum Change {
    AddColumn,
    AddColumnWithDefault,
    DropColumn,
    RenameColumn,
    /// The column's old name goes to a new column.
    RenameAndReuse,
    /// The column takes the name of another, which is dropped.
    RenameOver,
    SwapColumns,
    Retype,
    ToggleDefault,
    ToggleKeys,
    Describe,
    Rename,
    Move,
    SwapTables,
    /// The table's old name goes to a new node.
    RenameAndReplace,
    SwitchKind,
    SwitchForm,
    Delete,
}

/// A change, with numbers that pick its table and whatever else it needs.
pub type Edit = (Change, usize, usize);

pub fn edit() -> impl Strategy<Value = Edit> {
    (proptest::sample::select(Change::VARIANTS), 0..6_usize, 0..60_usize)
}

impl Model {
    pub fn new() -> Self {
        let mut model = Self { tables: Vec::new(), counter: 0 };
        model.add_table("T".to_owned(), "DW");
        model.add_table("U".to_owned(), "DW");
        model.tables[0].has_keys = true;
        model
    }

    fn fresh(&mut self) -> u32 {
        self.counter += 1;
        self.counter
    }

    fn new_column(&mut self) -> Column {
        let identity = self.fresh();
        Column { identity, name: format!("C{identity}"), data_type: TYPES[0], ..Column::default() }
    }

    fn add_table(&mut self, name: String, location: &'static str) {
        let (identity, columns) = (self.fresh(), vec![self.new_column(), self.new_column()]);
        self.tables.push(Table {
            identity,
            name,
            location,
            kind: KINDS[0],
            form: FORMS[0],
            columns,
            ..Table::default()
        });
    }

    /// Returns the project after `edits`, with the rename hints that they need. Hints of earlier edits are kept.
    pub fn edited(&self, edits: &[Edit]) -> Self {
        let mut next = self.clone();
        edits.iter().for_each(|edit| next.apply(*edit));
        for table in &mut next.tables {
            let Some(old) = self.tables.iter().find(|old| old.identity == table.identity) else { continue };
            if old.name != table.name || old.location != table.location {
                table.renamed_from = Some(format!("{}.{}", old.location, old.name));
            }
            for column in &mut table.columns {
                let old = old.columns.iter().find(|old| old.identity == column.identity && old.name != column.name);
                column.renamed_from = old.map(|old| old.name.clone()).or(column.renamed_from.take());
            }
        }
        next
    }

    /// Returns `true` if a hint equals an already applied one, as when two names are swapped twice in a row.
    pub fn repeats_a_hint(&self, earlier: &Self) -> bool {
        self.tables.iter().any(|table| {
            earlier.tables.iter().any(|old| match old.identity == table.identity {
                false => {
                    (&old.name, &old.renamed_from) == (&table.name, &table.renamed_from) && old.renamed_from.is_some()
                }
                true => table.columns.iter().filter(|column| column.renamed_from.is_some()).any(|column| {
                    let is_twin = |old: &Column| (&old.name, &old.renamed_from) == (&column.name, &column.renamed_from);
                    old.columns.iter().any(|old| old.identity != column.identity && is_twin(old))
                }),
            })
        })
    }

    fn apply(&mut self, (change, table, pick): Edit) {
        let (mut new, count) = (self.new_column(), self.tables.len());
        let (index, name) = (table % count, format!("N{}", new.identity));
        let table = &mut self.tables[index];
        let (one, other) = (pick % table.columns.len(), (pick + 1) % table.columns.len());
        let another = |choices: &[&'static str], present| {
            choices.iter().copied().filter(|choice| *choice != present).cycle().nth(pick).unwrap()
        };
        match change {
            Change::AddColumn => table.columns.push(new),
            Change::AddColumnWithDefault => table.columns.push(Column { default: Some(7), ..new }),
            Change::DropColumn if one != other => _ = table.columns.remove(one),
            Change::RenameColumn => table.columns[one].name = new.name,
            Change::RenameAndReuse => {
                std::mem::swap(&mut table.columns[one].name, &mut new.name);
                table.columns.push(new);
            }
            Change::RenameOver | Change::SwapColumns if one != other => {
                let [one_column, other_column] = table.columns.get_disjoint_mut([one, other]).unwrap();
                std::mem::swap(&mut one_column.name, &mut other_column.name);
                if matches!(change, Change::RenameOver) {
                    table.columns.remove(other);
                }
            }
            Change::Retype => table.columns[one].data_type = another(&TYPES, table.columns[one].data_type),
            Change::ToggleDefault => table.columns[one].default = table.columns[one].default.xor(Some(5)),
            Change::ToggleKeys => table.has_keys ^= true,
            Change::Describe => table.description = name,
            Change::Rename => table.name = name,
            Change::Move => table.location = another(&["DW", "OTHER"], table.location),
            Change::SwapTables if count > 1 => {
                let [one, other] = self.tables.get_disjoint_mut([index, (index + 1) % count]).unwrap();
                std::mem::swap(&mut one.name, &mut other.name);
                std::mem::swap(&mut one.location, &mut other.location);
            }
            Change::RenameAndReplace if count < 3 => {
                let (old_name, location) = (std::mem::replace(&mut table.name, name), table.location);
                self.add_table(old_name, location);
            }
            Change::SwitchKind => table.kind = another(&KINDS, table.kind),
            Change::SwitchForm => table.form = another(&FORMS, table.form),
            Change::Delete if count > 1 => _ = self.tables.remove(index),
            _ => {}
        }
        self.tables
            .iter_mut()
            .filter(|table| table.kind == "persistent-stage" && table.form == "view")
            .for_each(|table| table.form = FORMS[0]);
    }

    pub fn write(&self, sandbox: &Sandbox) -> Result<()> {
        let documents: Vec<String> = self.tables.iter().flat_map(Table::nodes).map(|node| node.to_string()).collect();
        sandbox.node("all", &documents.join("\n---\n"))
    }
}

impl Table {
    fn nodes(&self) -> [Value; 2] {
        let columns: Vec<Value> = [json!("ID")].into_iter().chain(self.columns.iter().map(Column::entry)).collect();
        let mut config = json!({ "create_as": self.form });
        if self.kind != "fact" {
            config["business_key"] = json!("ID");
        }
        if self.form != "view" && self.kind != "fact" {
            config["change_tracking"] = self.columns.iter().map(|column| column.name.as_str()).collect();
        }
        if self.form != "view" && self.has_keys {
            config["cluster_by"] = json!([self.columns[0].name]);
            if self.kind != "persistent-stage" {
                config["primary_key"] = json!(["ID", self.columns[0].name]);
            }
        }
        let Self { name, location, kind, description, renamed_from, identity, .. } = self;
        [
            json!({
                "name": name, "location": location, "type": kind, "description": description, "renamed_from": renamed_from,
                "from": "SRC", "columns": columns, "config": config,
            }),
            json!({
                "name": format!("V{identity}"), "type": "work", "config": { "create_as": "view" },
                "sql": format!("SELECT * FROM {{{{ ref('{location}', '{name}') }}}}"),
            }),
        ]
    }
}

impl Column {
    /// Returns the column's entry in the node file. Its values identify the column and the load.
    fn entry(&self) -> Value {
        let default = self
            .default
            .map(|value| if self.data_type.starts_with("NUMBER") { format!("{value}") } else { format!("'{value}'") });
        json!({
            "name": self.name, "type": self.data_type, "default": default, "renamed_from": self.renamed_from,
            "expr": format!("{} * 1000 + CAST(SRC.A AS NUMBER)", self.identity),
        })
    }
}
