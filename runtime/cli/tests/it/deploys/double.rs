//! A test double over DuckDB that simulates crashes, a shared warehouse, grants and Snowflake-only objects.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};

use nodetype::ddl::{Ddl, ObjectKind};
use nodetype::{ObjectName, Problem, SchemaName, Sql, sql};
use nodetype_plan::{Attachments, Catalog};
use nodetype_testkit::Audited;
use nodetype_warehouse::{DuckDb, Result, RowCounts, Rows, Session, Warehouse};

pub struct Double {
    pub real: Audited,
    pub is_shared: bool,
    pub is_snowflake: bool,
    /// The attachments of every object.
    pub attachments: Attachments,
    pub crash_point: Option<CrashPoint>,
    /// The statements that change something, in order.
    pub sent: Mutex<Vec<String>>,
}

/// The statement from which every statement fails.
#[derive(Clone, Copy, Debug)]
pub struct CrashPoint {
    pub statement: usize,
    /// The statement itself takes effect, and only its response is lost.
    pub after: bool,
}

struct Line<'a> {
    double: &'a Double,
    real: Box<dyn Session + 'a>,
}

impl Double {
    pub fn open(file: &Path) -> Self {
        let real = Audited::new(Arc::new(DuckDb::open(file).unwrap()));
        let (attachments, sent) = (Attachments::default(), Mutex::default());
        Self { real, is_shared: false, is_snowflake: false, attachments, crash_point: None, sent }
    }

    pub fn take_sent(&self) -> Vec<String> {
        std::mem::take(&mut self.sent.lock().unwrap())
    }
}

impl Warehouse for Double {
    fn session(&self) -> Result<Box<dyn Session + '_>> {
        assert_eq!(self.real.find_violation(), None);
        Ok(Box::new(Line { double: self, real: self.real.session()? }))
    }

    fn catalog(&self, schemas: &[SchemaName]) -> Result<Catalog> {
        self.real.catalog(schemas)
    }

    fn attachments(&self, objects: &[(ObjectKind, ObjectName)]) -> Result<HashMap<ObjectName, Attachments>> {
        Ok(objects.iter().map(|(_, name)| (name.clone(), self.attachments.clone())).collect())
    }

    fn is_snowflake(&self) -> bool {
        self.is_snowflake
    }

    fn is_shared(&self) -> bool {
        self.is_shared
    }

    fn cancel(&self) {
        self.real.cancel();
    }
}

impl Line<'_> {
    fn send<T>(&mut self, text: &Sql, run: impl FnOnce(&mut dyn Session) -> Result<T>) -> Result<T> {
        let mut sent = self.double.sent.lock().unwrap();
        let number = sent.len();
        sent.push(text.to_string());
        drop(sent);
        match self.double.crash_point.filter(|crash_point| crash_point.statement <= number) {
            None => return run(self.real.as_mut()),
            Some(crash_point) if crash_point.statement == number && crash_point.after => _ = run(self.real.as_mut())?,
            Some(_) => {}
        }
        Err(Problem::new("the connection is gone").into())
    }
}

impl Session for Line<'_> {
    fn define(&mut self, ddl: &Ddl) -> Result<()> {
        self.send(&sql!("{ddl}"), |real| real.define(ddl))
    }

    fn write(&mut self, statement: &Sql) -> Result<RowCounts> {
        self.send(statement, |real| real.write(statement))
    }

    fn query(&mut self, query: &Sql, limit: usize) -> Result<Rows> {
        self.real.query(query, limit)
    }

    /// Simulates Snowflake-only statements: a dynamic table becomes a table, and the others are only recorded.
    fn run_user(&mut self, statement: &Sql) -> Result<Rows> {
        let text = statement.as_str();
        if text.starts_with("GRANT") || text.contains(" SET TAG ") || text.starts_with("ALTER DYNAMIC") {
            return self.send(statement, |_| Ok(Rows::default()));
        }
        let lines: Vec<&str> = text.lines().filter(|line| !line.starts_with("TARGET_LAG")).collect();
        self.send(statement, |real| real.run_user(&Sql::from_user_text(&lines.join("\n").replace("DYNAMIC ", ""))))
    }

    fn begin(&mut self) -> Result<()> {
        self.send(&sql!("BEGIN"), |real| real.begin())
    }

    fn commit(&mut self) -> Result<()> {
        self.send(&sql!("COMMIT"), |real| real.commit())
    }

    fn rollback(&mut self) -> Result<()> {
        self.send(&sql!("ROLLBACK"), |real| real.rollback())
    }
}
