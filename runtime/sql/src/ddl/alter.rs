//! `ALTER TABLE` and `ALTER VIEW`, as one change for each statement.

use nodetype::ddl::{Change, Ddl};
use nodetype::{Name, ObjectName};

use super::column::{COLUMN_CLAUSES, column, constraint, is_constraint};
use super::create::{parse_clustering_key, skip_storage_setting};
use super::reader::Reader;
use crate::{Error, Result};

pub fn alter(reader: &mut Reader<'_>) -> Result<Vec<Ddl>> {
    if !reader.take_any(&["TABLE", "VIEW"]) {
        return Err(reader.unsupported("ALTER"));
    }
    reader.take("IF EXISTS");
    let name = reader.object_name()?;
    if reader.take("SWAP WITH") {
        return Ok(build_swap_renames(name, reader.object_name()?));
    }
    Ok(parse_changes(reader)?.into_iter().map(|change| Ddl::AlterTable { name: name.clone(), change }).collect())
}

fn build_swap_renames(one: ObjectName, other: ObjectName) -> Vec<Ddl> {
    let temporary_name = one.with_suffix("SWAP");
    let renames = [(one.clone(), temporary_name.clone()), (other.clone(), one), (temporary_name, other)];
    renames.map(|(name, to)| Ddl::AlterTable { name, change: Change::RenameTo(to) }).into()
}

fn parse_changes(reader: &mut Reader<'_>) -> Result<Vec<Change>> {
    let change = if reader.take("RENAME TO") {
        Change::RenameTo(reader.object_name()?)
    } else if reader.take("RENAME COLUMN") {
        let from = reader.name()?;
        reader.expect("TO")?;
        Change::RenameColumn { from, to: reader.name()? }
    } else if reader.take("SET COMMENT =") {
        Change::SetComment(reader.string()?)
    } else if reader.take("UNSET COMMENT") {
        Change::SetComment(String::new())
    } else if reader.take("CLUSTER BY") {
        Change::ClusterBy(parse_clustering_key(reader)?)
    } else if reader.take("DROP CLUSTERING KEY") {
        Change::DropClusteringKey
    } else if reader.take("RESUME RECLUSTER") {
        Change::ResumeRecluster
    } else if reader.take("DROP PRIMARY KEY") {
        Change::DropPrimaryKey
    } else if reader.take("ADD") {
        return for_each_column(reader, parse_add_clause);
    } else if !reader.is_next("DROP CONSTRAINT") && reader.take("DROP") {
        return for_each_column(reader, |reader| Ok(vec![Change::DropColumn(reader.name()?)]));
    } else if reader.take_any(&["ALTER", "MODIFY"]) {
        return for_each_column(reader, |reader| alter_column(reader).map(|change| vec![change]));
    } else if reader.take("SET") && skip_storage_setting(reader)? {
        return Ok(Vec::new());
    } else {
        return Err(reader.unsupported("ALTER TABLE ..."));
    };
    Ok(vec![change])
}

/// Parses `[COLUMN] [(] item, [COLUMN] item ... [)]`.
fn for_each_column(reader: &mut Reader<'_>, item: fn(&mut Reader<'_>) -> Result<Vec<Change>>) -> Result<Vec<Change>> {
    reader.take("COLUMN");
    let in_parentheses = reader.take("(");
    let mut changes = Vec::new();
    loop {
        reader.take("COLUMN");
        if reader.is_next_any(&["IF EXISTS", "IF NOT EXISTS"]) {
            return Err(Error::unsupported("IF [NOT] EXISTS on a column"));
        }
        changes.extend(item(reader)?);
        if !reader.take(",") {
            break;
        }
    }
    if in_parentheses {
        reader.expect(")")?;
    }
    Ok(changes)
}

fn parse_add_clause(reader: &mut Reader<'_>) -> Result<Vec<Change>> {
    let (column, key) = match is_constraint(reader) {
        true => (None, constraint(reader, None)?),
        false => column(reader).map(|(column, key)| (Some(column), key))?,
    };
    Ok(column.map(Change::AddColumn).into_iter().chain(key.map(Change::AddPrimaryKey)).collect())
}

fn alter_column(reader: &mut Reader<'_>) -> Result<Change> {
    let column: Name = reader.name()?;
    Ok(if reader.take("DROP DEFAULT") {
        Change::DropDefault(column)
    } else if reader.take_any(&["SET NOT NULL", "NOT NULL"]) {
        Change::SetNotNull { column, not_null: true }
    } else if reader.take_any(&["DROP NOT NULL", "NULL"]) {
        Change::SetNotNull { column, not_null: false }
    } else if reader.take("COMMENT") {
        Change::SetColumnComment { column, comment: reader.string()? }
    } else if reader.take("UNSET COMMENT") {
        Change::SetColumnComment { column, comment: String::new() }
    } else if reader.take_any(&["SET DATA TYPE", "TYPE"]) || !reader.is_next_any(&["SET", "UNSET", "DROP"]) {
        Change::SetDataType { column, data_type: reader.data_type(COLUMN_CLAUSES)? }
    } else {
        return Err(reader.unsupported("ALTER COLUMN ..."));
    })
}
