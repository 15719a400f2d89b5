//! A table function that streams a CSV file's data rows into DuckDB, each value as text.

use std::error::Error;

use duckdb::Connection;
use duckdb::core::{DataChunkHandle, Inserter, LogicalTypeHandle, LogicalTypeId};
use duckdb::vtab::{BindInfo, InitInfo, TableFunctionInfo, VTab};
use nodetype::Problem;
use parking_lot::Mutex;

use super::{DataRows, Layout};
use crate::duckdb::quote::literal;

const FUNCTION_NAME: &str = "nodetype_read_csv";
/// A chunk ends early once its values exceed this size.
const MAX_CHUNK_BYTES: usize = 16 << 20;

struct CsvScan;

/// Makes the function available to every connection of the database.
pub fn register_csv_scan(connection: &Connection) -> duckdb::Result<()> {
    connection.register_table_function::<CsvScan>(FUNCTION_NAME)
}

/// Returns the SQL that calls the function for `layout`.
pub fn format_call(layout: &Layout) -> Result<String, Problem> {
    let argument = serde_json::to_string(layout).map_err(|error| Problem::new(error.to_string()))?;
    Ok(format!("{FUNCTION_NAME}({})", literal(&argument)))
}

pub fn format_column_name(index: usize) -> String {
    format!("c{index}")
}

/// The state of a scan. DuckDB passes the layout to `func` only, so the file is opened for the first chunk.
struct ScanState {
    rows: Mutex<Option<DataRows>>,
    /// The index in the file of each column that the query reads.
    column_indexes: Vec<usize>,
}

impl VTab for CsvScan {
    type BindData = Layout;
    type InitData = ScanState;

    fn parameters() -> Option<Vec<LogicalTypeHandle>> {
        Some(vec![LogicalTypeId::Varchar.into()])
    }

    fn supports_pushdown() -> bool {
        true
    }

    fn bind(bind: &BindInfo) -> Result<Layout, Box<dyn Error>> {
        let layout: Layout = serde_json::from_str(&bind.get_parameter(0).to_string())?;
        for index in 0..layout.column_count {
            bind.add_result_column(&format_column_name(index), LogicalTypeId::Varchar.into());
        }
        Ok(layout)
    }

    fn init(init: &InitInfo) -> Result<ScanState, Box<dyn Error>> {
        let column_indexes = init.get_column_indices().into_iter().map(usize::try_from).collect::<Result<_, _>>()?;
        Ok(ScanState { rows: Mutex::new(None), column_indexes })
    }

    fn func(function: &TableFunctionInfo<Self>, chunk: &mut DataChunkHandle) -> Result<(), Box<dyn Error>> {
        let ScanState { rows, column_indexes } = function.get_init_data();
        let mut rows = rows.lock();
        let rows = match &mut *rows {
            Some(rows) => rows,
            unopened => unopened.insert(function.get_bind_data().open_rows()?),
        };
        let mut vectors: Vec<_> = (0..chunk.num_columns()).map(|index| chunk.flat_vector(index)).collect();
        let capacity = vectors.first().map_or(1, duckdb::core::FlatVector::capacity);
        let (mut row_count, mut byte_count) = (0, 0);
        while row_count < capacity
            && byte_count < MAX_CHUNK_BYTES
            && let Some(row) = rows.read_next()?
        {
            for (vector, column_index) in vectors.iter_mut().zip(column_indexes) {
                match row.get_value(*column_index) {
                    Some(text) => vector.insert(row_count, text),
                    None => vector.set_null(row_count),
                }
            }
            row_count += 1;
            byte_count += row.text.len();
        }
        drop(vectors);
        chunk.set_len(row_count);
        Ok(())
    }
}
