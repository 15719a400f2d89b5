//! `check` finds mistakes that are planted in the examples, each at its own line and without a warehouse.

use std::fs;

use nodetype_testkit::{Result, Sandbox};

use crate::binary::{checked_in, copy_files};

/// The example and node file, the text that is replaced and its replacement, and what the error must say.
#[rustfmt::skip]
const ERROR_CASES: [(&str, &str, &str, &str, &str); 22] = [
    ("shop", "STG_CUSTOMER", "TRIM(TOWN)", "TRIM(TWON)", "did you mean `TOWN`"),
    ("shop", "STG_CUSTOMER", "  - PHONE", "  - PHOEN", "did you mean `PHONE`"),
    ("shop", "STG_CUSTOMER", "TRIM(TOWN))", "TRIM(TOWN)", "("),
    ("shop", "STG_CUSTOMER", "TRIM(TOWN)", "TRIM(\"town\")", "TOWN"),
    ("shop", "STG_CUSTOMER", "from: CUSTOMERS", "from: CUSTOMER", "did you mean `CUSTOMERS`"),
    ("shop", "STG_CUSTOMER", "VARCHAR(40)", "VARCHR(40)", "did you mean `VARCHAR`"),
    ("shop", "STG_CUSTOMER", "not_null,", "not_nul,", "did you mean `not_null`"),
    ("shop", "STG_CUSTOMER", "    expr:", "    exp:", "did you mean `expr`"),
    ("shop", "STG_CUSTOMER", "  - PHONE", "  - NAME", "two columns"),
    ("shop", "DIM_CUSTOMER", "type: dimension", "type: dimensoin", "did you mean `dimension`"),
    ("shop", "DIM_CUSTOMER", "[CITY]", "[TOWN]", "not a column of this node"),
    ("shop", "DIM_CUSTOMER", "2000-01-01", "01/02/2000", "YYYY-MM-DD"),
    ("shop", "DIM_PRODUCT", "soft_delete", "soft", "soft_delete"),
    ("shop", "DIM_PRODUCT", "zero_key: true", "type2: true", "`last_modified` is set"),
    ("shop", "FCT_SALES", "expr: L.SKU", "expr: SKU", "ambiguous"),
    ("shop", "FCT_SALES", "P.SKU = L.SKU", "P.SKU = X.SKU", "`X`"),
    ("shop", "FCT_SALES", "ref('DIM_PRODUCT')", "ref('DIM_PRODUCTS')", "did you mean `DIM_PRODUCT`"),
    ("shop", "FCT_SALES", "parameters.vat_rate", "parameters.vat_rat", "did you mean `vat_rate`"),
    ("shop", "SALES_BY_CITY", "SUM(GROSS)", "SUM(NET)", "`NET`"),
    ("change-feed", "DIM_ACCOUNT", "dml_column: OP", "dml_column: OPP", "did you mean `OP`"),
    ("change-feed", "FCT_INVOICE", "I.ISSUED_AT", "I.ISSUED", "unknown column `ISSUED`"),
    ("change-feed", "FCT_INVOICE", "to: DIM_ACCOUNT,", "to: DIM_ACOUNT,", "did you mean `DIM_ACCOUNT`"),
];

fn copy_example(example: &str) -> Result<Sandbox> {
    let sandbox = Sandbox::new(nodetype_cli::builtin())?;
    copy_files(&checked_in("examples").join(example), &sandbox)?;
    Ok(sandbox)
}

#[test]
fn each_planted_error_is_found_at_its_line() -> Result<()> {
    let mut missed = Vec::new();
    for (example, node, right, wrong, message) in ERROR_CASES {
        let (sandbox, file) = (copy_example(example)?, format!("nodes/{node}.yml"));
        let text = fs::read_to_string(sandbox.path().join(&file))?;
        let line = text.lines().position(|line| line.contains(right)).unwrap() + 1;
        sandbox.write(&file, &text.replacen(right, wrong, 1))?;
        let errors = sandbox.command(&["check", "--format", "json"]).json()?["errors"].take();
        let is_found = errors.as_array().unwrap().iter().any(|error| {
            error["file"] == file && error["line"] == line && error["message"].as_str().unwrap().contains(message)
        });
        missed.extend((!is_found).then(|| format!("{wrong} at {file}:{line} gave {errors}")));
    }
    assert!(missed.is_empty(), "{}", missed.join("\n"));
    Ok(())
}

#[test]
fn a_column_that_upstream_loses_is_reported_where_it_is_read() -> Result<()> {
    let sandbox = copy_example("shop")?;
    let sources = fs::read_to_string(sandbox.path().join("nodes/sources.yml"))?;
    sandbox.write("nodes/sources.yml", &sources.replace("name: UNIT_PRICE", "name: PRICE"))?;
    sandbox.command(&["check"]).exited(1)?.says("UNIT_PRICE")?.says("nodes/FCT_SALES.yml")?.says("1 error").map(drop)
}
