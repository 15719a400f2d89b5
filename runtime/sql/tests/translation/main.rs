//! Runs translated SQL on DuckDB and compares the rows.

#![cfg(test)]

mod cases;
mod database;
mod ddl;
mod properties;
mod shape;
